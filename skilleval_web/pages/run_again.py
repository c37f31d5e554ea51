"""Starts a run or a batch anew, with its settings filled in and its blind spots' fixes applied."""

from typing import Any

from django import forms
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from evals import services
from evals.batches.search.state import SearchState
from evals.documents import load, stable_hash
from evals.formats.skills.skill import Skill as SkillFiles
from evals.kinds.comparison.plan import ComparisonPlan
from evals.kinds.comparison.planning.request import Comparison, comparison_work
from evals.kinds.generation.plan import DraftPlan
from evals.kinds.generation.queries import QueriesPlan
from evals.kinds.judge_check.plan import JudgeCheckPlan
from evals.kinds.triggers.plan import TriggersPlan
from evals.models import Batch, Job, Run, Skill, SkillVersion, SuiteVersion
from evals.models.runs import find_job
from evals.plans.work import SkippedSkill, Work
from skilleval_web.accounts.access import needs
from skilleval_web.accounts.models import Role
from skilleval_web.pages.option_forms import OptionsForm, RunForm, model_field, options_from
from skilleval_web.pages.repeats import Repeat
from skilleval_web.pages.run_settings import settings_of
from skilleval_web.pages.start_form import start_page

# Each of these kinds is started on a page of its skill.
_PAGES = {DraftPlan.kind: "draft", TriggersPlan.kind: "triggers", QueriesPlan.kind: "draft-queries"}


class RunAgainForm(RunForm):
    version = forms.ModelChoiceField(SkillVersion.objects.none(), label="Version", empty_label=None)
    suite = forms.ModelChoiceField(SuiteVersion.objects.none(), label="Suite", empty_label=None)

    field_order = ["version", "suite", "model", "judge_model", "runs", "runner"]
    advanced = tuple(name for name in RunForm.advanced if name != "runner")

    def __init__(self, request: HttpRequest, run: Run) -> None:
        assert run.candidate
        self.run, self.repeat, skill = run, Repeat(run), run.candidate.skill
        subject = {"version": run.candidate.pk, "suite": self.repeat.suite.pk}
        super().__init__(request, subject)
        self.fill_in(self.repeat.settings)
        versions = skill.versions.select_related("skill").order_by("-number")
        if run.baseline and run.baseline != run.candidate:
            versions = versions.exclude(pk=run.baseline.pk)
        fields: dict[str, Any] = self.fields
        fields["version"].queryset = versions
        fields["suite"].queryset = skill.suite_versions().defer("manifest")

    @property
    def changes(self) -> list[str]:
        return _changes_in(self.repeat)

    @property
    def project(self) -> str:
        return self.run.project

    @property
    def choices(self) -> dict[str, Any]:
        """Options that have no field here stay as they were."""
        return self.repeat.settings | super().choices

    def work(self) -> Work:
        self.preview.ask_for(self.repeat.permissions)
        self.preview.warnings += self.repeat.warnings
        suite = self.preview.read_suite(self.cleaned_data["suite"])
        comparison = Comparison(self.cleaned_data["version"].read(), suite, _baseline_of(self.run))
        return comparison_work(comparison, self.options_for_each_model, services.server_rules())


class BatchAgainForm(OptionsForm):
    """Each run keeps its own settings and fixes, but for what is chosen here."""

    model = model_field("Model", "It does the tasks.", {"": "Each run's own"})
    judge_model = model_field("Judge", "It scores the answers blind.", {"": "Each run's own"})
    max_cost = RunForm.base_fields["max_cost"]
    start_label = "Start the batch"

    def __init__(self, request: HttpRequest, batch: Batch) -> None:
        runs = batch.all_runs().filter(kind=ComparisonPlan.kind).with_names()
        self.batch, self.repeats = batch, [Repeat(run) for run in runs.order_by("created_at", "pk")]
        self.first = self.repeats[0].run
        super().__init__(request, {"model": "", "max_cost": self.first.plan.options.max_cost})

    @property
    def changes(self) -> list[str]:
        found = (f"{each.run.skill_name}: {c}" for each in self.repeats for c in _changes_in(each))
        newer = (
            f"{each.run.skill_name}: It takes the current version, v{each.version.number}"
            for each in self.repeats
            if each.version != each.run.candidate
        )
        return list(dict.fromkeys([*newer, *found]))

    @property
    def project(self) -> str:
        return self.first.project

    def work(self) -> Work:
        work = Work()
        for repeat in self.repeats:
            self.preview.ask_for(repeat.permissions)
            self.preview.warnings += repeat.warnings
            self._add(work, repeat.version, repeat.suite, repeat.settings, repeat.run)
        for skipped in (load(SkippedSkill, each) for each in self.batch.skipped):
            skill = Skill.objects.filter(project=self.project, name=skipped.skill).first()
            suite = skill.suite_versions().first() if skill else None
            if skipped.status == "not-measured" and skill and suite:
                self._add(work, skill.current, suite, settings_of(self.first), None)
            else:
                work.skipped.append(skipped)
        if self.batch.all_runs().exclude(kind=ComparisonPlan.kind).exists():
            self.preview.warnings.append("The batch's trigger checks are not run again.")
        # Runs that differed only in their model are one once a model is chosen for all.
        work.requests = list(
            {stable_hash(each.identity()): each for each in work.requests}.values()
        )
        return work

    def _add(
        self,
        work: Work,
        version: SkillVersion,
        suite: SuiteVersion,
        settings: dict[str, Any],
        earlier: Run | None,
    ) -> None:
        chosen = {
            name: value for name, value in self.choices.items() if value or name == "max_cost"
        }
        baseline = _baseline_of(earlier) if earlier else None
        comparison = Comparison(version.read(), suite.read(), baseline, is_one_of_many=True)
        own = comparison_work(comparison, options_from(settings | chosen), services.server_rules())
        work.requests += own.requests
        work.warnings += own.warnings
        work.subjects.append(str(version))


def _baseline_of(run: Run) -> SkillFiles | None:
    return run.baseline.read() if run.baseline else None


def _changes_in(repeat: Repeat) -> list[str]:
    found = [
        f"“{RunForm.base_fields[name].label}” is {'ticked' if value is True else value}"
        for name, value in repeat.fixes.items()
    ]
    is_edited = repeat.suite != repeat.run.suite
    return [*found, f"It takes the edited {repeat.suite}"] if is_edited else found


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
    form = RunAgainForm(request, job) if isinstance(job, Run) else BatchAgainForm(request, job)
    return start_page(request, form, "runs/again.html", job=job, state=job.leading_run())
