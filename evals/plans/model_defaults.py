"""This module chooses the models that answer and judge, and the client that a run asks for."""

from collections.abc import Iterator, Mapping, Sequence

from evals.clients.setup import DEFAULT_MAX_TOKENS, ClientSetup
from evals.clients.slots import number_of_slots
from evals.clients.table import CLIENTS
from evals.plans.options import OptionError, Options
from evals.plans.rules import Rules
from evals.providers.errors import FatalError
from evals.providers.registry import PROVIDERS, display_name, provider_of, qualified
from evals.runners.counterparts.simulator import SimulatorSetup
from evals.workspace.spec import Sandbox

DEFAULT_JUDGES = {
    "gemini": "gemini:gemini-3.5-flash",
    "anthropic": "anthropic:claude-haiku-4-5",
    "openai": "openai:gpt-6.1-terra",
}
_JUDGE_PROVIDERS = {"gemini-flash": "gemini", "claude": "anthropic", "openai": "openai"}


def answering_model(options: Options) -> str:
    model = _qualified("model", options.model)
    if (client := CLIENTS.get(options.runner or "")) is None:
        return model
    provider = PROVIDERS[next(iter(client.apis))]
    usual = f"{provider.name}:{provider.default_model}"
    if provider_of(model).name in client.apis:
        return model
    if "model" not in options.model_fields_set:
        return usual
    raise OptionError(
        "runner",
        f"{client.title} works only with models on {' or '.join(client.apis)}, such as "
        f"{display_name(usual)}.",
    )


def client_for(options: Options, sandbox: Sandbox, rules: Rules) -> ClientSetup | None:
    if options.runner not in CLIENTS:
        return None
    if options.effort in (client := CLIENTS[options.runner]).ignored_efforts:
        raise OptionError(
            "effort",
            f"{client.title} ignores the reasoning effort '{options.effort}'. Choose another, or "
            "leave the effort unset.",
        )
    try:
        number_of_slots()
        return ClientSetup.create(options.runner, sandbox, rules.client_versions)
    except FatalError as error:
        raise OptionError("runner", str(error)) from error


def max_tokens_for(options: Options) -> int:
    if options.runner in CLIENTS:
        return options.max_tokens or DEFAULT_MAX_TOKENS
    return options.max_tokens or provider_of(answering_model(options)).default_max_tokens


def judge_max_tokens_for(options: Options, judge: str) -> int:
    return options.judge_max_tokens or provider_of(judge).default_max_tokens


def judging_model(options: Options, allowed: Sequence[str] = ()) -> tuple[str | None, list[str]]:
    """Give the judge, or None for assertions alone, and any notes on it for the report."""
    if options.judge_provider == "none":
        if options.judge_model:
            raise OptionError("judge_model", "The judge provider is none; drop one of the two.")
        return None, []
    provider = _JUDGE_PROVIDERS.get(options.judge_provider or "")
    if options.judge_model:
        return _qualified("judge_model", options.judge_model, provider), []
    if provider:
        return DEFAULT_JUDGES[provider], []
    judge = next(
        (each for each in _default_judges(options) if each in allowed or not allowed), None
    )
    judge = judge or answering_model(options)
    if judge == DEFAULT_JUDGES["gemini"]:
        return judge, []
    return judge, [
        f"With no judge named, the runner's provider judges ({display_name(judge)}). A model may "
        "favour answers in its own style."
    ]


def simulator_for(options: Options, judge: str | None) -> SimulatorSetup:
    model = judge or answering_model(options)
    if options.simulator_model:
        model = _qualified("simulator_model", options.simulator_model)
    return SimulatorSetup(model=model, max_tokens=provider_of(model).default_max_tokens)


def _default_judges(options: Options) -> Iterator[str]:
    if PROVIDERS["gemini"].has_key():
        yield DEFAULT_JUDGES["gemini"]
    runner = answering_model(options)
    yield DEFAULT_JUDGES.get(provider_of(runner).name, runner)


def who_is_asked(options: Options, models: Mapping[str, str]) -> Iterator[str]:
    """Say who answers and who judges, and why if nobody named them. `models` are a plan's."""
    if model := models.get("model"):
        is_default = "model" not in options.model_fields_set
        yield f"{display_name(model)} answers{', as no model was named' * is_default}."
    if baseline := models.get("baseline_model"):
        yield f"{display_name(baseline)} answers for the baseline."
    if judge := models.get("judge_model"):
        yield f"{display_name(judge)} judges{_why_this_judge(options, judge)}."
    if simulator := models.get("simulator_model"):
        yield f"{display_name(simulator)} is the simulator."


def _why_this_judge(options: Options, judge: str) -> str:
    if options.judge_model or options.judge_provider:
        return ""
    if judge != next(_default_judges(options)):
        return ", as no judge was named and this server does not allow the usual one"
    if variable := PROVIDERS["gemini"].key_variable():
        return f", as no judge was named and {variable} is set"
    return ", as no judge was named and there is no Gemini key"


def _qualified(field: str, model: str, provider: str | None = None) -> str:
    try:
        return qualified(model)
    except FatalError as error:
        if provider:
            return f"{provider}:{model}"
        raise OptionError(field, str(error)) from error
