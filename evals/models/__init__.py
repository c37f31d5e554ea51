"""The records, split by noun."""

from evals.models.calls import Call
from evals.models.delays import Outage, WorkerProcess
from evals.models.derived import RunStats, SkillStatus, StoredReport
from evals.models.repositories import Pack, PackChunk
from evals.models.reviews import Review
from evals.models.runs import Batch, EarlierResult, FrozenPlan, Job, Run, run_changed, run_ended
from evals.models.skills import ParsedSuite, Skill, SkillVersion, StoredFile, Suite, SuiteVersion
from evals.models.spending import Policy, Spend
from evals.models.steps import Pair, Step
from evals.models.texts import StoredText, TextUse
from evals.models.watches import Alert, Watch, alert_raised

__all__ = [
    "Alert",
    "Batch",
    "Call",
    "EarlierResult",
    "FrozenPlan",
    "Job",
    "Outage",
    "Pack",
    "PackChunk",
    "Pair",
    "ParsedSuite",
    "Policy",
    "Review",
    "Run",
    "RunStats",
    "Skill",
    "SkillStatus",
    "SkillVersion",
    "Spend",
    "Step",
    "StoredFile",
    "StoredReport",
    "StoredText",
    "Suite",
    "SuiteVersion",
    "TextUse",
    "Watch",
    "WorkerProcess",
    "alert_raised",
    "run_changed",
    "run_ended",
]
