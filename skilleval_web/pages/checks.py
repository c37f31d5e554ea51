"""The page that checks a judge."""

from django import forms
from django.http import HttpRequest, HttpResponse

from evals.kinds.judge_check.plan import JudgeCheckPlan
from evals.models import Run
from evals.numbers import counted
from evals.plans.work import Work
from skilleval_web import judge_labels
from skilleval_web.pages.option_forms import (
    OptionsForm,
    model_field,
)
from skilleval_web.pages.start_form import start_page
from skilleval_web.uploads import bundle_of

CHECKS_LISTED = 10


class JudgeCheckForm(OptionsForm):
    judge_model = model_field("Judge", "The one to check.", {"": "The usual one"})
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


def judge_page(request: HttpRequest) -> HttpResponse:
    # A judge check has no skill, and saying so lets the database use its index of candidates.
    earlier = Run.objects.filter(kind=JudgeCheckPlan.kind, candidate=None).order_by("-created_at")
    return start_page(request, JudgeCheckForm(request), "judges.html", runs=earlier[:CHECKS_LISTED])
