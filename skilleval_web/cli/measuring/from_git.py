"""`eval from-git`: turn a repository's commits into tasks."""

import os
from pathlib import Path

from evals.formats.findings import input_error
from evals.formats.repository.git import GitError, top_of
from evals.formats.repository.revisions import commit_of
from evals.formats.repository.sources import SourceError
from evals.formats.suites.tasks.starting import permitted_repository
from evals.kinds.generation.from_git.commits import commits_of, is_shallow
from evals.kinds.generation.from_git.plan import from_git_request
from evals.kinds.generation.from_git.proving import Prover, TaskMaker
from evals.kinds.generation.from_git.walk import Walk
from evals.plans.model_defaults import answering_model
from evals.plans.options import OptionError, Options
from evals.plans.results import NO_VERDICT, PASSED
from evals.plans.work import Work
from evals.providers.errors import FatalError
from evals.providers.registry import check_ready
from evals.workspace.opening import why_unavailable
from skilleval_web.cli.authoring.growing_suite import ADDED, GrowingSuite
from skilleval_web.cli.authoring.scaffold import named_folder
from skilleval_web.cli.config import FolderConfig
from skilleval_web.cli.flags import HistoryFlags, LaunchFlags, OutputFlags
from skilleval_web.cli.output.console import CommandError, say, warn
from skilleval_web.cli.running.launch import launch


def from_git(
    path: Path,
    history: HistoryFlags,
    config: FolderConfig,
    options: Options,
    setup: LaunchFlags,
    output: OutputFlags,
) -> int:
    if setup.server:
        raise OptionError("server", "The tasks are proven and written on this machine. Drop it.")
    suite = GrowingSuite(named_folder("evals", history.name))
    suite.require_room()
    repository = _repository_at(path)
    since = commit_of(repository, history.since) if history.since else ""
    if not setup.cost:
        _require_the_writer(options)
    prover = _prover(suite, history, config, options)
    added = {task_id for task_id, outcome in suite.sources().items() if outcome == ADDED}
    walk = Walk(prover, history.count, history.path or (), added)
    if is_shallow(repository):
        warn("This clone is shallow. For its older commits, run `git fetch --unshallow`.")
    try:
        walk.go_through(commits_of(repository, since, os.path.relpath(suite.folder, repository)))
    except GitError as error:
        fix = "Check the repository. A partial clone must fetch its files first"
        raise input_error(str(path), f"git failed: {error}", fix) from error
    except KeyboardInterrupt:
        say("Stopped. What was proven is kept, so repeat the command to go on.")
        raise
    if not walk.proven:
        say(" ".join(["No task was added.", *walk.notes()]))
        return PASSED if added and not walk.has_given_up else NO_VERDICT
    request = from_git_request(walk.proven, prover.maker, options, walk.notes())
    return launch(Work.single(request), setup, output)


def _repository_at(path: Path) -> Path:
    try:
        top = top_of(path)
        permitted_repository(top, Path.cwd().resolve())
    except GitError as error:
        raise input_error(str(path), "this is no git repository", "Give a clone") from error
    except SourceError as error:
        raise input_error(str(path), f"it {error.problem}", error.fix) from error
    commit_of(top, "HEAD")
    return top


def _require_the_writer(options: Options) -> None:
    """A missing key should not come to light only after a long walk."""
    try:
        check_ready(answering_model(options))
    except FatalError as error:
        raise OptionError("model", str(error)) from error


def _prover(
    suite: GrowingSuite, history: HistoryFlags, config: FolderConfig, options: Options
) -> Prover:
    if not history.test_command.strip():
        raise OptionError("test_command", "Give the command that runs the project's tests.")
    rules = config.rules(sandboxed=True, hosts=history.allow_host or (), sandbox=history.sandbox)
    sandbox = rules.working_sandbox()
    if not history.image and (why := why_unavailable(sandbox)):
        raise CommandError(f"The tests cannot be tried. {why}")
    maker = TaskMaker(
        suite.folder,
        history.test_command,
        history.setup or (),
        history.image or "",
        history.timeout,
    )
    return Prover(maker, sandbox, rules.allowed_hosts, say, options.fresh)
