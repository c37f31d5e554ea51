"""Each task gets its runner. Tasks share one where they share their sandbox and skills."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from evals.formats.skills.skill import Skill
from evals.formats.suites.harbor.own_skills import holds_skills_of_tasks, skills_for
from evals.formats.suites.suite import Suite
from evals.kinds.comparison.planning.wanted_files import asks_for_a_file
from evals.plans.model_defaults import answering_model
from evals.plans.options import OptionError, Options
from evals.plans.rules import Rules
from evals.providers.registry import is_local
from evals.runners.allowlist import SHELL
from evals.runners.interface import Runner, RunnerInputs
from evals.runners.table import RUNNERS
from judges.pairs import Side
from judges.tasks import Task


def runner_names(
    tasks: Sequence[Task], suite: Suite, options: Options, rules: Rules
) -> dict[str, str]:
    # A wish that is only read from a task's words gets the dearer runner where it is set up.
    can_make_files = bool(rules.allowlist.programs) and not is_local(answering_model(options))
    names = {}
    for task in tasks:
        needs_the_agent = task.needs_a_workspace or (can_make_files and asks_for_a_file(task))
        names[task.id] = options.runner or (
            "agent" if needs_the_agent else suite.format.default_runner
        )
        if task.machine and not RUNNERS[names[task.id]].has_a_workspace:
            raise OptionError("runner", f"Task {task.id} is done in a container, so not by chat.")
    return names


def runners_for(inputs: RunnerInputs, names: Mapping[str, str]) -> Iterator[Runner]:
    """The first is the chat runner, even with no task."""
    groups: dict[tuple[str, str, bool], list[Task]] = {("chat", "", False): []}
    for task in inputs.tasks:
        name = names[task.id]
        image = task.environment.reference if task.environment and name != "chat" else ""
        # Each of Harbor's tasks has settings, and may have skills, that are its own.
        kind = task.id if task.machine else image
        # Our agent's prompt says whether anybody answers questions.
        groups.setdefault((name, kind, name == "agent" and bool(task.user)), []).append(task)
    for (name, kind, _), tasks in groups.items():
        own = replace(inputs, tasks=tasks)
        yield RUNNERS[name].create(_in_its_environment(own, tasks[0]) if kind else own)


def _in_its_environment(inputs: RunnerInputs, task: Task) -> RunnerInputs:
    """Whoever names an image means its programs to be used, so it comes with a shell."""
    skills = {side: _skills_for(task, inputs.skills[side]) for side in Side}
    return replace(
        inputs,
        sandbox=inputs.sandbox.inside(task.environment),
        limits=inputs.limits.inside(task.environment),
        allowed_commands=(SHELL,),
        skills=skills,
        measures_every_skill=skills != inputs.skills,
    )


def _skills_for(task: Task, chain: Sequence[Skill]) -> list[Skill]:
    return [
        each
        for skill in chain
        for each in (skills_for(task.id, skill) if holds_skills_of_tasks(skill) else [skill])
    ]
