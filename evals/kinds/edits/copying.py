"""An edit that holds a task's wording or its answer would pass the suite, and teach nothing."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from evals.formats.lint import passages_of, words_of
from judges.tasks import Task

COPIED_WORDS = 6
# A shorter prompt counts as copied only if all of it is, and it has this many words.
FEWEST_WORDS_OF_A_PROMPT = 3
_FIGURE = re.compile(r"\d[\d.,]{2,}\d|\d{3}")

Phrase = tuple[str, ...]


def copied_task(before: str, after: str, tasks: Sequence[Task]) -> Task | None:
    """Give a task that the edit quotes, where the skill did not already."""
    # What several tasks require is a rule of the house, which a skill may well state.
    required = Counter(each for task in tasks for each in set(_answers(task)))
    old, new = (f" {' '.join(words_of(text))} " for text in (before, after))
    for task in tasks:
        own_answers = (each for each in _answers(task) if required[each] == 1)
        phrases = (f" {' '.join(each)} " for each in (*_wording(task), *own_answers) if each)
        if any(phrase in new and phrase not in old for phrase in phrases):
            return task
    return None


def _wording(task: Task) -> Iterator[Phrase]:
    for text in (task.context, *(turn.content for turn in task.turns), *_expectations(task)):
        yield from passages_of(text, COPIED_WORDS)
    if FEWEST_WORDS_OF_A_PROMPT <= len(prompt := tuple(words_of(task.prompt))) < COPIED_WORDS:
        yield prompt


def _answers(task: Task) -> Iterator[Phrase]:
    checks = task.assertions
    patterns = (*checks.regex_match, *(each.pattern for each in checks.file_contains))
    literal = (each for each in patterns if re.fullmatch(r"[\w ]+", each))
    figures = (
        figure for text in (*_expectations(task), *patterns) for figure in _FIGURE.findall(text)
    )
    return (tuple(words_of(each)) for each in (*checks.must_contain, *literal, *figures))


def _expectations(task: Task) -> list[str]:
    rubric = task.rubric
    return [rubric.guidance, *(each.description for each in rubric.dimensions)] if rubric else []
