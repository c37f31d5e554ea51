"""The pages that show, run, edit and compare a skill's versions."""

from itertools import islice

from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from evals.engine.versions import store_skill
from evals.formats.editing import diff_of_files, edited_skill
from evals.formats.skill import Skill as SkillFiles
from evals.formats.text import as_text
from evals.kinds.comparison.history import comparisons
from evals.models import Run, SkillVersion
from evals.plans.work import Work
from skilleval_web.accounts.access import needs
from skilleval_web.accounts.models import Role
from skilleval_web.pages.navigation import is_htmx, query_parameter
from skilleval_web.pages.option_forms import StoredSkillForm, text_field
from skilleval_web.pages.snapshots import snapshot_of
from skilleval_web.pages.start_form import start_page

LONGEST_DIFF_LINES = 3000


class VersionsForm(StoredSkillForm):
    def __init__(
        self,
        request: HttpRequest,
        candidate: SkillVersion,
        baseline: SkillVersion | None,
        **initial: str,
    ) -> None:
        super().__init__(request, candidate.skill, **initial)
        self.candidate, self.baseline = candidate, baseline

    def work(self) -> Work:
        baseline = self.baseline.read() if self.baseline else None
        return self.comparing(self.candidate.read(), baseline)


class EditForm(StoredSkillForm):
    text = text_field("SKILL.md", 24)
    start_label = "Save and compare with the previous version"
    save_label = "Save only"

    def __init__(self, request: HttpRequest, version: SkillVersion) -> None:
        self.before = version.read()
        super().__init__(request, version.skill, text=as_text(self.before.files["SKILL.md"]))
        self.fields["suite"].required = request.POST.get("action") != "save"

    @property
    def edited(self) -> SkillFiles:
        return edited_skill(self.before, self.cleaned_data["text"])

    def work(self) -> Work | None:
        if (edited := self.edited).digest == self.before.digest:
            self.preview.read.append("Nothing has changed yet.")
            return None
        return self.comparing(edited, self.before)

    def save(self) -> str:
        return reverse("skill", args=[store_skill(self.edited).skill_id])


def version_page(request: HttpRequest, skill_id: int, number: int) -> HttpResponse:
    version = _version(skill_id, number)
    files = version.files()
    path = query_parameter(request, "file") or "SKILL.md"
    if path not in files:
        raise Http404
    context = {
        "version": version,
        "paths": sorted(files),
        "path": path,
        "text": as_text(files[path]),
    }
    return render(request, "skills/version.html", context)


@needs(Role.EDITOR)
def measure(request: HttpRequest, skill_id: int, number: int) -> HttpResponse:
    version = _version(skill_id, number)
    chosen = {"suite": suite} if (suite := query_parameter(request, "suite")) else {}
    form = VersionsForm(request, version, None, **chosen)
    return start_page(
        request,
        form,
        "start.html",
        skill=version.skill,
        title=f"Measure {version} against no skill",
    )


@needs(Role.EDITOR)
def edit(request: HttpRequest, skill_id: int, number: int) -> HttpResponse:
    version = _version(skill_id, number)
    return start_page(
        request,
        EditForm(request, version),
        "start.html",
        skill=version.skill,
        title=f"Edit {version}",
    )


def compare(request: HttpRequest, skill_id: int) -> HttpResponse:
    numbers = list(
        SkillVersion.objects.filter(skill=skill_id)
        .values_list("number", flat=True)
        .order_by("-number")
    )
    if not numbers:
        raise Http404
    by_name = {str(number): number for number in numbers}
    old = _version(skill_id, by_name.get(query_parameter(request, "a"), numbers[:2][-1]))
    new = _version(skill_id, by_name.get(query_parameter(request, "b"), numbers[0]))
    form = VersionsForm(request, new, old)
    context: dict[str, object] = {}
    if not is_htmx(request):
        either_way = Q(baseline=old, candidate=new) | Q(baseline=new, candidate=old)
        runs = comparisons().filter(either_way).exclude(status=Run.Status.CANCELLED)
        if run := runs.with_names().order_by("created_at").last():
            context = {"run": run, "report": snapshot_of(run, run.status).report}
        lines = diff_of_files(old.files(), new.files())
        context["diff"] = "\n".join(islice(lines, LONGEST_DIFF_LINES))
        context["is_cut"] = next(lines, None) is not None
    return start_page(
        request, form, "skills/compare.html", old=old, new=new, numbers=numbers, **context
    )


def _version(skill_id: int, number: int) -> SkillVersion:
    return get_object_or_404(
        SkillVersion.objects.select_related("skill"), skill=skill_id, number=number
    )
