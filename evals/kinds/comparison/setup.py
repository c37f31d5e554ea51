"""Two runs are "like for like" when their setups, as defined here, have no difference."""

from typing import NamedTuple, Self

from evals.documents import hashed_form, stable_hash
from evals.engine.records import StoredRun
from evals.kinds.comparison.plan import ComparisonPlan
from evals.models import Run
from evals.providers.registry import display_name
from judges.pairs import Side
from judges.values import Value


class Difference(NamedTuple):
    # A history names it in a word or two, and a comparison of two runs in a clause.
    name: str
    clause: str


class Setup(Value):
    """A setup is everything besides the skill that a comparison's scores depend on."""

    model: str
    judge: str
    max_tokens: int
    # These are hashes, since only whether they changed is ever said.
    suite: str
    scoring: str
    runner: str
    baseline: str
    chained_skills: tuple[str, ...]
    # This names a real client with its version.
    client: str = ""
    # These are the ids of the images that its tasks name.
    pulled_images: tuple[str, ...] = ()

    @classmethod
    def of(cls, run: Run) -> Self:
        plan = run.plan_as(ComparisonPlan)
        manifest = run.suite.manifest if run.suite else {}
        tasks = [
            [hashed_form(task), {path: manifest.get(path) for path in task.suite_paths}]
            for task in plan.tasks
        ]
        baseline_digest = run.baseline.digest if run.baseline else None
        return cls(
            model=display_name(plan.model),
            judge=display_name(plan.judge) if plan.judge else "none",
            max_tokens=plan.max_tokens,
            suite=stable_hash(tasks),
            scoring=stable_hash(plan.scorer.setup()),
            runner=stable_hash([runner.setup() for runner in plan.used_runners]),
            baseline=stable_hash([plan.arms[Side.BASELINE].system, baseline_digest]),
            chained_skills=plan.arms[Side.CANDIDATE].skill_names[1:],
            client=str(plan.client or ""),
            pulled_images=_pulled_images(run, plan),
        )

    def differences(self, later: "Setup") -> list[Difference]:
        """Give what else changed, so that a change in the scores may not be the skill's doing."""
        runner = Difference("runner", "the runner changed")
        if self.client != later.client:
            old, new = (each.client or "no client" for each in (self, later))
            runner = Difference("client", f"the client changed from {old} to {new}")
        possible = {
            "model": Difference("model", f"the model changed from {self.model} to {later.model}"),
            "judge": Difference("judge", f"the judge changed from {self.judge} to {later.judge}"),
            "suite": Difference("suite", "the tasks changed"),
            "scoring": Difference("scoring", "the scoring changed"),
            "runner": runner,
            "pulled_images": Difference("image", "an image changed"),
            "max_tokens": Difference("token limit", "the token limit changed"),
            "baseline": Difference("baseline", "the baseline changed"),
            "chained_skills": Difference("chain", "the chained skills changed"),
        }
        return [
            difference
            for field, difference in possible.items()
            if getattr(self, field) != getattr(later, field)
        ]


def _pulled_images(run: Run, plan: ComparisonPlan) -> tuple[str, ...]:
    if not any(task.environment and task.environment.image for task in plan.tasks):
        return ()
    outcomes = (pair.outcome for pair in StoredRun(run).pairs if pair.outcome)
    activities = (each for outcome in outcomes for each in outcome.activities.values())
    return tuple(sorted({image for each in activities for image in each.pulled_images}))
