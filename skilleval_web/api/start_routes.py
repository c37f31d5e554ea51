"""The routes that start work."""

from typing import Annotated, Literal

from django.http import HttpRequest
from pydantic import Field, Json

from evals import services
from evals.batches.plan import drafts_work, library_work, listings
from evals.formats.bundle import Bundle
from evals.formats.repository_skills import unpacked_library
from evals.formats.skill import read_skill
from evals.formats.trigger_set import read_trigger_set
from evals.kinds.comparison.request import (
    comparison_work,
    own_queries,
    read_comparison,
)
from evals.kinds.draft.steps import MOST_TASKS, DraftSpec
from evals.kinds.triggers.plan import triggers_request
from evals.models import Skill
from evals.plans.options import OptionError
from evals.plans.work import SkippedSkill, Work
from evals.portfolio.entries import team_listings
from evals.portfolio.remeasure import ASKED_ANEW, on_other_models
from skilleval_web import judge_labels
from skilleval_web.api.base import api
from skilleval_web.api.schemas import Accepted
from skilleval_web.api.submissions import Form, Posted, accept, blamed_on
from skilleval_web.uploads import bundle_of

_SAMPLING = ("runs", "max_cost", "fresh", "concurrency")
_ANSWERING = ("model", "max_tokens", *_SAMPLING)
_SKILL = "A zip or a SKILL.md."
_REPOSITORY = "A zip of one skill or many."
RUN = Form(
    {
        "skill": _SKILL,
        "suite": "A file or a zip. Default: the one in the skill's zip.",
        "baseline": "A skill to compare with. Default: no skill.",
        "chained": "A skill that follows in each arm that has one. May be repeated.",
    },
    required=("skill",),
)
BATCH = Form(
    {"repository": _REPOSITORY, "base": "The same before a change; then only changes are run."},
    {"invalid": "A JSON object: for each skill that could not be sent, why. They fail the batch."},
    required=("repository",),
    accepted=Accepted,
)
TRIGGERS = Form(
    {
        "skill": _SKILL,
        "queries": "A trigger set. Default: the one in the skill's zip.",
        "among": "A zip of the rivals. Default: the team's other skills.",
    },
    required=("skill",),
    options=_ANSWERING,
)
JUDGE_CHECK = Form(
    {"calibration": "Labelled pairs. Default: the bundled set."},
    {"reviews": "If true, the labels are the team's blind reviews."},
    options=("judge_model", "judge_provider", *_SAMPLING),
)
DRAFTS = Form(
    {"repository": _REPOSITORY},
    {"kind": "chat (default) or coding.", "count": "Tasks in each suite."},
    required=("repository",),
    options=_ANSWERING,
    accepted=Accepted,
)
REMEASURE = Form({}, required=("model",), options=ASKED_ANEW, accepted=Accepted)


@api.post("/runs", **RUN.route)
def start_run(request: HttpRequest) -> object:
    return accept(request, RUN, _comparison)


@api.post("/batches", **BATCH.route)
def start_batch(request: HttpRequest) -> object:
    """`model` may be repeated."""
    return accept(request, BATCH, _library)


@api.post("/trigger-checks", **TRIGGERS.route)
def start_trigger_check(request: HttpRequest) -> object:
    return accept(request, TRIGGERS, _triggers)


@api.post("/judge-checks", **JUDGE_CHECK.route)
def start_judge_check(request: HttpRequest) -> object:
    return accept(request, JUDGE_CHECK, _judge_check)


@api.post("/drafts", **DRAFTS.route)
def start_drafts(request: HttpRequest) -> object:
    """A batch that drafts a suite for each skill that has none."""
    return accept(request, DRAFTS, _drafts)


@api.post("/portfolio/remeasure", **REMEASURE.route)
def remeasure(request: HttpRequest) -> object:
    """A batch that measures every skill again on `model`, which may be repeated."""
    return accept(request, REMEASURE, _remeasure)


def _skill(bundle: Bundle) -> Bundle:
    read_skill(bundle)
    return bundle


def _comparison(posted: Posted) -> Work:
    options, skill = posted.options, posted.file("skill", _skill)
    assert skill is not None
    baseline, suite = posted.file("baseline", _skill), posted.file("suite", lambda bundle: bundle)
    with blamed_on("chained"):
        chained = [_skill(bundle_of([file])) for file in posted.request.FILES.getlist("chained")]
    with blamed_on("suite"):
        comparison = read_comparison(skill, suite=suite, baseline=baseline, chained=chained)
    return comparison_work(comparison, [options], services.server_rules())


def _library(posted: Posted) -> Work:
    members, base = (posted.file(name, unpacked_library) for name in ("repository", "base"))
    invalid: dict[str, str] = posted.value("invalid", Json[dict[str, str]], {})
    if not (members or base or invalid):
        raise OptionError("repository", "There is no SKILL.md in it.")
    work = library_work(members or [], posted.options_for_each_model, services.server_rules(), base)
    work.skipped += [
        SkippedSkill(skill=k, status="invalid", reason=why) for k, why in invalid.items()
    ]
    return work


def _triggers(posted: Posted) -> Work:
    skill, among = posted.file("skill", _skill), posted.file("among", unpacked_library)
    assert skill is not None
    queries = posted.file("queries", lambda file: read_trigger_set(file)[0]) or own_queries(skill)
    rivals = team_listings() if among is None else listings(among)
    return Work.single(triggers_request(read_skill(skill), queries, rivals, posted.options))


def _judge_check(posted: Posted) -> Work:
    reviews, file = posted.value("reviews", bool, False), posted.file("calibration", lambda b: b)
    with blamed_on("calibration"):
        return judge_labels.judge_check(file, reviews, posted.options)


def _drafts(posted: Posted) -> Work:
    if not (members := posted.file("repository", unpacked_library)):
        raise OptionError("repository", "There is no SKILL.md in it.")
    kind: Literal["chat", "coding"] = posted.value("kind", Literal["chat", "coding"], "chat")
    count = posted.value("count", Annotated[int, Field(ge=1, le=MOST_TASKS)], None)
    return drafts_work(
        members, lambda skill, _: DraftSpec.of(skill.name, kind, count), posted.options
    )


def _remeasure(posted: Posted) -> Work:
    return on_other_models(
        Skill.objects.all(), posted.options_for_each_model, services.server_rules()
    )
