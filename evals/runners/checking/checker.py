"""A checker checks the files and commands of an answer, whichever runner gave it."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Self

from evals.formats.skill import Skill
from evals.formats.text import as_text
from evals.providers.errors import ProviderError
from evals.runners.agent.changes import FileState
from evals.runners.answers import Answer
from evals.runners.checking.hidden_tests import run_hidden_tests
from evals.runners.interface import FileReader, RunnerInputs
from evals.runners.rendering.renderer import is_document, rendering_of
from evals.runners.rules import Rules
from evals.sandbox.folders import SKILLS_PATH
from judges import js_regex
from judges.assertions import Check, Work, check_work
from judges.pairs import Side
from judges.tasks import Task
from judges.values import Text, Value

SEARCHED_CHARACTERS = 1_000_000


class WorkChecker(Value):
    """It is stored in its run's plan, so the run keeps its tests."""

    rules: Rules
    # These are the starting files and the hidden tests, by their digests.
    suite_files: dict[str, str]
    # By task, these are the patterns under `ran` that ask for a script which the baseline lacks.
    uncounted: dict[Text, tuple[Text, ...]] = {}

    @classmethod
    def create(cls, inputs: RunnerInputs) -> Self:
        paths = {path for task in inputs.tasks for path in task.suite_paths}
        by_task = {task.id: _beyond_the_baseline(task, inputs.skills) for task in inputs.tasks}
        return cls(
            rules=inputs.rules,
            suite_files=inputs.keep_suite_files(paths),
            uncounted={task_id: patterns for task_id, patterns in by_task.items() if patterns},
        )

    def why_tests_cannot_run(self, task: Task) -> str:
        return self.rules.inside(task.environment).sandbox.why_unavailable()

    def checks(self, task: Task, answer: Answer, read_files: FileReader) -> Iterator[Check]:
        def read(files: Mapping[str, str]) -> dict[str, bytes]:
            return read_files({name: self.suite_files[path] for name, path in files.items()})

        starting = read(task.files)
        files = _final_files(starting, answer)
        commands = [each for each in answer.actions or () if each.kind == "command"]
        work = Work(
            paths=files,
            text_of=cache(partial(self._text_of, files)),
            commands_run=[each.unmasked for each in commands if each.was_started],
            commands_attempted=[each.unmasked for each in commands],
        )
        yield from check_work(task.assertions, work, self.uncounted.get(task.id, ()))
        if answer.test_result:
            yield answer.test_result
        elif task.verify:
            rules = self.rules.inside(task.environment)
            yield run_hidden_tests(task, answer, starting, read(task.verify.files), rules)

    def _text_of(self, files: Mapping[str, FileState], path: str) -> str | None:
        """What our own limits hide is neither a pass nor a failure."""
        entry = files[path]
        if entry.is_too_large:
            raise ProviderError(f"{path} cannot be checked: it has {entry.data.decode()}")
        if not entry.is_plain:
            return None
        if not is_document(path):
            return as_text(entry.data)
        rendering = rendering_of(path, entry.data, self.rules, SEARCHED_CHARACTERS)
        if rendering.problem:
            raise ProviderError(f"{path} cannot be checked. {rendering.problem}")
        return None if rendering.is_damaged else rendering.text


def _final_files(starting: Mapping[str, bytes], answer: Answer) -> dict[str, FileState]:
    """A link or a pipe is not the file that a task asks for."""
    entries: dict[str, FileState | None] = {
        path: FileState("file", data) for path, data in starting.items()
    }
    entries |= {change.path: change.entry for change in answer.changes}
    return {path: e for path, e in entries.items() if e and (e.is_plain or e.is_too_large)}


def _beyond_the_baseline(task: Task, skills: Mapping[Side, Sequence[Skill]]) -> tuple[str, ...]:
    baseline, candidate = (
        [path for skill in skills[side] for path in skill.supporting_files] for side in Side
    )

    def is_beyond(pattern: str) -> bool:
        if not skills[Side.BASELINE] and f"{SKILLS_PATH}/" in pattern.replace("\\", ""):
            return True
        is_at_hand = any(_names(pattern, path) for path in [*baseline, *task.files])
        return not is_at_hand and any(_names(pattern, path) for path in candidate)

    return tuple(filter(is_beyond, task.assertions.ran))


def _names(pattern: str, path: str) -> bool:
    """Say whether a pattern asks for this very file, unlike `python` or `\\.py`."""
    name = posixpath.basename(path)
    words = pattern.replace("\\.", ".").replace("/", " ").replace("*", " ").split()
    if "." in name and name in (word.strip("^$()") for word in words):
        return True
    any_file = f"_{posixpath.splitext(name)[1]}"
    return js_regex.found(pattern, path) and not js_regex.found(pattern, any_file)
