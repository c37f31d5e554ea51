"""An editor adds one task to a suite, from a request whose answer went wrong."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from evals.engine.storage.transactions import engine_transaction, lock_by_name
from evals.engine.storage.versions import store_suite
from evals.formats.credentials import Redactor
from evals.formats.findings import InputError
from evals.formats.suites.suite import Suite
from evals.formats.suites.tasks.appending import Entry
from evals.formats.suites.tasks.by_hand import entry_by_hand, suite_with
from evals.models import SuiteVersion
from evals.numbers import counted
from judges.values import printable
from skilleval_web.accounts.access import needs, posted
from skilleval_web.accounts.models import Role
from skilleval_web.pages.current_versions import SuitesBefore, announce_revision


class TaskForm(forms.Form):
    request = forms.CharField(
        label="The request",
        max_length=50_000,
        widget=forms.Textarea({"rows": 5, "data-guarded": True}),
        help_text="Paste it as it was made, without calling the skill. Credentials are removed.",
    )
    complaint = forms.CharField(
        label="What went wrong",
        max_length=2000,
        widget=forms.Textarea({"rows": 2}),
        help_text="For example: It skipped the failing test. Only the judge sees this.",
    )


@needs(Role.EDITOR)
def add_task(request: HttpRequest, version_id: int) -> HttpResponse:
    version = get_object_or_404(SuiteVersion, pk=version_id)
    form = TaskForm(posted(request))
    if form.is_valid():
        texts = [printable(form.cleaned_data[name]) for name in ("request", "complaint")]
        redactor = Redactor(texts)
        entry = entry_by_hand(*map(redactor, texts))
        try:
            current, before = _add(version, entry)
        except InputError as error:
            form.add_error(None, [f"Nothing was added. {each}" for each in error.errors])
        else:
            outcome = f"Added {entry['id']}, as revision {current.number}."
            if redactor.removed:
                outcome += f" Removed {counted(len(redactor.removed), 'credential')} from it."
            if before:
                announce_revision(request, outcome, current, before)
            else:
                messages.success(request, "The suite has this task already.")
            return redirect("suite", current.pk)
    context = {"version": version, "task_form": form}
    return render(request, "suites/add_task.html", context, status=400 if form.errors else 200)


def _add(version: SuiteVersion, entry: Entry) -> tuple[SuiteVersion, SuitesBefore | None]:
    """It goes into whichever version is current by then, so that nobody's work is displaced."""
    while True:
        current = version.suite.current
        suite = current.read()
        if any(task.id == entry["id"] for task in suite.tasks):
            return current, None
        if saving := _save_after(current, suite_with(suite, entry)):
            return saving


@engine_transaction
def _save_after(version: SuiteVersion, suite: Suite) -> tuple[SuiteVersion, SuitesBefore] | None:
    lock_by_name("versions")
    before = SuitesBefore.of(version.suite)
    if before.in_its_suite != version:
        return None
    return store_suite(version.suite.skill, suite), before
