"""A repeat is an earlier comparison as it would be run today, with its blind spots' fixes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from evals.clients.table import CLIENTS
from evals.kinds.comparison.plan import ComparisonPlan
from evals.kinds.stored_reports import run_report
from evals.models import Run, SkillVersion, SuiteVersion
from evals.plans.blind_spots import Remedy, named
from evals.plans.model_defaults import answering_model
from evals.plans.options import Options
from evals.plans.permissions import Permission
from evals.providers.registry import display_name, provider_of
from judges.pairs import Side
from skilleval_web.pages.run_settings import settings_of


@dataclass(frozen=True)
class Repeat:
    run: Run

    @cached_property
    def _remedies(self) -> list[Remedy]:
        return [spot.remedy for spot in run_report(self.run).blind_spots if spot.remedy]

    @cached_property
    def fixes(self) -> dict[str, Any]:
        """Give the settings that differ from the earlier run's."""
        fixes = {name: value for each in self._remedies for name, value in each.choices.items()}
        client = CLIENTS.get(str(fixes.get("runner")))
        if client and provider_of(self.run.model).name not in client.apis:
            its_usual = answering_model(Options.read({"runner": fixes["runner"]}))
            fixes["model"] = display_name(its_usual)
        before = settings_of(self.run)
        return {name: value for name, value in fixes.items() if value != before.get(name)}

    @property
    def settings(self) -> dict[str, Any]:
        return settings_of(self.run) | self.fixes

    @property
    def permissions(self) -> list[Permission]:
        return [each for remedy in self._remedies for each in remedy.permissions]

    @cached_property
    def version(self) -> SkillVersion:
        """A batch's form has no list of versions, so it takes one that was chosen since."""
        assert self.run.candidate
        current = self.run.candidate.skill.current
        is_newer = current.made_current_at and current.made_current_at > self.run.created_at
        return current if is_newer and current != self.run.baseline else self.run.candidate

    @cached_property
    def suite(self) -> SuiteVersion:
        """A fix is often an edit of the suite, so a revision that was chosen since is taken."""
        assert self.run.suite
        since = self.run.suite.suite.versions.filter(made_current_at__gt=self.run.created_at)
        return since.order_by("made_current_at").last() or self.run.suite

    @property
    def warnings(self) -> list[str]:
        chained = self.run.plan_as(ComparisonPlan).arms[Side.CANDIDATE].skill_names[1:]
        left_out = f"The earlier run also had {named(chained)}, which this one goes without."
        return [left_out] if chained else []
