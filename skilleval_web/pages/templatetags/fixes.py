"""Gives each blind spot the button that carries out its fix."""

from django import template

from evals.models import Job, Run
from evals.plans.blind_spots import Blindness, BlindSpot
from skilleval_web.pages.controls import Control, link
from skilleval_web.pages.run_again import address_to_run_again

register = template.Library()
register.filter(address_to_run_again)

_FIXED_IN_THE_SUITE = {
    Blindness.ACTIONS_UNSEEN,
    Blindness.CALL_UNMATCHED,
    Blindness.CHECK_NOT_MADE,
    Blindness.ENDLESS,
    Blindness.HISTORY_MISSING,
    Blindness.JUDGE_CANNOT_TELL,
    Blindness.SERVICE_MISSING,
    Blindness.SKILL_LEAKED,
    Blindness.SUSPECT_TASK,
    Blindness.TESTS_NEVER_PASSED,
    Blindness.UNREADABLE_OUTPUT,
    Blindness.UNSCORED_TASK,
    Blindness.USER_MISSING,
}
_FIXED_BY_A_TASK = {Blindness.FILE_NOT_READ, Blindness.PART_NOT_USED, Blindness.SCRIPT_NOT_RUN}
_FIXED_BY_AN_UPLOAD = {
    Blindness.LIBRARY_MISSING,
    Blindness.PART_NOT_INSTALLED,
    Blindness.SCRIPT_FAILED,
}


@register.filter
def fix_control(spot: BlindSpot, job: Job) -> Control | None:
    if spot.remedy and address_to_run_again(job):
        return link("Run again with this fix", "run-again", job.id)
    if spot.kind is Blindness.NO_SUITE:
        return link("Draft tasks in the portfolio", "home", show="measure-more")
    if not (isinstance(job, Run) and job.candidate):
        return None
    if spot.kind is Blindness.DESCRIPTION_UNTESTED:
        return link("Check triggers", "triggers", job.candidate.skill_id)
    if spot.kind in _FIXED_IN_THE_SUITE and job.suite_id:
        return link("Edit the suite", "edit-suite", job.suite_id)
    if spot.kind in _FIXED_BY_A_TASK and job.suite_id:
        return link("Add a task", "add-task", job.suite_id)
    if spot.kind in _FIXED_BY_AN_UPLOAD:
        return link("Upload a new version", "upload", project=job.project)
    return None
