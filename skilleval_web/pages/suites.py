"""The pages that show a suite, or have a model draft one."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from evals.engine.storage.versions import set_current
from evals.formats.lint import lint_pair
from evals.formats.suites.tasks.by_hand import takes_a_task
from evals.kinds.generation.draft import MOST_TASKS, DraftSpec
from evals.kinds.generation.plan import draft_request
from evals.models import Skill, SuiteVersion
from evals.plans.work import Work
from evals.portfolio.task_history import blind_tasks
from skilleval_web.accounts.access import needs
from skilleval_web.accounts.models import Role
from skilleval_web.pages.option_forms import OptionsForm, model_field
from skilleval_web.pages.start_form import FormPreview, start_page
from skilleval_web.pages.task_by_hand import TaskForm


def suite_page(request: HttpRequest, version_id: int) -> HttpResponse:
    version = _version(version_id)
    suite = version.read()
    current = version.suite.skill.current
    blind = blind_tasks(version, suite.tasks)
    context = {
        "version": version,
        "skill": version.suite.skill,
        "current": current,
        "versions": version.suite.versions.defer("manifest").order_by("-number"),
        "is_current": version == version.suite.current,
        "tasks": [(task, blind.get(task.id)) for task in suite.tasks],
        "blind": len(blind),
        "task_form": TaskForm() if takes_a_task(suite) else None,
        "preview": FormPreview(
            warnings=list(map(str, [*suite.warnings, *lint_pair(current.read(), suite)]))
        ),
    }
    return render(request, "suites/suite.html", context)


@require_POST
def make_current(request: HttpRequest, version_id: int) -> HttpResponse:
    set_current(version := _version(version_id))
    messages.success(request, f"{version} is the current version.")
    return redirect("suite", version.pk)


class DraftForm(OptionsForm):
    kind = forms.ChoiceField(
        label="Kind",
        choices=[
            ("auto", "Tasks that suit the skill, with files if it makes any"),
            ("chat", "Chat tasks"),
            ("coding", "Coding tasks"),
        ],
    )
    count = forms.IntegerField(
        label="Tasks",
        required=False,
        min_value=1,
        max_value=MOST_TASKS,
        help_text="Empty for 20 tasks, or one coding task.",
    )
    model = model_field("Model", "It reads the skill and writes the tasks.")
    fresh = forms.BooleanField(
        label="Write a new draft even if there is a recent one", required=False
    )
    start_label = "Draft a suite"
    skill: Skill

    def work(self) -> Work:
        kind = self.cleaned_data["kind"]
        name = "draft" if kind == "auto" else f"{kind} draft"
        spec = DraftSpec.of(name, kind, self.cleaned_data["count"])
        return Work.single(draft_request(self.skill.current.read(), spec, self.options))


@needs(Role.EDITOR)
def draft(request: HttpRequest, skill_id: int) -> HttpResponse:
    form = DraftForm(request)
    form.skill = skill = get_object_or_404(Skill, pk=skill_id)
    return start_page(request, form, "start.html", skill=skill, title=f"Draft a suite for {skill}")


def _version(version_id: int) -> SuiteVersion:
    return get_object_or_404(SuiteVersion.objects.select_related("suite__skill"), pk=version_id)
