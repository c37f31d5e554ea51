"""A suite's files are edited one at a time, and saved together as a new version."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from evals.engine.storage.transactions import engine_transaction, lock_by_name
from evals.engine.storage.versions import store_suite
from evals.formats.editing import diff_of_files, edited_suite, is_unchanged
from evals.formats.files.layout import is_inside
from evals.formats.files.text import as_text
from evals.formats.findings import InputError
from evals.formats.suites.file_source import INLINE_STORE
from evals.formats.suites.suite import Suite
from evals.formats.syntax.document import UNREVIEWED
from evals.models import SuiteVersion
from evals.numbers import counted
from skilleval_web.accounts.access import needs
from skilleval_web.accounts.models import Role
from skilleval_web.pages.current_versions import SuitesBefore, announce_revision
from skilleval_web.pages.navigation import go_to, is_htmx, query_parameter
from skilleval_web.pages.start_form import FormPreview
from skilleval_web.pages.versions import LONGEST_DIFF_LINES


@dataclass
class Editing:
    """The form carries the edits from one request to the next, so nothing is stored early."""

    version: SuiteVersion
    # This version was current when the editor last looked.
    seen: SuiteVersion
    edits: dict[str, str] = field(default_factory=dict)

    @cached_property
    def suite(self) -> Suite:
        return self.version.read()

    @cached_property
    def texts(self) -> dict[str, str]:
        # A file that the suite spells out is edited there, and an edit to its copy would be lost.
        return {
            path: text
            for path, data in self.suite.files.items()
            if not is_inside(path, [INLINE_STORE]) and (text := as_text(data)) is not None
        }

    def caught_up(self) -> "Editing":
        """Carry the edits over to the current version, unless an older one was chosen to edit."""
        current = self.version.suite.current
        moved = Editing(current, current, self.edits)
        if self.version == self.seen and self.edits.keys() <= moved.texts.keys():
            return moved
        return Editing(self.version, current, self.edits)


@needs(Role.EDITOR)
def edit(request: HttpRequest, version_id: int) -> HttpResponse:
    editing, path = _read(request, get_object_or_404(SuiteVersion, pk=version_id))
    preview, diff = FormPreview(), ""
    if request.method == "POST" and "open" not in request.POST:
        try:
            saving = _save(editing, edited_suite(editing.suite, editing.edits))
        except InputError as error:
            preview.errors += map(str, error.errors)
            preview.warnings += map(str, error.warnings)
        else:
            if saving:
                return go_to(request, _onwards(request, editing, *saving))
            before, editing = editing.seen, editing.caught_up()
            preview.errors.append(_refusal(before, editing))
            lines = diff_of_files(before.files(), editing.seen.files())
            diff = "\n".join(islice(lines, LONGEST_DIFF_LINES))
    if (path := request.POST.get("open", path)) not in editing.texts:
        path = editing.suite.main_file
    context = {
        "editing": editing,
        "version": editing.version,
        "paths": sorted(editing.texts),
        "path": path,
        "text": (editing.texts | editing.edits)[path],
        "preview": preview,
        "diff": diff,
    }
    # htmx shows only an answer that succeeded.
    status = 400 if preview.errors and not is_htmx(request) else 200
    return render(request, "suites/edit.html", context, status=status)


def _read(request: HttpRequest, version: SuiteVersion) -> tuple[Editing, str]:
    """Give what has been typed so far, and the path of the file that was open."""
    number = request.POST.get("seen", "")[:9]
    seen = version.suite.versions.filter(number=number).first() if number.isdecimal() else None
    editing = Editing(version, seen or version.suite.current)
    if (opened := query_parameter(request, "file") or editing.suite.main_file) not in editing.texts:
        raise Http404
    for path in editing.texts:
        text = request.POST.get("text" if path == opened else f"edit:{path}")
        if text is not None and not is_unchanged(editing.suite.files[path], text):
            editing.edits[path] = text
    return editing, opened


@engine_transaction
def _save(editing: Editing, edited: Suite) -> tuple[SuiteVersion, SuitesBefore] | None:
    """Store the suite, unless that would displace a version that the editor has not seen."""
    lock_by_name("versions")
    before = SuitesBefore.of(editing.version.suite)
    current = before.in_its_suite
    if current != editing.seen and current.digest != edited.digest:
        return None
    return store_suite(editing.version.suite.skill, edited), before


def _onwards(
    request: HttpRequest, editing: Editing, saved: SuiteVersion, before: SuitesBefore
) -> str:
    """Say what was saved, and give the address to go on to."""
    if saved.unreviewed:
        messages.warning(request, f"It is still marked as a draft. Delete “{UNREVIEWED}” from it.")
        return reverse("edit-suite", args=[saved.pk])
    if "accept" in request.POST:
        outcome = f"Accepted {counted(saved.task_count, 'task')}, as the {saved}."
        announce_revision(request, outcome, saved, before)
        skill = saved.suite.skill
        return reverse("measure", args=[skill.pk, skill.current.number], query={"suite": saved.pk})
    is_same = saved == editing.version == editing.seen
    outcome = "Nothing had changed." if is_same else f"Saved as revision {saved.number}."
    announce_revision(request, outcome, saved, before)
    return reverse("suite", args=[saved.pk])


def _refusal(before: SuiteVersion, editing: Editing) -> str:
    current = editing.seen
    opening = f"Nothing was saved, because revision {current.number} has become current meanwhile."
    if editing.version != current:
        return f"{opening} Its changes are shown below, and saving again drops them."
    if not editing.edits:
        return f"{opening} Read its changes below, then save it if you agree with them."
    theirs = (path for path in editing.edits if before.manifest.get(path) != current.manifest[path])
    if clashes := ", ".join(theirs):
        return (
            f"{opening} It changes {clashes} too, as shown below. Saving again keeps only your "
            "text there, so first copy in the changes that should stay."
        )
    return f"{opening} It changes other files, as shown below. Save again to keep both changes."
