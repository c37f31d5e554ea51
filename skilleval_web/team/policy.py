"""The administrator's rules."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.validators import RegexValidator, URLValidator
from django.db import transaction
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.urls import reverse
from django.utils.crypto import salted_hmac
from django.views.decorators.cache import never_cache

from evals.engine.storage.pruning import prunable
from evals.engine.storage.transactions import lock_by_name
from evals.models import Policy
from evals.numbers import counted
from evals.providers.prices import may_be_mistyped
from evals.providers.registry import PROVIDERS, display_name, qualified
from evals.runners.allowlist import why_forbidden
from evals.workspace.network.hosts import host_pattern
from skilleval_web.accounts.access import needs, posted
from skilleval_web.accounts.models import Role
from skilleval_web.api.signing import signing_secret
from skilleval_web.pages.navigation import go_to
from skilleval_web.team.rule_fields import DollarField, LinesField
from skilleval_web.team.stale_saves import StaleSaveForm

_PRICE = DollarField(min_value=0, max_value=10_000, decimal_places=6)
_LIMIT = forms.IntegerField(min_value=1, max_value=100_000)
_HOST = RegexValidator(
    r"^([a-z0-9.-]+|\[[0-9a-f:]+\])(:\d{1,5})?\Z", "Write a host or host:port, with no scheme."
)
_SECTIONS = {
    "Spending": ("monthly_budget", "ci_percent"),
    "Models": ("allowed_models", "prices", "provider_limits"),
    "What a run may do": (
        *("allowed_commands", "allowed_hosts"),
        *("allows_hidden_tests", "allows_clients", "allows_images", "allows_builds"),
    ),
    "Storage": ("evidence_days",),
    "Notifications": ("new_webhook", "remove_webhook", "callback_hosts"),
}


def _limit(provider: str, calls: str) -> tuple[str, int]:
    if provider not in PROVIDERS:
        raise forms.ValidationError(f"The providers are {', '.join(PROVIDERS)}.")
    return provider, _LIMIT.clean(calls)


def _price(model: str, *prices: str) -> tuple[str, list[str]]:
    return qualified(model), [str(_PRICE.clean(price)) for price in prices]


def _host(host: str) -> str:
    _HOST(host.lower())
    return host.lower()


def _allowed_host(written: str) -> str:
    try:
        return host_pattern(written)
    except ValueError as error:
        raise forms.ValidationError(str(error)) from error


def _program(name: str) -> str:
    if why := why_forbidden(name):
        raise forms.ValidationError(f"{why}.")
    return name


class PolicyForm(StaleSaveForm):
    monthly_budget = DollarField(
        required=False,
        min_value=0,
        max_digits=12,
        decimal_places=2,
        help_text="In USD, for each calendar month (UTC). Empty means none.",
    )
    ci_percent = forms.IntegerField(
        label="Share kept for CI",
        required=False,
        min_value=0,
        max_value=100,
        help_text="In percent of the budget. Only runs submitted with an API token can spend it.",
    )
    allowed_models = LinesField(
        qualified,
        "claude-sonnet-4-6",
        "One to a line, judges too. Empty allows every hosted model.",
    )
    provider_limits = LinesField(
        _limit, "anthropic 50", "A provider, and the most calls at once over all workers."
    )
    prices = LinesField(
        _price,
        "openai:my-model 1.50 6",
        "A model, then USD for a million tokens in, and out. Those for cache reads and cache "
        "writes may follow.",
        optional=2,
    )
    callback_hosts = LinesField(
        _host, "ci.example.com", "Where the API may report that a run has ended. Empty allows none."
    )
    allowed_commands = LinesField(
        _program, "python3", "The programs that an agent may run. The word shell allows them all."
    )
    allowed_hosts = LinesField(
        _allowed_host,
        "packages.example.com",
        "The hosts that a task's set-up, tests and agent may reach, and that its repository may "
        "come from. * is any public host.",
    )
    allows_hidden_tests = forms.BooleanField(
        label="Run suites' hidden tests and set-ups",
        required=False,
        help_text="Any editor's suite can then run commands of its own, in the sandbox.",
    )
    allows_clients = forms.BooleanField(
        label="Run real clients",
        required=False,
        help_text="Any editor can then run Claude Code or Codex, with a shell, in the sandbox.",
    )
    allows_images = forms.BooleanField(
        label="Pull suites' images",
        required=False,
        help_text="Any editor's suite can then name an image, and have a shell in it.",
    )
    allows_builds = forms.BooleanField(
        label="Build suites' images",
        required=False,
        help_text="Any editor's Dockerfile then runs on a worker, with that worker's network.",
    )
    evidence_days = forms.IntegerField(
        label="Days to keep evidence",
        required=False,
        min_value=1,
        max_value=36_500,
        help_text=(
            "Older runs lose their prompts, answers and transcripts for good, and keep their "
            "verdicts, scores and spend. Empty keeps everything."
        ),
    )
    confirmed_days = forms.IntegerField(required=False, widget=forms.HiddenInput)
    new_webhook = forms.URLField(
        label="Alert webhook",
        required=False,
        assume_scheme="https",
        validators=[URLValidator(["http", "https"])],
        # Only what was just typed is sent back, and only with an error. The stored one never is.
        widget=forms.PasswordInput({"autocomplete": "off"}, render_value=True),
        help_text="A Slack-compatible address. It is not shown again; empty keeps it.",
    )
    remove_webhook = forms.BooleanField(label="Remove the alert webhook", required=False)

    class Meta:
        model = Policy
        fields = (
            "monthly_budget",
            "ci_percent",
            "allowed_models",
            "provider_limits",
            "prices",
            "callback_hosts",
            "allowed_commands",
            "allowed_hosts",
            "allows_hidden_tests",
            "allows_clients",
            "allows_images",
            "allows_builds",
            "evidence_days",
        )

    def __init__(self, data: QueryDict | None, instance: Policy) -> None:
        webhook = salted_hmac("skilleval webhook", instance.alert_webhook, algorithm="sha256")
        super().__init__(data, instance, secrets={"new_webhook": webhook.hexdigest()})
        self.label_suffix = ""
        if not instance.alert_webhook:
            del self.fields["remove_webhook"]

    @property
    def sections(self) -> list[tuple[str, list[forms.BoundField]]]:
        return [
            (heading, [self[name] for name in names if name in self.fields])
            for heading, names in _SECTIONS.items()
        ]

    def clean_ci_percent(self) -> int:
        return self.cleaned_data["ci_percent"] or 0

    def clean(self) -> None:
        super().clean()
        days = self.cleaned_data.get("evidence_days")
        if days in (None, self.initial["evidence_days"], self.cleaned_data.get("confirmed_days")):
            return
        if runs := prunable(days).count():
            shown: Any = self.data
            shown["confirmed_days"] = str(days)
            raise forms.ValidationError(
                f"Nothing was saved yet. Keeping evidence for {counted(days, 'day')} drops that of "
                f"{counted(runs, 'run')} at once, and for good. To confirm that, save again."
            )

    def store(self) -> None:
        kept = "" if self.cleaned_data.get("remove_webhook") else self.instance.alert_webhook
        self.instance.alert_webhook = self.cleaned_data["new_webhook"] or kept
        # Other pages set the policy's other fields.
        own = None if self.instance._state.adding else [*self.Meta.fields, "alert_webhook"]
        self.instance.save(update_fields=own)


@never_cache
@needs(Role.ADMINISTRATOR)
def policy_page(request: HttpRequest) -> HttpResponse:
    with transaction.atomic():
        lock_by_name("rules")
        form = PolicyForm(posted(request), instance=Policy.current())
        if form.is_valid():
            form.store()
            messages.success(request, "Saved. Paused runs stay paused until someone resumes them.")
            return go_to(request, reverse("policy"))
    saved = Policy.current()
    context = {
        "form": form,
        "unknown_models": [
            display_name(each)
            for each in saved.allowed_models
            if may_be_mistyped(each, saved.prices)
        ],
        "signing_secret": signing_secret(),
        "with_keys": [name for name, provider in PROVIDERS.items() if provider.has_key()],
    }
    return render(request, "team/policy.html", context)
