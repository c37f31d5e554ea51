"""The records, split by noun."""

from evals.models.calls import Call
from evals.models.library import Skill, SkillVersion, StoredFile, Suite, SuiteVersion
from evals.models.reviews import Review
from evals.models.runs import FrozenPlan, Run, run_ended
from evals.models.spending import Policy, Spend
from evals.models.steps import Outcome, Pair, Step

__all__ = [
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
    "Step",
    "StoredFile",
    "Suite",
    "SuiteVersion",
    "run_ended",
]
