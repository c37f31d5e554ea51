"""Making a skill's version or a suite's revision the current one, and undoing that."""

from dataclasses import dataclass
from typing import Self

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from evals.engine.storage.transactions import engine_transaction, lock_by_name
from evals.engine.storage.versions import set_current
from evals.models import SkillVersion, Suite, SuiteVersion
from skilleval_web.pages.controls import Control, announce, button, link


@dataclass(frozen=True)
class SuitesBefore:
    """A revision that becomes current displaces these two, which an undo must both restore."""

    in_its_suite: SuiteVersion
    # New runs of the skill took this one, of whichever suite.
    default: SuiteVersion

    @classmethod
    def of(cls, suite: Suite) -> Self:
        return cls(suite.current, suite.skill.suite_versions()[0])


class _OvertakenError(Exception):
    """Somebody has made another one current since the button was shown."""


def going_back(label: str, earlier: SkillVersion, current: SkillVersion) -> Control:
    return button(
        label, "make-skill-current", earlier.skill_id, earlier.number, replaces=current.pk
    )


def announce_version(request: HttpRequest, version: SkillVersion, before: SkillVersion) -> None:
    undo = [going_back("Undo", before, version)] if before != version else []
    download = link(
        f"Download v{version.number}", "download-skill", version.skill_id, version.number
    )
    announce(request, f"{version} is the current version.", *undo, download)


def announce_revision(
    request: HttpRequest, outcome: str, version: SuiteVersion, before: SuitesBefore
) -> None:
    controls = [link("Download", "download-suite", version.pk)]
    if before.default != version:
        fields = {"replaces": version.pk, "default": before.default.pk}
        controls.insert(0, button("Undo", "make-suite-current", before.in_its_suite.pk, **fields))
    announce(request, outcome, *controls)


@require_POST
def of_a_skill(request: HttpRequest, skill_id: int, number: int) -> HttpResponse:
    version = get_object_or_404(SkillVersion, skill=skill_id, number=number)
    try:
        announce_version(request, version, _choose_version(version, request.POST.get("replaces")))
    except _OvertakenError as error:
        _refuse(request, error)
    return redirect("skill", skill_id)


@require_POST
def of_a_suite(request: HttpRequest, version_id: int) -> HttpResponse:
    version = get_object_or_404(SuiteVersion, pk=version_id)
    its_skills = {
        str(each.pk): each for each in version.suite.skill.suite_versions().defer("manifest")
    }
    default = its_skills.get(request.POST.get("default", ""), version)
    try:
        before = _choose_revision(version, default, request.POST.get("replaces"))
    except _OvertakenError as error:
        _refuse(request, error)
    else:
        announce_revision(request, f"New runs take the {default}.", default, before)
    return redirect("suite", version.pk)


@engine_transaction
def _choose_version(version: SkillVersion, replaces: str | None) -> SkillVersion:
    """Give the version that was current before."""
    lock_by_name("versions")
    before = version.skill.current
    _check(before, version, replaces)
    set_current(version)
    return before


@engine_transaction
def _choose_revision(
    version: SuiteVersion, default: SuiteVersion, replaces: str | None
) -> SuitesBefore:
    lock_by_name("versions")
    before = SuitesBefore.of(version.suite)
    _check(before.default, default, replaces)
    set_current(version)
    set_current(default)
    return before


def _check(
    current: SkillVersion | SuiteVersion, wanted: SkillVersion | SuiteVersion, replaces: str | None
) -> None:
    if replaces not in (None, str(current.pk)) and current != wanted:
        raise _OvertakenError(str(current))


def _refuse(request: HttpRequest, current: _OvertakenError) -> None:
    messages.error(request, f"Nothing was changed, because {current} has become current meanwhile.")
