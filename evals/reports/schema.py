"""The shape of the JSON report. Scripts rely on these keys: add, but never rename or remove.

`python -m evals.reports.schema` prints it as a JSON Schema.
"""

import json
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, TypeAdapter
from pydantic.alias_generators import to_camel

from evals.plans.blind_spots import Blindness
from judges.directions import Direction
from judges.scores import Confidence
from judges.stopping import Stop
from judges.verdicts import Verdict

SCHEMA_VERSION = 1

Points = Annotated[float, AfterValidator(lambda value: round(value, 4) + 0.0)]


class Part(BaseModel):
    """A key that does not apply is left out. One whose value is unknown is null."""

    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True)


class Effect(Part):
    mean: Points | None
    low: Points | None
    high: Points | None
    scale: int


class Pairs(Part):
    scored: int
    unscored: int


class Gate(Part):
    passed: bool
    reasons: list[str]


class Use(Part):
    calls: int
    reused_calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None


class ArmUse(Use):
    cut_off: int
    skill_files: list[str]


class Usage(Use):
    baseline: ArmUse
    candidate: ArmUse
    judge: Use
    simulator: Use


class Unscored(Part):
    round: int
    reason: str


class Dimension(Part):
    name: str
    label: str
    max: Points
    baseline: Points
    context: Points
    delta: Points


class TaskResult(Part):
    task_id: str
    status: Literal["scored", "skipped"]
    direction: Direction
    reasoning: str
    unscored: list[Unscored]
    runner: str | None = None
    skip_reason: str | None = None
    diff: Points | None = None
    with_skill_score: Points | None = None
    without_skill_score: Points | None = None
    skill_a_score: Points | None = None
    skill_b_score: Points | None = None
    confidence: Confidence | None = None
    assertions_passed: bool | None = None
    assertion_failures: list[str] | None = None
    scores: list[Points] | None = None
    mean: Points | None = None
    stddev: Points | None = None
    min: Points | None = None
    max: Points | None = None
    runs: int | None = None
    baseline_total: Points | None = None
    context_total: Points | None = None
    passed: bool | None = Field(None, alias="pass")
    dimensions: list[Dimension] | None = None
    trend: Points | None = None
    weakest_dimension: str | None = None
    mature: bool | None = None


class Spread(Part):
    avg_diff: Points | None
    mean_diff: Points | None
    median_diff: Points | None
    stddev_diff: Points | None


class TaskAggregate(Spread):
    task_id: str
    runs: int
    skipped_runs: int


class Aggregate(Spread):
    total_runs: int
    total_samples: int
    tasks: list[TaskAggregate]


class Scores(Part):
    """The keys of the npm tool's report, which each round has too."""

    skill_name: str
    model: str
    judge_model: str
    total_tasks: int
    avg_diff: Points | None
    avg_stddev: Points | None
    min_diff: Points | None
    max_diff: Points | None
    tasks_improved: int
    tasks_hurt: int
    tasks_neutral: int
    tasks_skipped: int
    overall_confidence: Confidence
    estimated_cost: float | None
    results: list[TaskResult]
    runs: "int | list[Round]"
    warning: str | None = None
    aggregate: Aggregate | None = None
    skill_a_name: str | None = None
    skill_b_name: str | None = None
    tasks_a_won: int | None = None
    tasks_b_won: int | None = None
    overall_winner: Literal["A", "B", "tie"] | None = None


class Round(Part):
    run: int
    report: Scores


class Interval(Part):
    mean: Points
    low: Points
    high: Points


class ToSettle(Part):
    rounds: int | None
    rounds_cost: float | None
    tasks: int | None
    tasks_cost: float | None


class BlindSpot(Part):
    kind: Blindness
    detail: str
    fix: str


class UsageChange(Part):
    """This is one answer of the candidate's, less one of the baseline's."""

    input_tokens: int
    output_tokens: int
    cost: float | None


class Common(Part):
    schema_version: int
    id: str
    kind: str
    headline: str
    gate: Gate
    estimated_cost: float | None
    blind_spots: list[BlindSpot]
    notes: list[str]


class ServedModels(Part):
    """These are the models that really replied, where their provider said."""

    answers: list[str]
    judge: list[str]


class UnansweredCalls(Part):
    """These were sent and got no reply. They may have been billed, and are in no other figure."""

    count: int
    most_cost: float


class OfARun(Common):
    unanswered_calls: UnansweredCalls
    served_models: ServedModels


class Client(Part):
    name: str
    version: str


class Activation(Part):
    loaded: int
    answers: int
    missed_tasks: list[str]


class PassRates(Part):
    """Each is the mean share, from 0 to 1, of the checks or expectations that an answer passed."""

    baseline: Points
    candidate: Points


class CostOfAnAnswer(Part):
    """These are the mean costs in dollars, with reused calls at their price."""

    baseline: float
    candidate: float


class UserTurns(Part):
    """The user replied this often to an arm's answer, on average over the tasks that have one."""

    baseline: Points
    candidate: Points


class PartUse(Part):
    """This many of the candidate's scored answers used a part of its plugin."""

    kind: Literal["skill", "command", "agent", "hook", "server"]
    name: str
    answers: int


class Report(Scores, OfARun):
    kind: Literal["comparison", "rematch", "trial", "proof"]
    verdict: Verdict
    effect: Effect
    effect_on_similar_tasks: Effect
    effect_at_equal_length: Interval | None
    rounds: int
    stopped_because: Stop | None
    to_settle: ToSettle | None
    attempt: int
    pairs: Pairs
    extra_pairs: int
    broken_tasks: list[str]
    usage: Usage
    usage_change: UsageChange | None
    client: Client | None
    activation: Activation | None
    pass_rates: PassRates | None
    tasks_left_out: int
    reached_tasks: list[str] | None
    baseline_model: str | None
    cost_of_an_answer: CostOfAnAnswer | None
    simulator_model: str | None
    user_turns: UserTurns | None
    parts: list[PartUse]


class Rate(Part):
    share: Points
    low: Points
    high: Points
    cases: int


class JudgeReport(OfARun):
    kind: Literal["judge-check"]
    judge_model: str
    accuracy: Rate | None
    order_agreement: Rate | None
    chose_longer: Rate | None
    labelled_longer: Points | None
    replies: int
    unusable_share: Points | None


class Query(Part):
    query: str
    should_trigger: bool
    meant_for: str | None
    repeats: int
    triggered: int
    triggered_before: int | None
    errors: int
    taken_by: dict[str, int]


class TriggerReport(OfARun):
    kind: Literal["triggers"]
    skill_name: str
    model: str
    client: Client | None
    recall: Rate | None
    false_triggers: Rate | None
    precision: Points | None
    queries: list[Query]


class DraftReport(OfARun):
    kind: Literal["draft"]
    skill_name: str
    files: dict[str, str]


class QueriesReport(OfARun):
    kind: Literal["queries"]
    skill_name: str
    should_trigger: list[str]
    should_not_trigger: list[str]


class EditsReport(OfARun):
    kind: Literal["edits"]
    diagnosis: str | None


class FromWorkReport(OfARun):
    kind: Literal["from-git", "from-transcript"]
    suite: str
    task_ids: list[str]


RunReport = (
    Report
    | JudgeReport
    | TriggerReport
    | DraftReport
    | QueriesReport
    | EditsReport
    | FromWorkReport
)


class BatchRun(Part):
    id: str
    kind: str
    skill_name: str
    model: str
    status: str
    verdict: Verdict | None
    report: RunReport | None


class NotRun(Part):
    skill: str
    status: Literal["not-measured", "unchanged", "removed", "invalid"]
    reason: str


class OfABatch(Common):
    # A batch's verdict is the worst of its comparisons'.
    verdict: Verdict | None
    # A batch names a task as SKILL/TASK.
    broken_tasks: list[str]
    runs: list[BatchRun]
    not_run: list[NotRun]


class BatchReport(OfABatch):
    kind: Literal["batch"]


class Proposal(Part):
    # Each changed file's whole text stands under its path in the skill.
    files: dict[str, str]
    diff: str


class Saving(Part):
    """This is what 1,000 uses of the trimmed skill save. A figure below zero is a loss."""

    input_tokens: int
    output_tokens: int
    cost: float | None


class SearchReport(OfABatch):
    """Its verdict, broken tasks and blind spots are those of the test on the held-out tasks."""

    kind: Literal["improve", "trim"]
    skill_name: str
    proposal: Proposal | None
    # The proof is the id of the held-out test's run, which an earlier batch may have made.
    proof: str | None
    attempt: int | None
    # This is the id of an earlier search that proposed another edit.
    supersedes: str | None
    saving: Saving | None


def json_schema() -> dict[str, Any]:
    schema = TypeAdapter(RunReport | BatchReport | SearchReport).json_schema()
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": dialect, **schema, "title": "A skilleval report"}


if __name__ == "__main__":
    print(json.dumps(json_schema(), indent=2))
