"""A task's checks on files and commands are made in the workspace that the answer left."""

import stat
from collections.abc import Collection, Iterator, Mapping
from functools import partial

from evals.evidence.answer import Answer
from evals.evidence.checking.hidden_tests import run_hidden_tests
from evals.evidence.checking.reward import run_tests_for_a_reward
from evals.evidence.readings import parts_of
from evals.evidence.rendering.renderer import conversion_of, is_document
from evals.formats.files.text import as_text
from evals.providers.errors import ProviderError
from evals.workspace.changes import is_work
from evals.workspace.container.persistent import PersistentContainer
from evals.workspace.host_folder import HostFolder
from evals.workspace.interface import Workspace
from judges.assertions import Check, Observed, check_work
from judges.tasks import Task

SEARCHED_CHARACTERS = 1_000_000


def checks_in(
    workspace: Workspace,
    task: Task,
    answer: Answer,
    test_files: Mapping[str, bytes],
    uncounted: Collection[str] = (),
) -> Iterator[Check]:
    """What our own limits hide is neither a pass nor a failure, and raises ProviderError."""
    if isinstance(workspace, PersistentContainer):
        assert task.verify
        yield run_tests_for_a_reward(task.verify, workspace, test_files)
        return
    assert isinstance(workspace, HostFolder)
    entries, limit_met = workspace.listing
    if limit_met and (task.verify or task.checks_files):
        raise ProviderError(f"its files are over the limit of {limit_met}")
    # Reading a skill must neither meet a pattern nor offend one.
    commands = (each for each in answer.actions or () if each.kind == "command")
    attempted = [(text, each) for each in commands if (text := parts_of(each.text).work_text)]
    observed = Observed(
        # A link or a pipe is not the file that a task asks for.
        paths=[path for path in filter(is_work, entries) if stat.S_ISREG(entries[path].st_mode)],
        text_of=partial(_text_of, workspace),
        commands_run=[text for text, each in attempted if each.was_started],
        commands_attempted=[text for text, _ in attempted],
    )
    yield from check_work(task.assertions, observed, uncounted)
    if task.verify:
        yield run_hidden_tests(task, answer.text, workspace, test_files)


def _text_of(workspace: HostFolder, path: str) -> str | None:
    data = (workspace.root / path).read_bytes()
    if not is_document(path):
        return as_text(data)
    rendering = conversion_of(path, data, workspace.spec.sandbox.kind, SEARCHED_CHARACTERS)
    if rendering.problem:
        raise ProviderError(f"{path} cannot be checked. {rendering.problem}")
    return None if rendering.is_damaged else rendering.text
