"""Two runs are "like for like" when their setups, as defined here, have no difference."""

from collections.abc import Iterator
from typing import NamedTuple, Self

from evals.documents import hashed_form, stable_hash
from evals.engine.storage.records import StoredRun
from evals.kinds.comparison.plan import ComparisonPlan
from evals.models import Run
from evals.plans.blind_spots import named
from evals.providers.registry import display_name
from judges.pairs import Side
from judges.tasks import Task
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
    runner_names: tuple[str, ...]
    # This names a real client with its version.
    client: str = ""
    # These are the ids of the images that its tasks name.
    pulled_images: tuple[str, ...] = ()
    effort: str = ""
    judge_effort: str = ""
    simulator: str = ""
    baseline_model: str = ""
    # `baseline` also hashes the prompt around that version, which depends on the runner.
    baseline_version: str = ""
    # These name the models that really replied, where the provider said.
    served_models: tuple[str, ...] = ()
    served_judges: tuple[str, ...] = ()

    @classmethod
    def of(cls, run: Run) -> Self:
        plan = run.plan_as(ComparisonPlan)
        baseline_digest = run.baseline.digest if run.baseline else None
        served = StoredRun(run).served_models()
        return cls(
            model=display_name(plan.model),
            judge=display_name(plan.judge) if plan.judge else "none",
            max_tokens=plan.max_tokens,
            suite=stable_hash([task_definition(run, task) for task in plan.tasks]),
            scoring=stable_hash(plan.scorer.setup()),
            runner=stable_hash([runner.setup() for runner in plan.used_runners]),
            runner_names=tuple(runner.name for runner in plan.used_runners),
            baseline=stable_hash([plan.arms[Side.BASELINE].system, baseline_digest]),
            chained_skills=plan.arms[Side.CANDIDATE].skill_names[1:],
            client=str(plan.client or ""),
            pulled_images=_pulled_images(run, plan),
            effort=plan.options.effort or "",
            judge_effort=plan.options.judge_effort or "",
            simulator=plan.simulator.model if plan.simulator else "",
            baseline_model=plan.baseline_model,
            baseline_version=baseline_digest or "",
            served_models=served.answers,
            served_judges=served.judge,
        )

    def differences(self, later: "Setup") -> list[Difference]:
        """Give what else changed, so that a change in the scores may not be the skill's doing."""
        runner = Difference("runner", "the runner changed")
        if self.runner_names == later.runner_names:
            runner = Difference("runner", "the model's tools, commands or sandbox changed")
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
            "effort": Difference("effort", "the reasoning effort changed"),
            "judge_effort": Difference("judge's effort", "the judge's reasoning effort changed"),
            "simulator": Difference("simulator", "the simulator changed"),
            "baseline": Difference("baseline", "the baseline changed"),
            "baseline_model": Difference("baseline's model", "the baseline's model changed"),
            "chained_skills": Difference("chain", "the chained skills changed"),
        }
        changed = {
            field: difference
            for field, difference in possible.items()
            if getattr(self, field) != getattr(later, field)
        }
        is_one_version = self.baseline_version and self.baseline_version == later.baseline_version
        if is_one_version and "baseline" in changed:
            del changed["baseline"]
            prompt = Difference("prompt", "the prompt around the baseline changed")
            changed = changed or {"prompt": prompt}
        return [*changed.values(), *self._replacements(later)]

    def is_alike_but_for_its_suite(self, later: "Setup") -> bool:
        # Only some tasks need a simulator, so another suite may well have none.
        has_one_each = self.simulator and later.simulator
        same = {"suite": later.suite} | ({} if has_one_each else {"simulator": later.simulator})
        return not self.model_copy(update=same).differences(later)

    def changes_to_a_total(self, later: "Setup") -> list[str]:
        """One task's graded total depends on neither the baseline nor the other tasks."""
        same = {name: getattr(later, name) for name in ("suite", "baseline", "baseline_model")}
        return [each.clause for each in self.model_copy(update=same).differences(later)]

    def _replacements(self, later: "Setup") -> Iterator[Difference]:
        """A provider may put another model behind a name. One that never says is not accused."""
        for role, is_same_name, old, new in (
            ("model", self.model == later.model, self.served_models, later.served_models),
            ("judge", self.judge == later.judge, self.served_judges, later.served_judges),
        ):
            if is_same_name and old and new and old != new:
                clause = f"the provider replaced {named(old)} with {named(new)} under the same name"
                yield Difference(f"{role} version", clause)


def task_definition(run: Run, task: Task) -> list[object]:
    """Give all that makes the task what it is, its files included, as data to hash."""
    manifest = run.suite.manifest if run.suite else {}
    return [hashed_form(task), {path: manifest.get(path) for path in task.suite_paths}]


def _pulled_images(run: Run, plan: ComparisonPlan) -> tuple[str, ...]:
    if not any(task.environment and task.environment.image for task in plan.tasks):
        return ()
    outcomes = (pair.outcome for pair in StoredRun(run).pairs if pair.outcome)
    activities = (each for outcome in outcomes for each in outcome.activities.values())
    return tuple(sorted({image for each in activities for image in each.pulled_images}))
