"""This module checks the runner and the judge: their keys, their prices and their replies."""

import json
from collections.abc import Iterator, Sequence

from evals.formats.files.layout import CONFIG_FILE
from evals.models import Policy
from evals.plans.model_defaults import who_is_asked
from evals.plans.options import Options
from evals.providers.errors import FatalError
from evals.providers.registry import PROVIDERS, check_ready, display_name, is_local, provider_of
from evals.providers.settings import setting
from skilleval_web.cli.doctor.probes import Probe, probes_for
from skilleval_web.cli.doctor.results import Result, Status
from skilleval_web.cli.output.console import say


def check_models(options: Options, policy: Policy, *, calls: bool) -> Iterator[Result]:
    probes = probes_for(options)
    setups = [_setup(probe, options) for probe in probes]
    yield from setups
    for model in dict.fromkeys(probe.request.model for probe in probes):
        yield _price(model, policy)
    if calls:
        ready = (p for p, s in zip(probes, setups, strict=True) if s.status is Status.OK)
        yield from _called(list(ready))


def _setup(probe: Probe, options: Options) -> Result:
    model = probe.request.model
    (who,) = who_is_asked(options, {probe.option: model})
    try:
        check_ready(model)
    except FatalError as error:
        return Result(Status.PROBLEM, probe.subject, f"{who} {error}{_way_round(probe)}")
    provider = provider_of(model)
    key = f" Its key is in {provider.key_variable()}." if provider.has_key() else ""
    variable = (provider.cloud or provider).address_variable
    address = f" Its address is in {variable}." if setting(variable) else ""
    return Result(Status.OK, probe.subject, who + key + address)


def _way_round(probe: Probe) -> str:
    """Someone with another provider's key needs no new key, only a flag."""
    others = (each for each in PROVIDERS.values() if each is not provider_of(probe.request.model))
    other = next((each for each in others if each.has_key() and each.default_model), None)
    if other is None or probe.option != "model":
        return ""
    model = display_name(f"{other.name}:{other.default_model}")
    return f" Or use the key in {other.key_variable()}, with --model {model}."


def _price(model: str, policy: Policy) -> Result:
    name = display_name(model)
    if policy.has_a_price_for(model):
        return Result(Status.OK, "price", f"The price of {name} is known.")
    return Result(
        Status.NOTE,
        "price",
        f"The price of {name} is unknown, so there is no estimate and no --max-cost. Give the USD "
        f'for a million tokens in {CONFIG_FILE}: "prices": {{{json.dumps(name)}: '
        '{"input": IN, "output": OUT}}',
    )


def _called(probes: Sequence[Probe]) -> Iterator[Result]:
    if hosted := [f"the {each.subject}" for each in probes if not is_local(each.request.model)]:
        say(f"Making one tiny call to {' and one to '.join(hosted)}. --no-calls skips that.")
    for probe in probes:
        if is_local(probe.request.model):
            why = f"{probe.name} was not called, as it may have to be downloaded."
            yield Result(Status.NOTE, probe.subject, why)
        else:
            yield probe.call()
