"""From a comparison and its options to a job."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence

from evals.formats.suite import Suite
from evals.plans.comparison import Comparison
from evals.plans.forewarning import preflight_warnings
from evals.plans.job import Job, Jobs
from evals.plans.model_defaults import answering_model, judging_model, max_tokens_for
from evals.plans.options import OptionError, Options
from evals.plans.plan import Agents, Plan, Side
from evals.providers.registry import provider_of
from evals.runners.prompts import FILE_BUDGET_CHARACTERS, agent_arm_with, arm_with, readable_files
from evals.runners.rules import Rules
from judges.tasks import Task


def comparison_work(comparison: Comparison, options: Sequence[Options], rules: Rules) -> Job | Jobs:
    """Several options, one for each model, make a batch."""
    jobs = [comparison_job(comparison, each, rules) for each in options]
    return jobs[0] if len(jobs) == 1 else Jobs(jobs, warnings=comparison.warnings)


def comparison_job(comparison: Comparison, options: Options, rules: Rules) -> Job:
    """`rules` are no option, because an upload must never choose them."""
    model, suite = answering_model(options), comparison.suite
    judge, notes = judging_model(options)
    skills = {
        Side.BASELINE: comparison.baseline_skills,
        Side.CANDIDATE: comparison.candidate_skills,
    }
    targets = {skill.name for chain in skills.values() for skill in chain}
    tasks = _targeted(suite.tasks, {*targets, options.skill_target})
    if judge is None:
        _require_assertions(tasks, options)
    files: dict[str, bytes] = {}
    agents = None
    if task_ids := {task.id for task in tasks if _runner(task, suite, options) == "agent"}:
        starting = {path: suite.files[path] for task in tasks for path in task.files.values()}
        agents = Agents(
            task_ids=frozenset(task_ids),
            rules=rules,
            arms={side: agent_arm_with(skills[side]) for side in Side},
            skill_files={side: _kept(readable_files(skills[side]), files) for side in Side},
            suite_files=_kept(starting, files),
        )
    scoring = options.scoring or ("pairwise" if suite.format == "tasks" else "graded")
    plan = Plan(
        subject=comparison.candidate.name,
        options=options,
        model=model,
        judge=judge,
        is_graded=judge is not None and scoring == "graded",
        max_tokens=max_tokens_for(options),
        arms={side: arm_with(skills[side]) for side in Side},
        tasks=tasks,
        agents=agents,
        skill_text="\n\n".join(skill.body.strip() for skill in skills[Side.CANDIDATE]),
    )
    _refuse_what_a_local_model_cannot_do(plan)
    plan = plan.model_copy(update={"notes": (*notes, *_notes(plan, suite))})
    warnings = tuple(comparison.warnings)
    return Job(
        plan, comparison.candidate, comparison.baseline, suite, files, comparison.queries, warnings
    )


def _runner(task: Task, suite: Suite, options: Options) -> str:
    return options.runner or ("agent" if task.files or suite.format == "criteria" else "chat")


def _kept(files: Mapping[str, bytes], by_digest: dict[str, bytes]) -> dict[str, str]:
    manifest = {path: hashlib.sha256(content).hexdigest() for path, content in files.items()}
    by_digest |= {digest: files[path] for path, digest in manifest.items()}
    return manifest


def _notes(plan: Plan, suite: Suite) -> Iterator[str]:
    chat_tasks = [task for task in plan.tasks if not plan.agents_for(task)]
    left_out = sorted({path for arm in plan.arms.values() for path in arm.files_left_out})
    if left_out and chat_tasks:
        yield (
            f"Past the budget of {FILE_BUDGET_CHARACTERS:,} characters for a skill's files, and so "
            f"not given to the model: {', '.join(left_out)}."
        )
    if any(task.files for task in chat_tasks):
        yield "The chat runner gives the model no starting files, though some tasks have them."
    yield from preflight_warnings(plan)
    if suite.unreviewed:
        yield "The suite is a model's draft that nobody has reviewed."
    if any(provider_of(model).name == "local" for model in plan.models.values()):
        yield (
            "A tiny local model shows the mechanics only. Its verdict says nothing about how the "
            "skill fares on a hosted model."
        )


def _targeted(tasks: Sequence[Task], targets: set[str | None]) -> tuple[Task, ...]:
    if chosen := tuple(t for t in tasks if t.skill_target is None or t.skill_target in targets):
        return chosen
    named = ", ".join(sorted({str(task.skill_target) for task in tasks}))
    raise OptionError(
        "skill_target",
        f"No task is for this skill: the suite's skillTarget values are {named}. Name one of them "
        "as the skill target, or correct them in the suite.",
    )


def _require_assertions(tasks: Sequence[Task], options: Options) -> None:
    if options.scoring == "graded":
        raise OptionError("scoring", "Grading takes a judge, and the judge provider is none.")
    if bare := [task.id for task in tasks if not task.assertions.count]:
        more = f" and {len(bare) - 5} more" if len(bare) > 5 else ""
        raise OptionError(
            "judge_provider",
            f"With no judge every task needs assertions, and these have none: "
            f"{', '.join(bare[:5])}{more}. Add some, or choose a judge.",
        )


def _refuse_what_a_local_model_cannot_do(plan: Plan) -> None:
    if plan.agents and provider_of(plan.model).name == "local":
        raise OptionError("runner", "A local model cannot call tools. Choose the chat runner.")
    if plan.is_graded and provider_of(plan.judge or "").name == "local":
        raise OptionError("scoring", "A local model cannot grade on a rubric. Choose pairwise.")
