"""Faults that show only when a skill and a suite are seen together."""

import re
from collections import deque
from collections.abc import Iterator

from evals.formats.files.text import as_text
from evals.formats.findings import Finding, Findings, quoted
from evals.formats.limits import MB
from evals.formats.skills.needs import HISTORY, Need
from evals.formats.skills.skill import Skill
from evals.formats.suites.suite import Suite
from evals.formats.unmet_needs import Supplies

# A run of this many words is a quotation, and not just a shared turn of phrase.
_QUOTATION_WORDS = 12
# Chinese and Japanese have no spaces; two characters are about a word.
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\W\u3040-\u9fff]+")


def lint_pair(skill: Skill, suite: Suite) -> tuple[Finding, ...]:
    file = suite.label or suite.main_file
    targets = {None, skill.name, *(each.name for each in skill.members.values())}
    if tasks := [task for task in suite.tasks if task.skill_target in targets]:
        lacking = Supplies(tasks, suite.files).lacking_for(skill)
        return (*leaks(skill, suite), *(_of_an_unmet_need(file, need) for need in lacking))
    problem = f"every task has a `skillTarget` other than {quoted(skill.name)}"
    fix = "Correct them, or pass --skill-target"
    return (*leaks(skill, suite), Finding(file, None, problem, fix))


def _of_an_unmet_need(file: str, need: Need) -> Finding:
    problem = f"the skill works through {need}, which no task supplies"
    keys = "a `repository`, or a `setup` that commits" if need == HISTORY else "it under `mocks`"
    return Finding(file, None, problem, f"Add {keys}, or a run will have a blind spot")


def leaks(skill: Skill, suite: Suite) -> tuple[Finding, ...]:
    """Warn of each task that hands the baseline the skill, in its text or its files."""
    findings = Findings()
    file = suite.label or suite.main_file
    passages = set(map(hash, passages_of(skill.body)))
    contents = {skill.files[path] for path in (skill.main, *skill.named_files())} - {b""}

    def quotation(text: str) -> str | None:
        return next((" ".join(run) for run in passages_of(text) if hash(run) in passages), None)

    starting = {path for task in suite.tasks for path in task.files.values()}
    copies = {
        path
        for path in starting
        if suite.files[path] in contents
        or (path.lower().endswith(".md") and quotation(as_text(suite.files[path][:MB]) or ""))
    }
    for task in suite.tasks:
        subject = f"task {quoted(task.id)}"
        line = suite.lines.get(task.id)
        if words := quotation("\n".join([task.context, *(turn.content for turn in task.turns)])):
            problem = f"{subject} quotes the skill ({quoted(words)}), so the baseline gets it too"
            fix = "Ask for the outcome, and leave the method to the skill"
            findings.warn(Finding(file, line, problem, fix))
        for name in (name for name, path in task.files.items() if path in copies):
            problem = f"{subject} starts with {quoted(name)}, which hands the baseline the skill"
            findings.warn(Finding(file, line, problem, "Remove the file from the task"))
    return findings.settle()


def words_of(text: str) -> Iterator[str]:
    return (word[0] for word in _WORD.finditer(text.casefold()))


def passages_of(text: str, length: int = _QUOTATION_WORDS) -> Iterator[tuple[str, ...]]:
    """Give every run of this many words."""
    words: deque[str] = deque(maxlen=length)
    for word in words_of(text):
        words.append(word)
        if len(words) == length:
            yield tuple(words)
