"""Starts a run or a batch anew, with its settings filled in and its blind spots' fixes applied."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from evals import services
from evals.batches.search.state import SearchState
from evals.kinds.comparison.plan import ComparisonPlan
from evals.kinds.comparison.planning.request import Comparison, comparison_work
from evals.kinds.generation.plan import DraftPlan
from evals.kinds.generation.queries import QueriesPlan
from evals.kinds.judge_check.plan import JudgeCheckPlan
from evals.kinds.stored_reports import run_report
from evals.kinds.triggers.plan import TriggersPlan
from evals.models import Batch, Job, Run, SkillVersion, SuiteVersion
from evals.models.runs import find_job
from evals.models.skills import CURRENT_FIRST
from evals.plans.blind_spots import Remedy, named
from evals.plans.options import Options
from evals.plans.work import Work
from judges.pairs import Side
from skilleval_web.accounts.access import needs
from skilleval_web.accounts.models import Role
from skilleval_web.pages.option_forms import RunForm
from skilleval_web.pages.run_settings import settings_of
from skilleval_web.pages.start_form import start_page

# Each of these kinds is started on a page of its skill.
_PAGES = {DraftPlan.kind: "draft", TriggersPlan.kind: "triggers", QueriesPlan.kind: "draft-queries"}


class AgainForm(RunForm):
    version = forms.ModelChoiceField(SkillVersion.objects.none(), label="Version", empty_label=None)
    suite = forms.ModelChoiceField(SuiteVersion.objects.none(), label="Suite", empty_label=None)

    field_order = ["version", "suite", "model", "judge_model", "runs", "runner"]

    def __init__(self, request: HttpRequest, earlier: Sequence[Run]) -> None:
        self.earlier, first = earlier, earlier[0]
        self.before = settings_of(first)
        self.remedies = [each for run in earlier for each in _remedies_of(run)]
        fixes = {name: value for each in self.remedies for name, value in each.choices.items()}
        self.fixes = {name: fix for name, fix in fixes.items() if fix != self.before.get(name)}
        models = dict.fromkeys(settings_of(run, ())["model"] for run in earlier)
        others = {"more_models": ", ".join(list(models)[1:])}
        super().__init__(request, self.before | others | self.fixes)

        # Whatever differs from the usual is in plain sight, as it may change the price.
        usual = Options().model_dump(mode="json")
        unusual = (
            name for name, value in self.initial.items() if value and value != usual.get(name)
        )
        self.advanced = tuple(set(self.advanced) - {"runner", *unusual})
        rounds: Any = self.fields["runs"]
        if (count := str(self.initial.get("runs", 1))) not in dict(rounds.choices):
            rounds.choices = [*rounds.choices, (count, count)]
        self._offer_versions()

    def _offer_versions(self) -> None:
        if len(subjects := self._subjects) > 1:
            del self.fields["version"], self.fields["suite"]
            return
        candidate, _, suite = subjects[0]
        fields: dict[str, Any] = self.fields
        fields["version"].queryset = candidate.skill.versions.select_related("skill").order_by(
            "-number"
        )
        fields["suite"].queryset = candidate.skill.suite_versions().defer("manifest")
        self.initial = {**self.initial, "version": candidate.pk, "suite": suite.pk}

    @property
    def _subjects(self) -> list[tuple[SkillVersion, SkillVersion | None, SuiteVersion]]:
        """A fix is often an edit of the suite, so each takes its suite as that now stands."""
        found = {(run.candidate, run.baseline, run.suite): None for run in self.earlier}
        return [
            (candidate, baseline, _as_it_stands(suite))
            for candidate, baseline, suite in found
            if candidate and suite
        ]

    @property
    def changes(self) -> list[str]:
        """Say how the form differs from the earlier run when it is opened."""
        found = [
            f"“{self[name].label}” is {'ticked' if value is True else value}"
            for name, value in self.fixes.items()
        ]
        suites = dict.fromkeys(run.suite for run in self.earlier if run.suite)
        edited = (now for each in suites if (now := _as_it_stands(each)) != each)
        return [*found, *(f"It takes the edited {each}" for each in edited)]

    @property
    def project(self) -> str:
        return self.earlier[0].project

    @property
    def choices(self) -> dict[str, Any]:
        """Options that have no field here stay as they were."""
        return self.before | super().choices

    def work(self) -> Work:
        self.preview.ask_for(each for remedy in self.remedies for each in remedy.permissions)
        plan = self.earlier[0].plan_as(ComparisonPlan)
        if chained := plan.arms[Side.CANDIDATE].skill_names[1:]:
            self.preview.warnings.append(
                f"The earlier run also had {named(chained)}, which is not stored with it. This one "
                "goes without."
            )
        options, rules = self.options_for_each_model, services.server_rules()
        work = Work(is_batch=len(self._subjects) * len(options) > 1)
        for candidate, baseline, suite in self._subjects:
            comparison = Comparison(
                self.cleaned_data.get("version", candidate).read(),
                self.cleaned_data.get("suite", suite).read(),
                baseline.read() if baseline else None,
                is_one_of_many=len(self._subjects) > 1,
            )
            own = comparison_work(comparison, options, rules)
            work.requests += own.requests
            work.warnings += own.warnings
        return work


def _as_it_stands(suite: SuiteVersion) -> SuiteVersion:
    """One that was never current came from a branch, and no edit here has replaced it."""
    return suite.suite.versions.order_by(*CURRENT_FIRST)[0] if suite.made_current_at else suite


def _remedies_of(run: Run) -> list[Remedy]:
    return [spot.remedy for spot in run_report(run).blind_spots if spot.remedy]


def address_to_run_again(job: Job) -> str:
    """Give "" for work that takes more than is stored here, such as a repository's commits."""
    batch = job if isinstance(job, Batch) else job.batch
    if batch and batch.search:
        first = batch.all_runs().order_by("created_at").first()
        if not (first and first.candidate):
            return ""
        page = reverse(SearchState(batch).search.goal.value, args=[first.candidate.skill_id])
        return f"{page}?like={first.id}"
    if job.all_runs().filter(kind=ComparisonPlan.kind).exists():
        return reverse("run-again", args=[job.id])
    if isinstance(job, Run) and job.kind == JudgeCheckPlan.kind:
        return f"{reverse('judges')}?like={job.id}"
    if isinstance(job, Run) and job.candidate and job.kind in _PAGES:
        return f"{reverse(_PAGES[job.kind], args=[job.candidate.skill_id])}?like={job.id}"
    return ""


@needs(Role.EDITOR)
def again_page(request: HttpRequest, work_id: str) -> HttpResponse:
    if (job := find_job(work_id)) is None or not (address := address_to_run_again(job)):
        raise Http404
    if address != request.path:
        return redirect(address)
    runs = job.all_runs().filter(kind=ComparisonPlan.kind).with_names().order_by("created_at", "pk")
    form = AgainForm(request, list(runs))
    return start_page(request, form, "runs/again.html", job=job, state=job.leading_run())
