"""The pages that show, run, edit and compare a skill's versions."""

from itertools import islice

from django import forms
from django.contrib import messages
from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from evals.engine.storage.versions import store_skill
from evals.formats.editing import diff_of_files, edited_skill
from evals.formats.files.text import as_text
from evals.formats.skills.kinds import KIND_FILE, Kind
from evals.formats.skills.skill import Skill as SkillFiles
from evals.kinds.comparison.history import comparisons, distinct, measurements
from evals.models import Run, SkillVersion
from evals.plans.options import OptionError
from evals.plans.work import Work
from judges.verdicts import Verdict
from skilleval_web.accounts.access import needs
from skilleval_web.accounts.models import Role
from skilleval_web.pages.current_versions import announce_version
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
    current_when_opened = forms.IntegerField(required=False, widget=forms.HiddenInput)
    overrule = forms.BooleanField(label="Replace a newer version", required=False)

    advanced = (*StoredSkillForm.advanced, "overrule")
    start_label = "Save and compare with the previous version"
    save_label = "Save only"

    def __init__(self, request: HttpRequest, version: SkillVersion) -> None:
        self.before = version.read()
        text, current = as_text(self.before.files[self.before.main]), version.skill.current
        super().__init__(request, version.skill, text=text, current_when_opened=current.number)
        self.request, self.current = request, current
        self.fields["text"].widget.attrs["data-guarded"] = True
        self.fields["text"].label = self.before.main
        if version != current:
            self.fields["text"].help_text = (
                f"This is an earlier version. What you save becomes current in the place of "
                f"v{current.number}, and has none of that one's changes."
            )
        self.fields["suite"].required = request.POST.get("action") != "save"

    @property
    def edited(self) -> SkillFiles:
        edited = edited_skill(self.before, self.cleaned_data["text"])
        was_seen = self.cleaned_data["current_when_opened"] in (None, self.current.number)
        if not (was_seen or self.cleaned_data["overrule"] or edited.digest == self.current.digest):
            raise OptionError(
                "text",
                f"v{self.current.number} has become current since you opened this page. Read it "
                f"in another tab. To go on anyway, tick “{self['overrule'].label}” under More "
                "options.",
            )
        return edited

    def work(self) -> Work | None:
        if (edited := self.edited).digest == self.before.digest:
            self.preview.read.append("Nothing has changed yet.")
            return None
        if same := self.skill.versions.filter(digest=edited.digest).first():
            self.preview.read.append(f"This is the text of v{same.number}, which becomes current.")
        return self.comparing(edited, self.before)

    def save(self) -> str:
        announce_version(self.request, store_skill(self.edited, self.project), self.current)
        return reverse("skill", args=[self.skill.pk])


def version_page(request: HttpRequest, skill_id: int, number: int) -> HttpResponse:
    version = _version(skill_id, number)
    files = version.files()
    files.pop(KIND_FILE, None)
    main = version.identity.main
    path = query_parameter(request, "file") or (main if main in files else min(files))
    if path not in files:
        raise Http404
    context = {
        "version": version,
        "current": version.skill.current,
        "paths": sorted(files),
        "path": path,
        "text": as_text(files[path]),
    }
    return render(request, "skills/version.html", context)


@needs(Role.EDITOR)
def measure(request: HttpRequest, skill_id: int, number: int) -> HttpResponse:
    version = _version(skill_id, number)
    if not version.skill.suites.exists():
        messages.info(request, f"{version.skill} needs tasks before it can be measured.")
        return redirect("draft", skill_id)
    asked = {name: query_parameter(request, name) for name in ("suite", "model", "fresh")}
    chosen = {name: value for name, value in asked.items() if value}
    form = VersionsForm(request, version, None, **chosen)
    return start_page(
        request,
        form,
        "start.html",
        skill=version.skill,
        title=f"Measure {version} against {version.absence}",
    )


@needs(Role.EDITOR)
def edit(request: HttpRequest, skill_id: int, number: int) -> HttpResponse:
    version = _version(skill_id, number)
    if version.identity.kind is Kind.PLUGIN:
        messages.info(request, "A plugin has no one text to edit. Upload its new version.")
        return redirect(reverse("upload", query={"project": version.skill.project}))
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
        latest = runs.with_names().order_by("created_at").last()
        # A later run that came to nothing must not hide a verdict.
        if run := distinct(measurements().filter(either_way), either_way).first() or latest:
            context = {"run": run, "report": snapshot_of(run, run.status).report}
            if latest and latest != run and latest.verdict in ("", Verdict.INCOMPLETE):
                context["later_run"] = latest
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
