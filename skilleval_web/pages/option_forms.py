"""The fields that become a run's options."""

from contextlib import suppress
from typing import Any, get_args

from django import forms
from django.http import HttpRequest

from evals import services
from evals.documents import UnreadableDocumentError
from evals.formats.skills.skill import Skill as SkillFiles
from evals.kinds.comparison.history import measurements
from evals.kinds.comparison.planning.request import Comparison, comparison_work
from evals.models import Policy, Run, Skill
from evals.plans.options import AUTO, DEFAULT_MODEL, JUDGE_TUNING, Options, for_one_model
from evals.plans.work import Work
from evals.providers.messages import Effort
from evals.providers.registry import display_name
from evals.runners.table import RUNNERS
from judges.scorers.table import JUDGE_SCORERS
from judges.stopping import Gate
from skilleval_web.pages.start_form import StartForm

NO_JUDGE = "none"


def model_field(label: str, help_text: str, *, required: bool = True) -> forms.CharField:
    attributes = {"list": "models", "autocomplete": "off", "spellcheck": "false"}
    widget = forms.TextInput(attributes)
    return forms.CharField(label=label, help_text=help_text, required=required, widget=widget)


def text_field(
    label: str, rows: int, *, required: bool = True, help_text: str = ""
) -> forms.CharField:
    widget = forms.Textarea({"rows": rows, "spellcheck": "false", "class": "code"})
    return forms.CharField(
        label=label, required=required, strip=False, widget=widget, help_text=help_text
    )


def choice_field(label: str, default: str, *values: str) -> forms.ChoiceField:
    choices = [("", default), *((value, value) for value in values)]
    return forms.ChoiceField(label=label, required=False, choices=choices)


class OptionsForm(StartForm):
    """A field that has the name of an option sets that option."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        usual = display_name(Policy.current().main_model)
        offered = next(iter(services.offered_models()), DEFAULT_MODEL)
        self.initial.setdefault("model", usual or offered)

    @property
    def options_for_each_model(self) -> list[Options]:
        given = {k: v for k, v in self.cleaned_data.items() if k in Options.model_fields}
        if given.get("judge_model") == NO_JUDGE:
            given |= {"judge_model": None, "judge_provider": NO_JUDGE}
        return Options.for_each_model(given, given.get("model", "").replace(",", " ").split())

    @property
    def options(self) -> Options:
        return for_one_model(self.options_for_each_model)


class RunForm(OptionsForm):
    model = model_field("Model", "Several, with commas, make a grid.")
    judge_model = model_field(
        "Judge", "Empty for the default; none for assertions.", required=False
    )
    runs = forms.ChoiceField(
        label="Rounds",
        choices=[(AUTO, "Auto: stop when sure"), *((n, n) for n in ("1", "2", "3", "5", "10"))],
    )
    max_cost = forms.CharField(
        label="Cost limit in USD", required=False, widget=forms.TextInput({"inputmode": "decimal"})
    )
    gate = choice_field("Gate", "None", *Gate)
    strict = forms.BooleanField(label="Also fail on a blind spot or a broken task", required=False)
    scoring = choice_field("Scoring", "As suits the suite", *JUDGE_SCORERS)
    runner = choice_field("Runner", "As suits the task", *RUNNERS)
    max_tokens = forms.IntegerField(label="Longest answer in tokens", required=False)
    effort = choice_field("Reasoning effort", "The model's own", *get_args(Effort))
    judge_max_tokens = forms.IntegerField(label="Longest judgement in tokens", required=False)
    judge_effort = choice_field("Judge's reasoning effort", "The judge's own", *get_args(Effort))
    baseline_model = model_field(
        "Baseline's model", "To see if Model, with the skill, matches this one.", required=False
    )
    simulator_model = model_field(
        "Simulator", "Plays the tasks' users and services. Empty for the judge.", required=False
    )
    skill_target = forms.CharField(label="Also run the skillTarget", required=False)
    task = forms.CharField(
        label="Only these tasks", required=False, help_text="Ids or globs, with commas between."
    )
    tag = forms.CharField(
        label="Only these tags", required=False, help_text="A partial run sets no status."
    )
    fresh = forms.BooleanField(label="Sample anew, reusing no stored answer", required=False)

    advanced: tuple[str, ...] = (
        "task",
        "tag",
        "max_cost",
        "gate",
        "strict",
        "scoring",
        "runner",
        "max_tokens",
        "effort",
        *JUDGE_TUNING,
        "baseline_model",
        "simulator_model",
        "skill_target",
        "fresh",
    )


class StoredSkillForm(RunForm):
    """The form starts with the choices of the run that speaks for the skill."""

    suite = forms.ChoiceField(
        label="Suite", error_messages={"required": "Add one to the skill first."}
    )
    field_order = ["text", "version", "suite"]

    def __init__(self, request: HttpRequest, skill: Skill, **initial: Any) -> None:
        # A run that reached no verdict may have had a mistyped model.
        measured = measurements().filter(candidate__skill=skill).order_by("created_at")
        usual = skill.status.run or measured.last()
        super().__init__(request, (_as_before(usual) if usual else {}) | initial)
        self.skill = skill
        self.suites = {str(each.pk): each for each in skill.suite_versions().defer("manifest")}
        self.fields["suite"].choices = [  # type: ignore[attr-defined]
            (key, f"{each}{' (unreviewed)' * each.unreviewed}") for key, each in self.suites.items()
        ]

    @property
    def project(self) -> str:
        return self.skill.project

    def comparing(self, candidate: SkillFiles, baseline: SkillFiles | None) -> Work:
        suite = self.suites[self.cleaned_data["suite"]].read()
        comparison = Comparison(candidate, suite, baseline)
        return comparison_work(comparison, self.options_for_each_model, services.server_rules())


def _as_before(run: Run) -> dict[str, Any]:
    kept = {}
    with suppress(UnreadableDocumentError):
        names = {"scoring", "runner", "max_tokens", "effort", "skill_target", "simulator_model"}
        kept = run.plan.options.model_dump(include={*names, *JUDGE_TUNING})
    return kept | {
        "model": display_name(run.model),
        "judge_model": display_name(run.judge) if run.judge else NO_JUDGE,
    }
