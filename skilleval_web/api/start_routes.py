"""The routes that start work. Each reads its uploads into work, which `accept` then starts."""

from collections.abc import Callable
from typing import Any, TypeVar

from django.http import HttpRequest
from ninja import Form, UploadedFile
from ninja.params.functions import File
from ninja.responses import codes_4xx

from evals import services
from evals.batches.plan import CHANGES_BRANCH, drafts_work, library_work, listings
from evals.batches.search.plan import search_work
from evals.batches.unseen_changes import note_unseen
from evals.formats.files.bundle import Bundle
from evals.formats.repository.skills import unpacked_library
from evals.formats.skills.skill import as_a_whole, read_skill
from evals.formats.suites.harbor.own_skills import read_candidate
from evals.formats.trigger_set import read_trigger_set
from evals.kinds.comparison.planning.request import comparison_work, own_queries, read_comparison
from evals.kinds.generation.draft import DraftSpec
from evals.kinds.triggers.plan import triggers_request
from evals.plans.options import OptionError
from evals.plans.projects import project_named
from evals.plans.work import SkippedSkill, Work
from evals.portfolio.entries import skills_in, team_listings
from evals.portfolio.remeasure import on_other_models
from skilleval_web import judge_labels
from skilleval_web.api import forms
from skilleval_web.api.base import api
from skilleval_web.api.schemas import Accepted, AcceptedRun, Errors, Estimated
from skilleval_web.api.submissions import KEY_HEADER, accept, blamed_on, only_known_fields
from skilleval_web.uploads import bundle_of

Reading = TypeVar("Reading")
Files = list[UploadedFile]

_SKILL = File(..., description="A zip, a SKILL.md, a CLAUDE.md or an AGENTS.md.")
_SUITE = File([], description="A file or a zip. Default: the skill's own.")
_REPOSITORY = File(..., description="A zip of one skill or many.")
# django-ninja reads a multipart form without files too, but would not say so.
_REMEASURE_BODY = {
    "content": {"multipart/form-data": {"schema": forms.RemeasureFields.model_json_schema()}}
}


def _starts(accepted: type[Accepted], **more_openapi: object) -> dict[str, Any]:
    header = {"in": "header", "name": KEY_HEADER, "schema": {"type": "string"}}
    return {
        "response": {202: accepted, 200: Estimated, codes_4xx: Errors},
        "openapi_extra": {"parameters": [header], **more_openapi},
    }


@api.post("/runs", **_starts(AcceptedRun))
@only_known_fields
def start_run(
    request: HttpRequest,
    fields: Form[forms.RunFields],
    skill: Files = _SKILL,
    suite: Files = _SUITE,
    baseline: Files = File([], description="A skill to compare with. Default: no skill."),
    chained: Files = File([], description="Skills that follow in each arm that has one."),
) -> object:
    read = (lambda each: _as_skill(as_a_whole(each))) if fields.whole else _as_skill
    candidate = _read("skill", skill, read)
    other = _read("baseline", baseline, read) if baseline else None
    chain = [_read("chained", [file], _as_skill) for file in chained]
    with blamed_on("suite"):
        tasks = bundle_of(suite) if suite else None
        comparison = read_comparison(candidate, suite=tasks, baseline=other, chained=chain)
    work = comparison_work(comparison, [fields.options], services.server_rules())
    return accept(request, fields, work)


@api.post("/batches", **_starts(Accepted))
@only_known_fields
def start_batch(
    request: HttpRequest,
    fields: Form[forms.BatchFields],
    repository: Files = _REPOSITORY,
    base: Files = File([], description="The same before a change, to run only changes."),
) -> object:
    """`model` may be repeated."""
    skills = _read("repository", repository, unpacked_library)
    before = _read("base", base, unpacked_library) if base else None
    if not (skills or before or fields.invalid or fields.unseen):
        raise OptionError("repository", "There is no SKILL.md in it.")
    work = library_work(skills, fields.options_for_each_model, services.server_rules(), before)
    for name, why in fields.invalid.items():
        work.skipped.append(SkippedSkill(skill=name, status="invalid", reason=why))
    note_unseen(work, fields.unseen)
    if base:
        fields.branch = fields.branch or CHANGES_BRANCH
    return accept(request, fields, work)


@api.post("/searches", **_starts(Accepted))
@only_known_fields
def start_search(
    request: HttpRequest,
    fields: Form[forms.SearchFields],
    skill: Files = _SKILL,
    suite: Files = _SUITE,
) -> object:
    """Start a batch that looks for an edit of the skill. Its report holds any `proposal`."""
    bundle = _read("skill", skill, _as_skill)
    with blamed_on("suite"):
        comparison = read_comparison(bundle, suite=bundle_of(suite) if suite else None)
    work = search_work(fields.goal, comparison, fields.options, services.server_rules())
    return accept(request, fields, work)


@api.post("/trigger-checks", **_starts(AcceptedRun))
@only_known_fields
def start_trigger_check(
    request: HttpRequest,
    fields: Form[forms.TriggerFields],
    skill: Files = _SKILL,
    queries: Files = File([], description="A trigger set. Default: the skill's own."),
    among: Files = File([], description="A zip of the rivals. Default: the project's skills."),
) -> object:
    bundle = _read("skill", skill, _as_skill)
    if queries:
        trigger_set, _ = _read("queries", queries, read_trigger_set)
    else:
        trigger_set = own_queries(bundle)
    if among:
        rivals = listings(_read("among", among, unpacked_library))
    else:
        rivals = team_listings(project_named(fields.project))
    rules = services.server_rules()
    asked = triggers_request(read_skill(bundle), trigger_set, rivals, fields.options, rules=rules)
    return accept(request, fields, Work.single(asked))


@api.post("/judge-checks", **_starts(AcceptedRun))
@only_known_fields
def start_judge_check(
    request: HttpRequest,
    fields: Form[forms.JudgeCheckFields],
    calibration: Files = File([], description="Labelled pairs. Default: the bundled set."),
) -> object:
    with blamed_on("calibration"):
        file = bundle_of(calibration) if calibration else None
        work = judge_labels.judge_check(file, fields.reviews, fields.options)
    return accept(request, fields, work)


@api.post("/drafts", **_starts(Accepted))
@only_known_fields
def start_drafts(
    request: HttpRequest,
    fields: Form[forms.DraftFields],
    repository: Files = _REPOSITORY,
) -> object:
    """Start a batch that drafts a suite for each skill that has none."""
    if not (skills := _read("repository", repository, unpacked_library)):
        raise OptionError("repository", "There is no SKILL.md in it.")
    work = drafts_work(
        skills, lambda skill, _: DraftSpec.of(skill.name, fields.kind, fields.count), fields.options
    )
    return accept(request, fields, work)


@api.post("/portfolio/remeasure", **_starts(Accepted, requestBody=_REMEASURE_BODY))
@only_known_fields
def remeasure(request: HttpRequest, fields: Form[forms.RemeasureFields]) -> object:
    """Start a batch that measures every skill again on `model`, which may be repeated."""
    options = fields.options_for_each_model
    skills = skills_in(fields.project and project_named(fields.project))
    work = on_other_models(skills, options, services.server_rules())
    return accept(request, fields, work)


def _read(field: str, files: Files, read: Callable[[Bundle], Reading]) -> Reading:
    with blamed_on(field):
        return read(bundle_of(files))


def _as_skill(bundle: Bundle) -> Bundle:
    """Read the upload now, so that a fault in it is blamed on its own field."""
    read_candidate(bundle)
    return bundle
