"""The pages that edit, draft and check the queries that should and should not load a skill."""

from collections.abc import Iterable, Iterator, Sequence

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse

from evals import services
from evals.clients.table import CLIENTS
from evals.documents import stable_hash
from evals.engine.storage.versions import store_queries
from evals.formats.files.bundle import Bundle
from evals.formats.findings import quoted
from evals.formats.trigger_set import Query, on_one_line, read_trigger_set
from evals.kinds.generation.queries import OF_EACH_SORT, QueriesPlan, queries_request
from evals.kinds.generation.queries_report import QueriesSummary
from evals.kinds.triggers.plan import triggers_request
from evals.models import Run, Skill
from evals.numbers import counted
from evals.plans.options import OptionError
from evals.plans.work import Work
from evals.portfolio.entries import team_listings
from judges.values import storable
from skilleval_web.accounts.access import needs
from skilleval_web.accounts.models import Role
from skilleval_web.pages.controls import announce, link
from skilleval_web.pages.navigation import query_parameter
from skilleval_web.pages.option_forms import (
    OptionsForm,
    RunForm,
    choice_field,
    model_field,
    text_field,
)
from skilleval_web.pages.start_form import start_page

_LISTS = {"should": True, "should_not": False}


def _list_field(label: str, help_text: str) -> forms.CharField:
    widget = forms.Textarea({"rows": OF_EACH_SORT, "data-guarded": True})
    return forms.CharField(label=label, help_text=help_text, required=False, widget=widget)


class TriggersForm(OptionsForm):
    should = _list_field("Should load it", "One query a line, as a user would type it.")
    should_not = _list_field(
        "Should not load it", "Near misses tell the most: a similar subject, but another need."
    )
    model = model_field("Model", "It chooses among this skill and its project's others.")
    runner = choice_field("Real client", "None: imitate one", *CLIENTS)
    fresh = RunForm.base_fields["fresh"]
    overrule = forms.BooleanField(label="Replace newer queries", required=False)
    queries = text_field(
        "Add the queries of a file", 4, required=False, help_text="Paste its JSON or YAML."
    )
    stored_when_opened = forms.CharField(required=False, widget=forms.HiddenInput)

    advanced = ("runner", "fresh", "overrule", "queries")
    start_label = "Save and check"
    save_label = "Save only"

    def __init__(self, request: HttpRequest, skill: Skill, drafted: Sequence[Query]) -> None:
        self.request, self.skill, self.stored = request, skill, skill.trigger_set
        known = {on_one_line(each.text) for each in self.stored}
        shown = [*self.stored, *(each for each in drafted if each.text not in known)]
        lists = {
            name: "\n".join(on_one_line(q.text) for q in shown if q.should_trigger is wanted)
            for name, wanted in _LISTS.items()
        }
        super().__init__(request, lists | {"stored_when_opened": _mark_of(self.stored)})

    def work(self) -> Work | None:
        if not (queries := self._edited()):
            return None
        skill = self.skill.current.read()
        rivals, rules = team_listings(self.skill.project), services.server_rules()
        return Work.single(triggers_request(skill, queries, rivals, self.options, rules=rules))

    def save(self) -> str:
        store_queries(self.skill, queries := self._edited())
        outcome = f"Saved {counted(len(queries), 'trigger query')}."
        announce(self.request, outcome, link("Download", "download-queries", self.skill.pk))
        return reverse("triggers", args=[self.skill.pk])

    def _edited(self) -> list[Query]:
        queries = list(dict.fromkeys([*self._typed(), *self._pasted()]))
        if not queries:
            if self.data.get("action"):
                raise OptionError("should", "Write at least one query, or have some drafted.")
            return []
        wanted = {each.text for each in queries if each.should_trigger}
        if both := [q.text for q in queries if q.text in wanted and not q.should_trigger]:
            raise OptionError("", f"{quoted(both[0])} is in both lists. Take it out of one.")
        seen = self.cleaned_data["stored_when_opened"]
        is_stale = seen and _mark_of(self.stored) not in (seen, _mark_of(queries))
        if is_stale and not self.cleaned_data["overrule"]:
            raise OptionError(
                "",
                "Other queries have been saved since you opened this page. Read them in another "
                f"tab. To go on anyway, tick “{self['overrule'].label}” under More options.",
            )
        return queries

    def _typed(self) -> Iterator[Query]:
        # A stored query of several lines is shown on one, and keeps its own unless it is edited.
        originals = {on_one_line(each.text): each.text for each in self.stored}
        for name, wanted in _LISTS.items():
            for line in map(on_one_line, storable(self.cleaned_data[name]).splitlines()):
                if line:
                    yield Query(text=originals.get(line, line), should_trigger=wanted)

    def _pasted(self) -> Sequence[Query]:
        if not (text := self.cleaned_data["queries"]).strip():
            return ()
        queries, warnings = read_trigger_set(Bundle({"trigger set": text.encode()}))
        self.preview.warnings += map(str, warnings)
        return queries


class DraftQueriesForm(OptionsForm):
    model = model_field("Model", "It reads the skill and writes the queries.")
    fresh = forms.BooleanField(
        label="Write a new draft even if there is a recent one", required=False
    )
    advanced = ("fresh",)
    start_label = "Draft queries"
    skill: Skill

    def work(self) -> Work:
        return Work.single(queries_request(self.skill.current.read(), self.options))


@needs(Role.EDITOR)
def check(request: HttpRequest, skill_id: int) -> HttpResponse:
    skill = get_object_or_404(Skill, pk=skill_id)
    drafts = Run.objects.filter(kind=QueriesPlan.kind, candidate__skill=skill)
    draft = drafts.filter(pk=query_parameter(request, "draft")).first()
    drafted = QueriesSummary.of(draft).queries if draft else ()
    form = TriggersForm(request, skill, drafted)
    return start_page(request, form, "skills/triggers.html", skill=skill, drafted=drafted)


@needs(Role.EDITOR)
def draft(request: HttpRequest, skill_id: int) -> HttpResponse:
    form = DraftQueriesForm(request)
    form.skill = skill = get_object_or_404(Skill, pk=skill_id)
    return start_page(request, form, "skills/draft_queries.html", skill=skill, count=OF_EACH_SORT)


def _mark_of(queries: Iterable[Query]) -> str:
    return stable_hash(sorted((each.text, each.should_trigger) for each in queries))
