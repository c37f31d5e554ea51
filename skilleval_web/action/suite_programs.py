"""A suite's programs are what it runs or builds by itself: its tests, images and set-ups."""

from collections.abc import Iterator
from pathlib import Path

from evals.batches.changes import reader_for
from evals.documents import stable_hash
from evals.formats.files.text import digest_of
from evals.formats.repository.other_kinds import is_an_instruction_file
from evals.formats.repository.skills import repository_of
from evals.formats.suites.suite import Suite
from evals.formats.validate import skill_folder
from skilleval_web.action.invocation import is_on
from skilleval_web.cli.flags import InputFlags
from skilleval_web.cli.paths import comparison_of, located


def programs_of(target: Path, tasks: Path | None, *, is_batch: bool) -> dict[str, str]:
    """Describe each program of the suites that `run` would find, keyed by a hash of its content."""
    if not is_batch:
        inputs = InputFlags(tasks=tasks, whole=is_on("whole"))
        return dict(_programs(comparison_of(target, None, inputs).suite))
    path = located(target)
    folder = path.parent if is_an_instruction_file(path) else skill_folder(path)
    read = reader_for(path, whole=is_on("whole"))
    members = read(repository_of(folder), folder) if folder else []
    return dict(each for member in members if member.suite for each in _programs(member.suite))


def _programs(suite: Suite) -> Iterator[tuple[str, str]]:
    for task in suite.tasks:
        for title, part in (("the hidden tests", task.verify), ("the image", task.environment)):
            if part:
                files = ((name, suite.files[path]) for name, path in part.files.items())
                settings = part.model_dump(mode="json", exclude={"files"})
                key = stable_hash([settings, digest_of(sorted(files))])
                yield key, f"{title} of task {task.id} in {suite.name}"
        for name, setting in task.start_as_written.items():
            if setting:
                yield stable_hash([name, setting]), f"`{name}` of task {task.id} in {suite.name}"
