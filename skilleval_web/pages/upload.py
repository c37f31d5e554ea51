"""Start a run from uploaded files."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from evals.engine.starting import Origin
from evals.formats.findings import InputError
from evals.models import Run
from evals.plans.comparison import read_comparison
from evals.plans.options import DEFAULT_MODEL, MOST_ROUNDS, OptionError, Options
from skilleval_web.submitting import submit
from skilleval_web.uploads import bundle_of


class RunForm(forms.Form):
    skill = forms.FileField(help_text="A SKILL.md, or a zip of the skill's folder.")
    tasks = forms.FileField(
        label="Suite", required=False, help_text="A tasks.yaml. Leave it empty if the zip has one."
    )
    baseline = forms.FileField(
        required=False, help_text="Another version to compare with. Empty means no skill."
    )
    model = forms.CharField(initial=DEFAULT_MODEL, help_text="provider:model")
    judge_model = forms.CharField(
        label="Judge", required=False, help_text="A model, empty for the default, or none."
    )
    runs = forms.IntegerField(label="Rounds", initial=3, min_value=1, max_value=MOST_ROUNDS)

    def start(self, started_by: str) -> tuple[Run, list[str]]:
        given = self.cleaned_data
        bundles = {name: bundle_of([given[name]]) for name in self.files if given.get(name)}
        judge = "judge_provider" if given["judge_model"] == "none" else "judge_model"
        options = Options.read(
            {"model": given["model"], judge: given["judge_model"], "runs": given["runs"]}
        )
        comparison = read_comparison(
            bundles["skill"], suite=bundles.get("tasks"), baseline=bundles.get("baseline")
        )
        run = submit(comparison, options, Origin(started_by=started_by))
        return run, [str(warning) for warning in comparison.warnings]


def new_run(request: HttpRequest) -> HttpResponse:
    form = RunForm(request.POST, request.FILES) if request.method == "POST" else RunForm()
    if form.is_valid():
        try:
            run, warnings = form.start(request.user.get_username())
        except InputError as error:
            form.add_error(None, forms.ValidationError([str(each) for each in error.errors]))
        except OptionError as error:
            form.add_error(error.field if error.field in form.fields else None, str(error))
        else:
            for warning in warnings:
                messages.warning(request, warning)
            return redirect("run", run.id)
    return render(request, "runs/new.html", {"form": form}, status=400 if form.errors else 200)
