"""The pages that show a suite, or have a model draft one."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from evals.formats.lint import lint_pair
from evals.formats.suites.tasks.by_hand import takes_a_task
from evals.formats.syntax.document import NOT_REVIEWED
from evals.kinds.generation.draft import MOST_TASKS, DraftSpec
from evals.kinds.generation.plan import DraftPlan, draft_request
from evals.models import Batch, Run, Skill, SuiteVersion
from evals.plans.work import Work
from evals.portfolio.task_history import blind_tasks
from skilleval_web.accounts.access import needs
from skilleval_web.accounts.models import Role
from skilleval_web.pages.current_versions import SuitesBefore
from skilleval_web.pages.option_forms import OptionsForm, model_field
from skilleval_web.pages.start_form import FormPreview, start_page
from skilleval_web.pages.task_by_hand import TaskForm


def suite_page(request: HttpRequest, version_id: int) -> HttpResponse:
    version = _version(version_id)
    suite = version.read()
    current = version.suite.skill.current
    blind = blind_tasks(version, suite.tasks)
    before = SuitesBefore.of(version.suite)
    is_current = version == before.in_its_suite
    # The page has its own words, and a button, for a draft.
    warnings = [each for each in suite.warnings if each.problem != NOT_REVIEWED]
    context = {
        "version": version,
        "skill": version.suite.skill,
        "current": current,
        "versions": version.suite.versions.defer("manifest").order_by("-number"),
        "is_current": is_current,
        "current_revision": before.in_its_suite,
        "default": before.default,
        # A draft that was current once has been dealt with since.
        "awaits_review": version.unreviewed and (is_current or not version.made_current_at),
        "tasks": [(task, blind.get(task.id)) for task in suite.tasks],
        "blind": len(blind),
        "task_form": TaskForm() if takes_a_task(suite) else None,
        "preview": FormPreview(
            warnings=list(map(str, [*warnings, *lint_pair(current.read(), suite)]))
        ),
    }
    return render(request, "suites/suite.html", context)


class DraftForm(OptionsForm):
    kind = forms.ChoiceField(
        label="Kind of task",
        choices=[
            ("auto", "Whatever suits the skill"),
            ("chat", "Chat tasks"),
            ("coding", "Coding tasks"),
        ],
    )
    count = forms.IntegerField(
        label="Number of tasks",
        required=False,
        min_value=1,
        max_value=MOST_TASKS,
        help_text="Empty for 20 tasks, or one coding task.",
    )
    model = model_field("Model", "It reads the skill and writes the tasks.")
    fresh = forms.BooleanField(
        label="Write a new draft even if there is a recent one", required=False
    )
    advanced: tuple[str, ...] = ("kind", "count", "fresh")
    start_label = "Draft tasks"

    def __init__(self, request: HttpRequest, skill: Skill) -> None:
        super().__init__(request)
        self.skill = skill
        # Otherwise the same request would get the stored reply, and so the same draft.
        if Run.objects.filter(kind=DraftPlan.kind, candidate=skill.current, exit_code=0).exists():
            self.initial["fresh"], self.advanced = True, ("kind", "count")

    def work(self) -> Work:
        kind = self.cleaned_data["kind"]
        name = "draft" if kind == "auto" else f"{kind} draft"
        spec = DraftSpec.of(name, kind, self.cleaned_data["count"])
        return Work.single(draft_request(self.skill.current.read(), spec, self.options))


@needs(Role.EDITOR)
def draft(request: HttpRequest, skill_id: int) -> HttpResponse:
    skill = get_object_or_404(Skill, pk=skill_id)
    return start_page(request, DraftForm(request, skill), "suites/draft.html", skill=skill)


def drafts_in(batch: Batch) -> list[Run]:
    drafts = batch.all_runs().filter(kind=DraftPlan.kind)
    return list(drafts.with_names().order_by("candidate__skill__name"))


def _version(version_id: int) -> SuiteVersion:
    return get_object_or_404(SuiteVersion.objects.select_related("suite__skill"), pk=version_id)
