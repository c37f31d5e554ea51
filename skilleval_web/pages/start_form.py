"""Every page that spends money uses this form, which shows what it read and the likely cost."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from django import forms
from django.forms.renderers import TemplatesSetting
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django_htmx.http import HttpResponseClientRedirect

from evals import services
from evals.documents import stable_hash
from evals.formats.findings import InputError
from evals.formats.suites.suite import Suite
from evals.models import Policy, SuiteVersion
from evals.plans.estimate import Estimate
from evals.plans.options import OptionError
from evals.plans.permissions import Permission
from evals.plans.projects import DEFAULT_PROJECT
from evals.plans.work import Work
from evals.services import Origin, Preview
from skilleval_web.links import path_of
from skilleval_web.pages.navigation import is_htmx

# An estimate follows the length of recent replies, so it drifts while other runs go on.
TOLERATED_RISE = 1.1


@dataclass
class FormPreview:
    read: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    models: str = ""
    estimate: Estimate | None = None
    price_mark: str = ""
    # The work uses this stored suite, which nobody has reviewed.
    draft: SuiteVersion | None = None
    # The button was pressed before this price was on the screen.
    was_too_early: bool = False
    # The work needs these, and the rules do not give them.
    denied: list[Permission] = field(default_factory=list)

    def read_suite(self, version: SuiteVersion) -> Suite:
        self.draft = version if version.unreviewed else None
        return version.read()

    def ask_for(self, permissions: Iterable[Permission]) -> None:
        policy = Policy.current()
        lacking = (each for each in permissions if not policy.gives(each))
        self.denied = list(dict.fromkeys([*self.denied, *lacking]))


class _Renderer(TemplatesSetting):
    field_template_name = "parts/field.html"


class StartForm(forms.Form):
    """The base of the forms that start a run.

    `work` and `save` raise InputError or OptionError, and may add to `preview` first.
    """

    default_renderer = _Renderer
    start_label = "Start run"
    # A form with this label can also be saved without spending.
    save_label = ""
    # The page folds these fields away.
    advanced: tuple[str, ...] = ()

    def __init__(self, request: HttpRequest, initial: Mapping[str, Any] | None = None) -> None:
        data, files = (request.POST, request.FILES) if request.method == "POST" else (None, None)
        super().__init__(data, files, initial=dict(initial or {}), label_suffix="")
        self.preview = FormPreview()

    @property
    def project(self) -> str:
        """New versions are stored in this project. A stored version stays in its own."""
        return DEFAULT_PROJECT

    def work(self) -> Work | None:
        """Give the work to start, or None while there is nothing to start yet."""
        raise NotImplementedError

    def save(self) -> str:
        """Save without spending, and give the address to go on to."""
        raise NotImplementedError

    @property
    def plain_fields(self) -> list[forms.BoundField]:
        return [each for each in self.visible_fields() if each.name not in self.advanced]

    @property
    def advanced_fields(self) -> list[forms.BoundField]:
        return [each for each in self.visible_fields() if each.name in self.advanced]

    @property
    def needless(self) -> list[str]:
        """Name the parts of the form that do not matter for what it holds now."""
        return []


def start_page(
    request: HttpRequest, form: StartForm, template: str, **context: Any
) -> HttpResponse:
    """Show the form or act on it.

    Under htmx only the preview is replaced, so even chosen files outlive an error.
    """
    is_partial = is_htmx(request)
    if form.is_bound and (destination := _act(request, form)):
        return HttpResponseClientRedirect(destination) if is_partial else redirect(destination)
    if is_partial:
        return render(request, "parts/preview.html", {"preview": form.preview, "form": form})
    status = 400 if form.preview.errors else 200
    return render(request, template, {"form": form, **context}, status=status)


def _act(request: HttpRequest, form: StartForm) -> str | None:
    preview = form.preview
    action = request.POST.get("action")
    if not form.is_valid():
        preview.errors += [
            f"{form[name].label}: {problem}"
            for name, found in form.errors.items()
            for problem in found
        ]
        return None
    try:
        if action == "save" and form.save_label:
            return form.save()
        if (work := form.work()) is None:
            if action:
                preview.errors.append("There is nothing to run yet.")
            return None
        found = services.preview(work)
        warnings = [*found.limitations, *preview.warnings, *found.file_warnings]
        preview.warnings = list(dict.fromkeys(warnings))
        preview.ask_for(services.needed_permissions(work, found))
        services.check(work)
        preview.models, preview.estimate = found.models, found.estimate
        preview.price_mark = mark_of(found)
        is_agreed = was_shown(preview.price_mark, request.POST.get("shown_price"))
        preview.was_too_early = action == "start" and not is_agreed
        if action == "start" and is_agreed:
            origin = Origin(started_by=request.user.get_username(), project=form.project)
            return path_of(services.submit(work, origin))
    except InputError as error:
        preview.errors += map(str, error.errors)
        preview.warnings += map(str, error.warnings)
    except OptionError as error:
        label = form[error.field].label if error.field in form.fields else None
        preview.errors.append(f"{label}: {error}" if label else str(error))
    return None


def mark_of(preview: Preview) -> str:
    """A form sends this mark back, so that a quick click agrees only to the price on screen."""
    likely = preview.estimate
    work = stable_hash([preview.models, likely.calls, likely.input_tokens, likely.cost is None])
    return f"{work} {likely.cost or 0}"


def was_shown(mark: str, shown: str | None) -> bool:
    """A script has no screen and sends no mark, so it is taken at its word."""
    if shown is None:
        return True
    (work, _, cost), (shown_work, _, shown_cost) = mark.partition(" "), shown.partition(" ")
    try:
        return work == shown_work and float(cost) <= TOLERATED_RISE * float(shown_cost)
    except ValueError:
        return False
