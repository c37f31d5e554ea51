"""The fields that become a run's options."""

from collections.abc import Mapping
from typing import Any, get_args

from django import forms
from django.http import HttpRequest

from evals import services
from evals.clients.table import CLIENTS
from evals.formats.skills.skill import Skill as SkillFiles
from evals.kinds.comparison.history import measurements
from evals.kinds.comparison.planning.request import Comparison, comparison_work
from evals.models import Policy, Run, Skill
from evals.plans.options import AUTO, DEFAULT_MODEL, JUDGE_TUNING, Options, for_one_model
from evals.plans.permissions import Permission, Rule
from evals.plans.work import Work
from evals.providers.messages import Effort
from evals.providers.registry import display_name
from evals.runners.table import RUNNERS
from judges.scorers.table import JUDGE_SCORERS
from judges.stopping import Gate
from skilleval_web.pages.model_picker import ModelPicker
from skilleval_web.pages.navigation import query_parameter
from skilleval_web.pages.run_settings import NO_JUDGE, settings_of
from skilleval_web.pages.start_form import StartForm

# A skill's next run starts with these from its last one.
_USUALLY_KEPT = (
    *("scoring", "runner", "max_tokens", "effort", "skill_target", "simulator_model"),
    *JUDGE_TUNING,
)
_EXPLAINED = {
    Gate.BLOCK_HARM: "fail if it is proven worse",
    Gate.PROVE_SAFE: "pass only if proven no worse",
    Gate.PROVE_HELP: "pass only if proven better",
    "pairwise": "pick the better answer",
    "graded": "grade each by a rubric",
    "chat": "replies only",
    "agent": "works on files",
}


def model_field(
    label: str, help_text: str, other_choices: Mapping[str, str] | None = None
) -> forms.CharField:
    """With other choices than a model, it may be left empty."""
    widget = ModelPicker(other_choices or {})
    required = not other_choices
    return forms.CharField(label=label, help_text=help_text, required=required, widget=widget)


def text_field(
    label: str, rows: int, *, required: bool = True, help_text: str = ""
) -> forms.CharField:
    widget = forms.Textarea({"rows": rows, "spellcheck": "false", "class": "code"})
    return forms.CharField(
        label=label, required=required, strip=False, widget=widget, help_text=help_text
    )


def choice_field(label: str, default: str, *values: str) -> forms.ChoiceField:
    labels = (f"{each}: {_EXPLAINED[each]}" if each in _EXPLAINED else each for each in values)
    choices = [("", default), *zip(values, labels, strict=True)]
    return forms.ChoiceField(label=label, required=False, choices=choices)


def options_from(given: dict[str, Any], more_models: str = "") -> list[Options]:
    if given.get("judge_model") == NO_JUDGE:
        given = given | {"judge_model": None, "judge_provider": NO_JUDGE}
    models = f"{given.get('model', '')} {more_models}"
    return Options.for_each_model(given, models.replace(",", " ").split())


class OptionsForm(StartForm):
    """A field that has the name of an option sets that option."""

    def __init__(self, request: HttpRequest, initial: Mapping[str, Any] | None = None) -> None:
        super().__init__(request, initial)
        policy, offered = Policy.current(), services.offered_models()
        for field in self.fields.values():
            if isinstance(picker := field.widget, ModelPicker):
                picker.offered, picker.takes_any = offered, not policy.allowed_models
        wanted = map(display_name, filter(None, [policy.main_model, self._last_model(request)]))
        usable = [each for each in wanted if each in offered or not policy.allowed_models]
        self.initial = {"model": [*usable, *offered, DEFAULT_MODEL][0], **self.initial}
        if like := query_parameter(request, "like"):
            for run in Run.objects.filter(pk=like):
                self.fill_in(settings_of(run))

    def _last_model(self, request: HttpRequest) -> str | None:
        """On a skill's pages, the model that was chosen for one step is kept for the next."""
        skill_id = request.resolver_match and request.resolver_match.kwargs.get("skill_id")
        if not skill_id:
            return None
        runs = Run.objects.filter(candidate__skill=skill_id, exit_code=0).order_by("created_at")
        return runs.values_list("model", flat=True).last()

    def fill_in(self, settings: Mapping[str, Any]) -> None:
        """Whatever differs from the usual is put in plain sight, as it may change the price."""
        self.initial = {**self.initial, **settings}
        usual = Options().model_dump(mode="json")
        unusual = {name for name, value in settings.items() if value and value != usual.get(name)}
        self.advanced = tuple(name for name in self.advanced if name not in unusual)
        rounds: Any = self.fields.get("runs")
        if rounds and (count := str(settings.get("runs", AUTO))) not in dict(rounds.choices):
            rounds.choices = [*rounds.choices, (count, count)]

    @property
    def choices(self) -> dict[str, Any]:
        return {k: v for k, v in self.cleaned_data.items() if k in Options.model_fields}

    @property
    def options_for_each_model(self) -> list[Options]:
        given = self.choices
        if given.get("runner") in CLIENTS:
            # Planning stops at a client that is not allowed, so it is asked for first.
            self.preview.ask_for([Permission(rule=Rule.CLIENTS)])
        return options_from(given, self.cleaned_data.get("more_models", ""))

    @property
    def options(self) -> Options:
        return for_one_model(self.options_for_each_model)


class RunForm(OptionsForm):
    model = model_field("Model", "It does the tasks.")
    judge_model = model_field(
        "Judge",
        "It scores the answers blind.",
        {"": "The usual one", NO_JUDGE: "None: only the tasks' checks count"},
    )
    runs = forms.ChoiceField(
        label="Rounds",
        choices=[(AUTO, "Auto: stop when sure"), *((n, n) for n in ("1", "2", "3", "5", "10"))],
        help_text="How often each task is done.",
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
        "Model for the other side",
        "Does the skill make a cheaper model as good as this one?",
        {"": "The same model"},
    )
    simulator_model = model_field(
        "Simulator", "It plays the tasks' users and services.", {"": "The judge"}
    )
    more_models = forms.CharField(
        label="Also run on these models",
        required=False,
        help_text="Each gets a run of its own. Put commas between them.",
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
        "more_models",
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
        super().__init__(request, (settings_of(usual, _USUALLY_KEPT) if usual else {}) | initial)
        self.skill = skill
        self.suites = {str(each.pk): each for each in skill.suite_versions().defer("manifest")}
        self.fields["suite"].choices = [  # type: ignore[attr-defined]
            (key, f"Revision {each.number} of {each.suite}{' (unreviewed)' * each.unreviewed}")
            for key, each in self.suites.items()
        ]

    @property
    def project(self) -> str:
        return self.skill.project

    def comparing(self, candidate: SkillFiles, baseline: SkillFiles | None) -> Work:
        suite = self.preview.read_suite(self.suites[self.cleaned_data["suite"]])
        comparison = Comparison(candidate, suite, baseline)
        return comparison_work(comparison, self.options_for_each_model, services.server_rules())
