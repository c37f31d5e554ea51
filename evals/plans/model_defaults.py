"""This module chooses the models that answer and judge."""

from evals.plans.options import OptionError, Options
from evals.providers.errors import FatalError
from evals.providers.registry import PROVIDERS, display_name, provider_of, qualified

DEFAULT_JUDGES = {
    "gemini": "gemini:gemini-3.5-flash",
    "anthropic": "anthropic:claude-haiku-4-5",
    "openai": "openai:gpt-6.1-terra",
}
_JUDGE_PROVIDERS = {"gemini-flash": "gemini", "claude": "anthropic", "openai": "openai"}


def answering_model(options: Options) -> str:
    return _qualified("model", options.model)


def max_tokens_for(options: Options) -> int:
    return options.max_tokens or provider_of(answering_model(options)).default_max_tokens


def judging_model(options: Options) -> tuple[str | None, list[str]]:
    """Give the judge, or None for assertions alone, and any notes on it for the report."""
    if options.judge_provider == "none":
        if options.judge_model:
            raise OptionError("judge_model", "The judge provider is none; drop one of the two.")
        return None, []
    provider = _JUDGE_PROVIDERS.get(options.judge_provider or "")
    if options.judge_model:
        return _qualified("judge_model", options.judge_model, provider), []
    if provider or PROVIDERS["gemini"].has_key():
        return DEFAULT_JUDGES[provider or "gemini"], []
    runner = answering_model(options)
    judge = DEFAULT_JUDGES.get(provider_of(runner).name, runner)
    return judge, [
        f"With no Gemini key and no judge named, the runner's provider judges "
        f"({display_name(judge)}). A model may favour answers in its own style."
    ]


def _qualified(field: str, model: str, provider: str | None = None) -> str:
    try:
        return qualified(model)
    except FatalError as error:
        if provider:
            return f"{provider}:{model}"
        raise OptionError(field, str(error)) from error
