"""Reports are worded for the command line, and these filters put them into a page's own words."""

import re

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from evals.kinds.comparison.blind_spots.foreseen import ALLOW_A_PROGRAM
from evals.plans.permissions import Permission, Rule
from evals.runners.allowlist import SHELL, why_forbidden
from skilleval_web.accounts.signing_in import LOCAL_USER

register = template.Library()

# Only whole phrases of our own are replaced, as a bare flag may be part of somebody's text.
PHRASES = {
    "Raise --max-tokens, or lower --effort.": (
        "Run again with a higher “Longest answer in tokens”, or a lower “Reasoning effort”."
    ),
    "Raise --judge-max-tokens, or lower --judge-effort.": (
        "Run again with a higher “Longest judgement in tokens”, or a lower “Judge's reasoning "
        "effort”."
    ),
    "Raise --max-tokens.": "Run again with a higher “Longest answer in tokens”.",
    "choose another with --simulator-model.": "run again with another “Simulator”.",
    "Raise --max-cost": "Raise the cost limit",
    "with a higher --max-rounds.": "with a higher “Most rounds of the held-out test”.",
    "or have `skilleval eval generate` draft one.": "or have one drafted.",
    "with `skilleval eval generate`.": "from the skill's page.",
    "change with `skilleval run FOLDER --changed-since REF`.": "change with “Check triggers”.",
    "`skilleval validate` says what": "The suite's editor says what",
    "see that `skilleval doctor` finds both,": "on the server,",
    "To run it, give it with --tasks": "To run it, upload it under “Tasks”",
    "Give its `url`, or run the suite from its folder, adding --server for a server": (
        "Give its `url` instead"
    ),
    "Run the suite from its folder, with --server.": "Give the repository by its `url`.",
    "Drop --no-sandbox.": "This server was started without one.",
    "Use --runner claude-code.": "Set “Runner” to claude-code.",
    "as one thing, add --whole": "as one thing, tick the box for that",
    "Measure the whole plugin with --whole, or chain that skill with --skill.": (
        "Upload the whole plugin, and measure it as one thing."
    ),
    "Read it, edit it, then remove `unreviewed`": "Read and accept it on the suite's page",
    "Use --runner agent": "Set “Runner” to agent",
    "Use --runs auto,": "Set “Rounds” to Auto,",
    "Run it again with --fresh,": "Run it again with “Sample anew” ticked,",
    "or pass --skill-target": "or fill in “Also run the skillTarget”",
    "Name the skill to measure, with --skill": "Upload the skill to measure by itself",
    "only for lack of --strict:": "only because it allows blind spots and broken tasks:",
    "Only --fail-below and --fail-if-hurt-pct hold": "Only a CI gate on the mean score holds",
    "`skilleval judge check` tells which": "a check on the Judges page tells which",
    ALLOW_A_PROGRAM: "in the server's rules",
}
_PHRASE = re.compile("|".join(map(re.escape, PHRASES)))
_HOSTS_TO_ALLOW = re.compile(
    r"add (--allow-host \S+ ?)+; on a server, an administrator allows hosts"
)
_CODE = re.compile(r"`([^`\n]+)`")
_DENIED = {
    Rule.PROGRAMS: "The agent may not run `{}`.",
    Rule.HOSTS: "Nothing may reach `{}`.",
    Rule.HIDDEN_TESTS: "A suite's hidden tests and set-up may not run. Once they may, any editor's "
    "suite can run commands of its own, in the sandbox.",
    Rule.CLIENTS: "No real client may run. Once one may, any editor can run it, with a shell, in "
    "the sandbox.",
    Rule.IMAGES: "A suite's images may not be pulled. Once they may, any editor's suite can name "
    "an image, and have a shell in it.",
    Rule.BUILDS: "A suite's images may not be built. Once they may, any editor's Dockerfile runs "
    "on a worker, with that worker's network.",
}
# A file of labels has these keys for the two answers of a pair.
_LABELS = {"outputA": "the first answer", "outputB": "the second answer"}


@register.filter
def in_page_words(sentence: str) -> str:
    """Reword only what skilleval wrote, and never a user's or a model's text."""
    sentence = _HOSTS_TO_ALLOW.sub(
        "an administrator can allow that in the server's rules", sentence
    )
    return _LABELS.get(sentence) or _PHRASE.sub(lambda found: PHRASES[found[0]], sentence)


@register.filter
def with_code(sentence: str) -> SafeString:
    """Show what stands in backticks as code, and all else as the plain text that it is."""
    first, *rest = _CODE.split(sentence)
    spans = zip(rest[::2], rest[1::2], strict=True)
    return format_html("{}{}", first, format_html_join("", "<code>{}</code>{}", spans))


@register.filter
def what_is_denied(permission: Permission) -> str:
    if permission == Permission(rule=Rule.PROGRAMS, name=SHELL):
        return "The agent has no shell. One would give it every program in the sandbox."
    if permission.rule is Rule.PROGRAMS and (why := why_forbidden(permission.name)):
        return f"{why}."
    return _DENIED[permission.rule].format(permission.name)


@register.filter
def person(username: str) -> str:
    """Somebody who runs the dashboard alone never chose their account's name."""
    return "You" if username == LOCAL_USER else username
