"""The pages that start a search for an edit, and the way that lists show one."""

from collections.abc import Iterable

from django import forms
from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, Subquery, When
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from evals import services
from evals.batches.search.plan import CHOICES, TooFewTasksError, search_work
from evals.batches.search.state import KINDS_OF_A_SEARCH, SearchState
from evals.kinds.comparison.planning.request import Comparison
from evals.kinds.trial.plan import ProofPlan
from evals.models import Batch, Run, Skill, SkillVersion
from evals.models.runs import RunQuerySet
from evals.plans.options import OptionError, Options
from evals.plans.results import NO_VERDICT
from evals.plans.work import Work
from judges.choosing import Goal
from skilleval_web.accounts.access import needs
from skilleval_web.accounts.models import Role
from skilleval_web.pages.option_forms import StoredSkillForm, model_field
from skilleval_web.pages.start_form import start_page

SEARCHES_LOOKED_AT = 20
_DRAFT_MORE = "Have a model draft more with the link above, and copy them into this suite."


class SearchForm(StoredSkillForm):
    model = model_field("Model", "It answers the tasks, and writes any edits.")
    max_rounds = forms.IntegerField(label="Most rounds of the held-out test", required=False)

    advanced = (*StoredSkillForm.advanced, "max_rounds")
    start_label = "Look for an edit"

    def __init__(self, request: HttpRequest, skill: Skill, goal: Goal) -> None:
        super().__init__(request, skill)
        self.goal, self.version = goal, skill.current
        for unheeded in Options.model_fields.keys() - CHOICES:
            self.fields.pop(unheeded, None)

    def work(self) -> Work:
        suite = self.suites[self.cleaned_data["suite"]].read()
        comparison = Comparison(self.version.read(), suite)
        try:
            return search_work(self.goal, comparison, self.options, services.server_rules())
        except TooFewTasksError as error:
            raise OptionError(error.field, f"{error.problem} {_DRAFT_MORE}") from error


@needs(Role.EDITOR)
def start(request: HttpRequest, skill_id: int, goal: Goal) -> HttpResponse:
    skill = get_object_or_404(Skill, pk=skill_id)
    form = SearchForm(request, skill, goal)
    title = f"{goal.capitalize()} {form.version}"
    return start_page(request, form, "skills/search.html", skill=skill, title=title)


def searches_of(versions: Iterable[SkillVersion]) -> QuerySet[Batch]:
    own = Run.objects.filter(candidate__in=versions).values("batch")
    return _searches().filter(pk__in=own).order_by("-created_at")[:SEARCHES_LOOKED_AT]


def latest_searches(skill: Skill) -> dict[Goal, Batch]:
    found: dict[Goal, Batch] = {}
    for batch in searches_of(skill.versions.all()):
        found.setdefault(SearchState(batch).search.goal, batch)
    return found


def listed_runs() -> RunQuerySet:
    """A search has many runs, so in a list the least finished, or the last, stands for all."""
    is_done = Q(status=Run.Status.DONE)
    last_first = (
        Case(When(is_done, then=1), default=0),
        F("ended_at").desc(nulls_first=True),
        "pk",
    )
    last = Run.objects.filter(batch=OuterRef("batch")).order_by(*last_first).values("pk")[:1]
    others = Run.objects.filter(batch__in=_searches()).exclude(pk=Subquery(last))
    has_chosen = Exists(Batch.objects.filter(pk=OuterRef("batch"), search__has_chosen=True))
    has_no_result = is_done & (~has_chosen | Q(kind=ProofPlan.kind, exit_code=NO_VERDICT))
    listed = Run.objects.exclude(pk__in=others.values("pk")).with_names()
    return listed.annotate(ends_a_failed_search=Q(has_no_result, kind__in=KINDS_OF_A_SEARCH))


def _searches() -> QuerySet[Batch]:
    return Batch.objects.filter(search__has_key="goal")
