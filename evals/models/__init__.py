"""The records, split by noun."""

from evals.models.calls import Call
from evals.models.reviews import Review
from evals.models.runs import Batch, FrozenPlan, Run, run_ended, run_reopened
from evals.models.skills import Skill, SkillVersion, StoredFile, Suite, SuiteVersion
from evals.models.spending import Policy, Spend
from evals.models.standings import Standing, Tally
from evals.models.steps import Outcome, Pair, Step
from evals.models.watches import Alert, Watch, alert_raised

__all__ = [
    "Alert",
    "Batch",
    "Call",
    "FrozenPlan",
    "Outcome",
    "Pair",
    "Policy",
    "Review",
    "Run",
    "Skill",
    "SkillVersion",
    "Spend",
    "Standing",
    "Step",
    "StoredFile",
    "Suite",
    "SuiteVersion",
    "Tally",
    "Watch",
    "alert_raised",
    "run_ended",
    "run_reopened",
]
