"""A comparison gets its sandbox, and what could not run in it is refused."""

from collections.abc import Mapping, Sequence

from evals.clients.table import CLIENTS
from evals.plans.blind_spots import named
from evals.plans.options import OptionError
from evals.plans.rules import Rules
from evals.runners.staging import pinned
from evals.workspace.container.engine import why_no_engine
from evals.workspace.spec import Sandbox
from evals.workspace.starting.recipe import SetupError
from judges.tasks import Task


def sandbox_for(tasks: Sequence[Task], runner_names: Mapping[str, str], rules: Rules) -> Sandbox:
    """No engine is asked, and no image is built, for a run that runs no program."""
    runners = set(runner_names.values())
    runs_commands = runners & CLIENTS.keys() or ("agent" in runners and rules.allowlist.programs)
    with_images = [task.id for task in tasks if task.environment]
    if not (runs_commands or with_images or any(task.verify or task.setup for task in tasks)):
        return Sandbox() if rules.sandbox.is_a_container else rules.sandbox
    sandbox = rules.working_sandbox()
    if not sandbox.is_confined and (with_setups := [task.id for task in tasks if task.setup]):
        raise OptionError("no_sandbox", f"The set-up of {named(with_setups)} needs the sandbox.")
    need = f"The image of {named(with_images)} needs a container."
    if with_images and not (sandbox.is_confined and rules.may_use_images):
        raise OptionError("sandbox", f"{need} Choose no other sandbox.")
    is_for_this_machine = rules.client_versions is None
    if (with_images or sandbox.is_a_container) and is_for_this_machine and (why := why_no_engine()):
        raise OptionError("sandbox", f"{need} {why}" if with_images else why)
    return sandbox


def as_they_are_run(tasks: Sequence[Task], rules: Rules) -> tuple[Task, ...]:
    try:
        tasks = pinned(tasks, rules.allowed_hosts) if rules.looks_up_urls else tasks
    except SetupError as error:
        raise OptionError("tasks", str(error)) from error
    return tuple(map(_as_it_is_run, tasks))


def _as_it_is_run(task: Task) -> Task:
    """Its solution, its tags and how it names its commit bear on no run, and break no trend."""
    task = task.model_copy(update={"tags": ()})
    if task.repository:
        task = task.model_copy(update={"repository": task.repository.bare})
    if task.solution:
        task = task.model_copy(update={"solution": None})
    return task
