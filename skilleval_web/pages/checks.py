"""Check a judge or a skill's triggers."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from evals import services
from evals.clients.table import CLIENTS
from evals.formats.files.bundle import Bundle
from evals.formats.trigger_set import read_trigger_set, trigger_set_text
from evals.kinds.judge_check.plan import JudgeCheckPlan
from evals.kinds.triggers.plan import triggers_request
from evals.models import Run, Skill
from evals.numbers import counted
from evals.plans.work import Work
from evals.portfolio.entries import team_listings
from skilleval_web import judge_labels
from skilleval_web.accounts.access import needs
from skilleval_web.accounts.models import Role
from skilleval_web.pages.option_forms import (
    OptionsForm,
    RunForm,
    choice_field,
    model_field,
    text_field,
)
from skilleval_web.pages.start_form import start_page
from skilleval_web.uploads import bundle_of

CHECKS_LISTED = 10
_EXAMPLE_QUERY = '[{"query": "Tidy these logs", "should_trigger": true}]'


class JudgeCheckForm(OptionsForm):
    judge_model = model_field("Judge", "Empty for the default.", required=False)
    source = forms.ChoiceField(
        label="Labelled pairs",
        choices=[
            ("bundled", "Bundled, model-labelled"),
            ("reviews", "The team's blind reviews"),
        ],
    )
    file = forms.FileField(label="Or a calibration file", required=False)
    start_label = "Check the judge"

    def work(self) -> Work:
        file = self.cleaned_data["file"]
        reviews = self.cleaned_data["source"] == "reviews"
        work = judge_labels.judge_check(bundle_of([file]) if file else None, reviews, self.options)
        self.preview.read.append(
            f"{counted(len(work.plans[0].tasks), 'pair')}, each put ten times in both orders."
        )
        return work


class TriggersForm(OptionsForm):
    queries = text_field("Trigger set", 14, help_text=f"A list such as {_EXAMPLE_QUERY}")
    model = model_field("Model", "It chooses among this skill and its project's others.")
    runner = choice_field("Real client", "None: imitate one", *CLIENTS)
    fresh = RunForm.base_fields["fresh"]
    start_label = "Check triggers"
    skill: Skill

    def work(self) -> Work:
        typed = Bundle({"trigger set": self.cleaned_data["queries"].encode()})
        queries, warnings = read_trigger_set(typed)
        self.preview.warnings += map(str, warnings)
        skill = self.skill.current.read()
        rivals, rules = team_listings(self.skill.project), services.server_rules()
        return Work.single(triggers_request(skill, queries, rivals, self.options, rules=rules))


def judge_page(request: HttpRequest) -> HttpResponse:
    # A judge check has no skill, and saying so lets the database use its index of candidates.
    earlier = Run.objects.filter(kind=JudgeCheckPlan.kind, candidate=None).order_by("-created_at")
    return start_page(request, JudgeCheckForm(request), "judges.html", runs=earlier[:CHECKS_LISTED])


@needs(Role.EDITOR)
def triggers_page(request: HttpRequest, skill_id: int) -> HttpResponse:
    skill = get_object_or_404(Skill, pk=skill_id)
    known = trigger_set_text(skill.trigger_set) if skill.queries else ""
    form = TriggersForm(request, {"queries": known})
    form.skill = skill
    return start_page(request, form, "start.html", skill=skill, title=f"Does {skill} trigger?")
