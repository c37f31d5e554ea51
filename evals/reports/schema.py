"""The shape of the JSON report. Scripts rely on these keys: add, but never rename or remove."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from judges.scores import Confidence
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


class Unscored(Part):
    round: int
    reason: str


class TaskResult(Part):
    task_id: str
    status: Literal["scored", "skipped"]
    reasoning: str
    unscored: list[Unscored]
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


class Report(Scores):
    schema_version: int
    id: str
    verdict: Verdict
    headline: str
    effect: Effect
    effect_on_similar_tasks: Effect
    rounds: int
    rounds_to_settle: int | None
    pairs: Pairs
    gate: Gate
    usage: Usage
    notes: list[str]
