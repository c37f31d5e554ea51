"""Reports are worded for the command line, and these filters put them into a page's own words."""

import re

from django import template

from evals.kinds.comparison.blind_spots.foreseen import ALLOW_A_PROGRAM
from skilleval_web.accounts.signing_in import LOCAL_USER

register = template.Library()

# Only whole phrases of our own are replaced, as a bare flag may be part of somebody's text.
PHRASES = {
    "Raise --max-tokens, or lower --effort.": (
        "Raise “Longest answer in tokens”, or lower “Reasoning effort”, under More options."
    ),
    "Raise --judge-max-tokens, or lower --judge-effort.": (
        "Raise “Longest judgement in tokens”, or lower “Judge's reasoning effort”, under More "
        "options."
    ),
    "Raise --max-tokens.": "Raise “Longest answer in tokens” under More options.",
    "choose another with --simulator-model.": "choose another “Simulator” under More options.",
    "Raise --max-cost": "Raise the cost limit",
    "with a higher --max-rounds.": "with a higher “Most rounds of the held-out test”.",
    "Use --runner claude-code.": "Set “Runner” to claude-code.",
    "as one thing, add --whole": "as one thing, tick the box for that",
    "Measure the whole plugin with --whole, or chain that skill with --skill.": (
        "Upload the whole plugin, and measure it as one thing."
    ),
    "Use --runner agent": "Set “Runner” to agent",
    "Use --runs auto,": "Set “Rounds” to Auto,",
    "Run it again with --fresh,": "Run it again with “Sample anew” ticked,",
    "or pass --skill-target": "or fill in “Also run the skillTarget”",
    "Name the skill to measure, with --skill": "Upload the skill to measure by itself",
    "only for lack of --strict:": "only because it allows blind spots and broken tasks:",
    "Only --fail-below and --fail-if-hurt-pct hold": "Only the command line's score gates hold",
    "`skilleval judge check` tells which": "a check on the Judges page tells which",
    ALLOW_A_PROGRAM: "on the Rules page",
}
_PHRASE = re.compile("|".join(map(re.escape, PHRASES)))
# A file of labels has these keys for the two answers of a pair.
_LABELS = {"outputA": "the first answer", "outputB": "the second answer"}


@register.filter
def in_page_words(sentence: str) -> str:
    """Reword only what skilleval wrote, and never a user's or a model's text."""
    return _LABELS.get(sentence) or _PHRASE.sub(lambda found: PHRASES[found[0]], sentence)


@register.filter
def person(username: str) -> str:
    """Somebody who runs the dashboard alone never chose their account's name."""
    return "You" if username == LOCAL_USER else username
