"""Turns a task into the spec of its workspace. Runners, checks and solutions all start from it."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Self

from evals.commits.git import FIXED_DATES, GitError
from evals.commits.mirror import Mirror
from evals.documents import hashed_form, stable_hash
from evals.formats.skills.skill import Skill
from evals.formats.suites.file_source import skill_parts
from evals.formats.suites.suite import Suite
from evals.providers.errors import FatalError
from evals.runners.caller import FileReader
from evals.workspace.container.images import Progress, image_id
from evals.workspace.opening import why_unavailable
from evals.workspace.spec import Sandbox, WorkspaceSpec
from evals.workspace.starting import remote
from evals.workspace.starting.recipe import Recipe, SetupError
from evals.workspace.starting.states import kept_state
from evals.workspace.starting.withholding import Secrets, Withheld, telling_blob_ids
from judges.tasks import HiddenTests, Revision, Solution, Task
from judges.values import Value, printable

# Each of a task's answers would otherwise try its set-up again. A dear failure stands longer.
SECONDS_A_FAILURE_STANDS = 10
TIMES_ITS_DURATION = 10
MOST_NAMED = 20

_failures: dict[str, tuple[float, type[SetupError], str]] = {}


class Staging(Value):
    """It is stored in its run's plan, so the run keeps the hosts that it was allowed."""

    allowed_hosts: tuple[str, ...] = ()
    withheld: Withheld = Withheld()

    @classmethod
    def of(cls, suite: Suite, skills: Sequence[Skill], allowed_hosts: Sequence[str]) -> Self:
        has_commits = any(task.repository or task.folders for task in suite.tasks)
        may_ask = any(t.is_staged or t.network or t.verify for t in suite.tasks)
        return cls(
            allowed_hosts=tuple(sorted(allowed_hosts)) if may_ask else (),
            withheld=_secrets_of(suite, skills) if has_commits else Withheld(),
        )

    def key_of(self, task: Task, digests: Mapping[str, str]) -> list[object]:
        """Give what an answer depends on, beyond its starting files and its sandbox."""
        recipe = [hashed_form(self._recipe(task, digests))] if task.is_staged else []
        return [*recipe, *filter(None, [task.env, task.network and [self.allowed_hosts]])]

    @contextmanager
    def spec_for(
        self,
        task: Task,
        sandbox: Sandbox,
        digests: Mapping[str, str],
        read_files: FileReader,
        say: Progress = lambda _: None,
    ) -> Iterator[WorkspaceSpec]:
        """`digests` are those of its starting files. A set-up that fails raises SetupError."""
        hosts = self.allowed_hosts
        machine = task.machine
        tests_ask = machine.tests_have_network if machine else hosts or task.network or task.setup
        spec = WorkspaceSpec(
            sandbox,
            persistent=machine,
            variables=task.env,
            hosts=hosts if task.network else None,
            hosts_for_tests=hosts if tests_ask else None,
        )
        if not task.is_staged:
            yield replace(spec, files=read_files(digests), is_a_repository=True)
            return
        recipe = self._recipe(task, digests)
        key = _state_key(recipe, task, sandbox)

        def make(state: Path) -> int:
            if task.setup and (why := why_unavailable(sandbox)):
                raise SetupError(f"its set-up cannot run. {why}")
            setting_up = replace(spec, variables=FIXED_DATES | task.env, hosts=hosts)
            with remembering_failure(stable_hash([key, hosts])):
                left_out = sorted(path for paths in recipe.withheld.values() for path in paths)
                without = f", without {', '.join(left_out[:MOST_NAMED])}" if left_out else ""
                say(printable(f"Setting up task {task.id}{without}."))
                return recipe.make(state, setting_up, read_files(digests))

        with ExitStack() as stack:
            with _as_a_failed_setup():
                state = stack.enter_context(kept_state(key, make))
            yield replace(spec, state=state)

    def _recipe(self, task: Task, digests: Mapping[str, str]) -> Recipe:
        repository = task.repository
        if not all(map(Mirror().has, task.commits)):
            raise FatalError(
                f"This machine no longer has the commits of task {task.id}. Run the suite from "
                "its folder again; finished answers are reused."
            )
        withheld: dict[str, set[str]] = {}
        with _as_a_failed_setup():
            if repository:
                if repository.url:
                    remote.fetch(repository, self.allowed_hosts)
                mirror, commit = Mirror(repository.url), repository.commit
                withheld[commit] = self.withheld.paths_in(mirror, commit, task.id)
            for commit in task.folders.values():
                withheld[commit] = self.withheld.paths_in(Mirror(), commit, task.id)
        return Recipe(
            repository=repository and repository.bare,
            folders=task.folders,
            withheld={commit: tuple(sorted(paths)) for commit, paths in withheld.items()},
            files=dict(digests),
            setup=task.setup,
        )


def pinned(tasks: Sequence[Task], allowed_hosts: Sequence[str]) -> list[Task]:
    """Give each task the commit that its URL's ref stands for now, or raise SetupError."""
    found: dict[tuple[str, str], Revision] = {}

    def with_its_commit(task: Task) -> Task:
        if not ((asked := task.repository) and asked.url):
            return task
        if (asked.url, asked.ref) not in found:
            try:
                found[asked.url, asked.ref] = remote.pinned(asked, allowed_hosts)
            except GitError as error:
                problem = f"The repository {asked.url} of task {task.id} cannot be used: {error}."
                raise SetupError(problem) from error
        return task.model_copy(update={"repository": found[asked.url, asked.ref]})

    return list(map(with_its_commit, tasks))


def _state_key(recipe: Recipe, task: Task, sandbox: Sandbox) -> str:
    """What a set-up installs depends on the programs that it finds."""
    programs = image_id(sandbox.image) if sandbox.image else sandbox.programs.contents_hash()
    return stable_hash([hashed_form(recipe), hashed_form(sandbox), programs, task.env])[:32]


def _secrets_of(suite: Suite, skills: Sequence[Skill]) -> Withheld:
    def ids_in(part: HiddenTests | Solution | None) -> dict[str, tuple[str, ...]]:
        files = part.files.items() if part else ()
        return {
            path: ids for path, stored in files if (ids := telling_blob_ids(suite.files[stored]))
        }

    texts = ((s, path) for s in skills for path in (s.main, *(part.path for part in s.parts)))
    contents = (suite.files[suite.main_file], *(s.files[p] for s, p in texts if p.endswith(".md")))
    return Withheld(
        skill_names=tuple(
            sorted({each.name for skill in skills for each in skill.members.values()})
        ),
        paths=tuple(sorted({path for skill in skills for path in skill.replaced_files})),
        skill_files=tuple(sorted({path for skill in skills for path in skill_parts(skill.files)})),
        contents=tuple(blob for content in contents for blob in telling_blob_ids(content)),
        by_task={
            task.id: Secrets(
                tests=ids_in(task.verify),
                solution=ids_in(task.solution),
                suite_paths=task.repository.withheld if task.repository else (),
                if_it_held=task.repository.withheld_if_it_held if task.repository else "",
            )
            for task in suite.tasks
        },
    )


@contextmanager
def _as_a_failed_setup() -> Iterator[None]:
    try:
        yield
    except (GitError, OSError) as error:
        raise SetupError(f"its starting state could not be made: {error}") from error


@contextmanager
def remembering_failure(key: str) -> Iterator[None]:
    start = time.monotonic()
    until, kind, failure = _failures.get(key, (0, SetupError, ""))
    if start < until:
        raise kind(failure)
    try:
        yield
    except SetupError as error:
        now = time.monotonic()
        stands = max(SECONDS_A_FAILURE_STANDS, TIMES_ITS_DURATION * (now - start))
        _failures[key] = now + stands, type(error), str(error)
        raise
