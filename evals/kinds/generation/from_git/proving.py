"""A commit becomes a task only if its tests fail before it and pass after it, each time."""

import os
import posixpath
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from evals.commits.cache import cache_folder
from evals.documents import hashed_form, stable_hash
from evals.files import write_atomically
from evals.formats.files.bundle import Bundle
from evals.formats.files.location import Location
from evals.formats.findings import InputError
from evals.formats.suites.suite import Suite, read_suite
from evals.formats.suites.tasks.writer import tasks_text
from evals.kinds.generation.from_git.commits import Commit, PassedOver
from evals.runners.solutions import Fault, try_solutions
from evals.runners.staging import Staging
from evals.workspace.container.images import Progress
from evals.workspace.spec import Sandbox

TRIALS = 2
TESTS_PLACEHOLDER = "{tests}"
_PATCH = "solution.patch"
_REASONS = {
    Fault.PASSES_WITHOUT: PassedOver.PASSES_BEFORE,
    Fault.FAILS_WITH: PassedOver.FAILS_AFTER,
    Fault.NOT_TRIED: PassedOver.NOT_TRIED,
}


class Proof(NamedTuple):
    # A proven commit has none.
    reason: PassedOver | None = None
    detail: str = ""
    was_known: bool = False


@dataclass(frozen=True)
class TaskMaker:
    """This is what all the tasks from one history have in common."""

    # The suite's file is to lie here.
    folder: Path
    test_command: str
    setup: Sequence[str] = ()
    image: str = ""
    timeout: int | None = None

    def entry(self, commit: Commit, prompt: str) -> dict[str, Any]:
        tests = shlex.join(f"./{p}" if p.startswith("-") else p for p in commit.runnable_tests)
        path = os.path.relpath(commit.repository, self.folder.resolve())
        verify = {
            "command": self.test_command.replace(TESTS_PLACEHOLDER, tests),
            "files": [{"path": each, "source": _kept_at(commit, each)} for each in commit.tests],
        }
        entry = {
            "id": commit.task_id,
            "prompt": prompt,
            "repository": {"path": path, "ref": commit.parents[0]},
            "environment": self.image and {"image": self.image},
            "setup": list(self.setup),
            "verify": verify | ({"timeout": self.timeout} if self.timeout else {}),
            "solution": {
                "command": f"git apply --whitespace=nowarn {_PATCH}",
                "files": [{"path": _PATCH, "source": f"{commit.task_id}/{_PATCH}"}],
            },
        }
        return {key: value for key, value in entry.items() if value}

    def files(self, commit: Commit) -> dict[str, bytes]:
        tests = {_kept_at(commit, path): data for path, data in commit.tests.items()}
        return tests | {f"{commit.task_id}/{_PATCH}": commit.patch}

    def suite(self, commit: Commit, prompt: str) -> Suite:
        text = tasks_text({"tasks": [self.entry(commit, prompt)]})
        folder = self.folder.resolve()
        files = {"tasks.yaml": text.encode(), **self.files(commit)}
        return read_suite(Bundle(files, location=Location(folder, folder)))


@dataclass(frozen=True)
class Prover:
    """Its findings are kept, so a walk that is stopped or repeated tries nothing twice."""

    maker: TaskMaker
    sandbox: Sandbox
    allowed_hosts: Sequence[str]
    say: Progress
    is_fresh: bool = False

    def prove(self, commit: Commit, names: Sequence[str]) -> Proof:
        """A module among the `names` is the answer's to write, and so is not missing."""
        prompt = " ".join(["Make the change.", *names])
        programs = self.sandbox.programs.contents_hash()
        inputs = [self.maker.entry(commit, prompt), hashed_form(self.sandbox), programs]
        kept = cache_folder("proofs") / stable_hash([*inputs, sorted(self.allowed_hosts)])
        if kept.exists() and not self.is_fresh:
            return Proof(PassedOver.__members__.get(kept.read_text()), was_known=True)
        try:
            proof = self._tried(self.maker.suite(commit, prompt))
        except InputError as error:
            return Proof(PassedOver.UNFIT_FILES, error.errors[0].problem)
        if proof.reason is not PassedOver.NOT_TRIED:
            write_atomically(kept, proof.reason.name if proof.reason else "")
        return proof

    def _tried(self, suite: Suite) -> Proof:
        staging = Staging.of(suite, [], self.allowed_hosts)
        tasks = suite.tasks * TRIALS
        trials = try_solutions(tasks, suite.files, None, self.sandbox, staging, self.say)
        for number, trial in enumerate(trials):
            if trial.fault:
                is_flaky = number and trial.fault is not Fault.NOT_TRIED
                reason = PassedOver.FLAKY if is_flaky else _REASONS[trial.fault]
                return Proof(reason, f"{trial.problem}\n{trial.output}".strip())
        return Proof()


def _kept_at(commit: Commit, path: str) -> str:
    """Under its own name, the project's test runner would find the copy and run it."""
    return posixpath.join(commit.task_id, "hidden", f"{path}.copy")
