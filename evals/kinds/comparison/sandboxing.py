"""A comparison's sandbox is settled here, and what could not run in it is refused."""

from collections.abc import Mapping, Sequence

from evals.plans.blind_spots import named
from evals.plans.options import OptionError
from evals.runners.clients.table import CLIENTS
from evals.runners.rules import Rules
from evals.sandbox.container.engine import why_no_engine
from judges.tasks import Task


def sandbox_rules(tasks: Sequence[Task], runner_names: Mapping[str, str], rules: Rules) -> Rules:
    """No engine is asked, and no image is built, for a run that runs no program."""
    runners = set(runner_names.values())
    runs_commands = runners & CLIENTS.keys() or ("agent" in runners and rules.programs)
    with_images = [task.id for task in tasks if task.environment]
    if not (runs_commands or with_images or any(task.verify for task in tasks)):
        return rules.model_copy(update={"in_containers": False})
    rules = rules.with_a_sandbox_that_works()
    need = f"The image of {named(with_images)} needs a container."
    if with_images and not (rules.sandboxed and rules.may_use_images):
        raise OptionError("sandbox", f"{need} Choose no other sandbox.")
    is_for_this_machine = rules.client_versions is None
    if (with_images or rules.in_containers) and is_for_this_machine and (why := why_no_engine()):
        raise OptionError("sandbox", f"{need} {why}" if with_images else why)
    return rules


def as_it_is_run(task: Task, rules: Rules) -> Task:
    """Its solution has no bearing on a run, so a change to that breaks no trend."""
    if task.solution:
        task = task.model_copy(update={"solution": None})
    if not (task.environment and task.machine) or rules.allows_network_for_tests:
        return task
    machine = task.machine.model_copy(update={"tests_have_network": False})
    environment = task.environment.model_copy(update={"machine": machine})
    return task.model_copy(update={"environment": environment})
