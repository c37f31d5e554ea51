"""The jobs that are no comparison: a judge check, a rematch, a trigger check and a draft."""

from collections.abc import Sequence

from evals.formats.skill import Skill
from evals.formats.text import digest_of
from evals.formats.trigger_set import Query
from evals.numbers import counted
from evals.plans.job import Job
from evals.plans.model_defaults import answering_model, judging_model, max_tokens_for
from evals.plans.options import OptionError, Options
from evals.plans.plan import Kind, Plan, Side
from evals.runners import drafting, triggering
from evals.runners.answers import Answer
from evals.runners.prompts import Arm
from evals.runners.triggering import SkillListing
from judges.calibration import LabelledPair
from judges.tasks import Task, Turn

JUDGE_CHECK_REPEATS = 10
TRIGGER_REPEATS = 3
# A choice comes first in a reply, so what follows need not be paid for in full.
TRIGGER_MAX_TOKENS = 2048
DRAFT_MAX_TOKENS = 16_000

_NO_ARMS = dict.fromkeys(Side, Arm(system=""))


def judge_check_job(pairs: Sequence[LabelledPair], labels: str, options: Options) -> Job:
    """Always sampled anew: a reused reply is a usable one, and would flatter the judge."""
    judge, _ = judging_model(options)
    if judge is None:
        raise OptionError("judge_provider", "Name a judge to check.")
    plan = Plan(
        kind=Kind.JUDGE_CHECK,
        options=_repeated(options, JUDGE_CHECK_REPEATS).changed(fresh=True, judge_orders="both"),
        model=judge,
        judge=judge,
        max_tokens=0,
        arms=_NO_ARMS,
        tasks=tuple(pair.task for pair in pairs),
        given=tuple(
            {
                Side.BASELINE: Answer(text=pair.first, stop="finished"),
                Side.CANDIDATE: Answer(text=pair.second, stop="finished"),
            }
            for pair in pairs
        ),
        expected_signs=tuple(pair.expected for pair in pairs),
        notes=(f"The labels: {labels}.",),
    )
    return Job(plan)


def rematch_job(original: Plan, side: Side, answers: Sequence[tuple[Task, Answer, Answer]]) -> Job:
    """Each task's old answer is the baseline, and its new one the candidate."""
    plan = Plan(
        kind=Kind.REMATCH,
        subject=original.subject,
        options=Options(concurrency=original.options.concurrency),
        model=original.model,
        judge=original.judge,
        max_tokens=original.max_tokens,
        arms=_NO_ARMS,
        tasks=tuple(task for task, _, _ in answers),
        given=tuple({Side.BASELINE: old, Side.CANDIDATE: new} for _, old, new in answers),
        notes=(
            f"These are the answers {'with' if side is Side.CANDIDATE else 'without'} the skill. "
            f"The suite has {counted(len(original.tasks), 'task')}, listed once for each round.",
        ),
    )
    return Job(plan)


def triggers_job(
    skill: Skill,
    queries: Sequence[Query],
    rivals: Sequence[SkillListing],
    options: Options,
    before: Skill | None = None,
) -> Job:
    """With `before`, both descriptions are tried, on the rivals' own queries too."""
    if not (queries or before):
        raise OptionError(
            "queries", f"{skill.name} has no valid trigger set. Give one, or put it in its evals/."
        )
    rivals = [rival for rival in rivals if rival.name != skill.name]
    wanted = {query.text: skill.name if query.should_trigger else "" for query in queries}
    owners = {
        text: rival.name
        for rival in rivals
        for text in rival.queries
        if before and not wanted.get(text)
    }
    versions = {Side.CANDIDATE: skill} | ({Side.BASELINE: before} if before else {})
    plan = Plan(
        kind=Kind.TRIGGERS,
        subject=skill.name,
        options=_repeated(options, TRIGGER_REPEATS),
        model=answering_model(options),
        max_tokens=options.max_tokens or TRIGGER_MAX_TOKENS,
        arms={
            side: triggering.arm_offering(
                [*rivals, SkillListing(name=skill.name, description=version.description)]
            )
            for side, version in versions.items()
        },
        tasks=tuple(_asking(_query_id(text), text) for text in wanted | owners),
        offer=triggering.TriggerSetup(
            rivals=tuple(sorted(rival.name for rival in rivals)),
            owners=tuple((wanted | owners).values()),
            own_queries=len(wanted),
        ),
    )
    return Job(plan, skill, queries=tuple(queries))


def draft_job(skill: Skill, brief: drafting.DraftSpec, options: Options) -> Job:
    options = options.changed(runs=1, max_tokens=options.max_tokens or DRAFT_MAX_TOKENS)
    plan = Plan(
        kind=Kind.DRAFT,
        subject=skill.name,
        options=options,
        model=answering_model(options),
        max_tokens=max_tokens_for(options),
        arms={Side.CANDIDATE: Arm(system=brief.instructions)},
        tasks=(_asking("draft", drafting.material(skill)),),
        brief=brief,
    )
    return Job(plan, skill)


def _repeated(options: Options, usually: int) -> Options:
    is_chosen = "runs" in options.model_fields_set and not options.is_auto
    return options if is_chosen else options.changed(runs=usually)


def _query_id(text: str) -> str:
    """By its text and not its place, so that adding a query buys no other again."""
    return digest_of([("", text.encode())])[:12]


def _asking(task_id: str, prompt: str) -> Task:
    return Task(id=task_id, turns=(Turn(role="user", content=prompt),))
