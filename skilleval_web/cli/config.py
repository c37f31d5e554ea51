"""What the working folder's config files add to a command's flags."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from evals.clients.table import CLIENTS
from evals.formats.config import BenchConfig, GateConfig, read_bench_config, read_gate_config
from evals.formats.files.layout import CONFIG_FILE
from evals.formats.findings import input_error
from evals.formats.repository.git import GitError, git
from evals.plans.options import OptionError, Options, for_one_model
from evals.plans.rules import Rules
from evals.providers.errors import FatalError
from evals.providers.prices import Prices
from evals.providers.provider import Provider
from evals.providers.registry import PROVIDERS, qualified
from evals.providers.settings import setting
from evals.runners.limits import Limits
from evals.workspace.network.hosts import host_pattern
from evals.workspace.spec import Sandbox, SandboxKind
from evals.workspace.toolchain import toolchain_folder
from skilleval_web.cli.flags import LaunchFlags, SandboxName
from skilleval_web.cli.output import console

BENCH_FILE = Path("skill-bench.json")
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True)
class FolderConfig:
    gates: GateConfig
    bench: BenchConfig
    # This is the model that skill-bench.json names, as `provider:model`.
    model: str | None

    def options_for_each_model(self, *groups: Any, **defaults: object) -> list[Options]:
        given = {k: v for group in groups for k, v in asdict(group).items() if v is not None}
        if "gate" in {name for group in groups for name in asdict(group)}:
            gates = self.gates
            defaults |= {"fail_below": gates.fail_below, "fail_if_hurt_pct": gates.fail_if_hurt_pct}
        # The file's model judges too, since its service may well have no other model.
        if not given.keys() & {"judge_model", "judge_provider"}:
            defaults["judge_model"] = self.model
        models = given.get("model") or [defaults.get("model") or self.model]
        return Options.for_each_model(defaults | given, models)

    def options(self, *groups: Any) -> Options:
        return for_one_model(self.options_for_each_model(*groups))

    def rules(
        self,
        setup: LaunchFlags | None = None,
        *,
        sandboxed: bool,
        also_allowed: Sequence[str] = (),
        hosts: Sequence[str] = (),
        sandbox: SandboxName | None = None,
    ) -> Rules:
        if sandbox and not sandboxed:
            raise OptionError("sandbox", "It contradicts --no-sandbox; drop one of the two.")
        commands = self.bench.allowed_commands
        seconds = self.bench.max_execution_time or Limits().command_seconds
        rules = rules_for_this_machine(setup, sandbox)
        kind = rules.sandbox.kind if sandboxed else SandboxKind.NONE
        own = {
            "allowed_commands": (*commands, *sorted(set(also_allowed) - set(commands))),
            "allowed_hosts": _host_patterns(hosts),
            "limits": Limits(command_seconds=seconds),
            "sandbox": Sandbox(kind=kind, toolchain=_toolchain(self.bench.toolchain)),
        }
        rules = rules.model_copy(update=own)
        for program in also_allowed:
            if why := rules.allowlist.why_refused(program):
                raise OptionError("allow", f"{why}.")
        return rules


def rules_for_this_machine(setup: LaunchFlags | None, sandbox: SandboxName | None) -> Rules:
    if setup and setup.server:
        if sandbox:
            raise OptionError("sandbox", "A server has its own, in SKILLEVAL_SANDBOX.")
        # Its work is planned here only for the warnings, which needs no client and no engine.
        return Rules(client_versions=dict.fromkeys(CLIENTS, "on the server"), looks_up_urls=False)
    return Rules(
        sandbox=Sandbox(kind=SandboxKind(sandbox or SandboxKind.BUBBLEWRAP)),
        finds_its_sandbox=sandbox is None,
        may_use_images=sandbox is not SandboxName.BUBBLEWRAP,
    )


def read_config(setup: LaunchFlags | None = None) -> FolderConfig:
    """Read the working folder's config files.

    A server has keys, models and rules of its own, so skill-bench.json has no say there.
    """
    gates = read_gate_config(Path(CONFIG_FILE))
    bench = BenchConfig() if setup and setup.server else read_bench_config(BENCH_FILE)
    console.warn_of_findings([*gates.warnings, *bench.warnings])
    if bench.provider is None:
        if bench.model or bench.api_key or bench.base_url:
            raise input_error(str(BENCH_FILE), "there is a `config` but no `provider`", "Name one")
        return FolderConfig(gates, bench, None)
    if (provider := PROVIDERS.get(bench.provider)) is None:
        fix = f"Choose from {', '.join(PROVIDERS)}"
        raise input_error(str(BENCH_FILE), f"`{bench.provider}` is not a known provider", fix)
    if not (name := bench.model or provider.default_model):
        raise input_error(
            str(BENCH_FILE), f"{provider.name} has no default model", "Set `config.model`"
        )
    _connect(provider, bench)
    return FolderConfig(gates, bench, f"{provider.name}:{name}")


def folder_prices() -> Prices:
    try:
        return {
            qualified(model): [str(each) for each in price]
            for model, price in read_gate_config(Path(CONFIG_FILE)).prices.items()
        }
    except FatalError as error:
        raise input_error(CONFIG_FILE, "`prices` names no model", str(error).rstrip(".")) from error


def would_be_committed(path: Path) -> bool:
    try:
        return bool(
            git(Path(), "ls-files", "--cached", "--others", "--exclude-standard", str(path))
        )
    except GitError:
        return False


def _host_patterns(hosts: Sequence[str]) -> tuple[str, ...]:
    try:
        return tuple(sorted(set(map(host_pattern, hosts))))
    except ValueError as error:
        raise OptionError("allow_host", str(error)) from error


def _toolchain(written: str) -> str:
    if not written:
        return ""
    try:
        return str(toolchain_folder(written))
    except ValueError as error:
        fix = "Name a folder such as one that `python3 -m venv` has made"
        raise input_error(str(BENCH_FILE), f"the toolchain {written} {error}", fix) from error


def _connect(provider: Provider, bench: BenchConfig) -> None:
    """Set the variables that the adapters read to the file's values, for this process alone."""
    if bench.base_url:
        _check_the_address(provider, bench.base_url, has_its_own_key=bool(bench.api_key))
    if bench.api_key and provider.key_variables:
        os.environ[provider.key_variables[0]] = bench.api_key.get_secret_value()
        if would_be_committed(BENCH_FILE):
            advice = f"Add it to .gitignore, or move the key to {provider.usual_key_variable()}."
            console.warn(f"{BENCH_FILE} holds a key, and git would commit it. {advice}")
    for variable, value in (
        (provider.address_variable, bench.base_url),
        (provider.version_variable, bench.api_version),
    ):
        if variable and value:
            os.environ[variable] = value


def _check_the_address(provider: Provider, address: str, *, has_its_own_key: bool) -> None:
    """Refuse to send the environment's secrets to an address that only the file names.

    The file may have come with somebody else's repository, or their pull request.
    """
    if provider.cloud:
        fix = f"Remove it, and set {provider.cloud.address_variable} instead"
        raise input_error(str(BENCH_FILE), f"{provider.name} takes no address from it", fix)
    if provider.has_key() and not has_its_own_key:
        secret = f"the key in {provider.key_variable()}"
    elif setting(provider.headers_variable):
        secret = f"the headers in {provider.headers_variable}"
    else:
        return
    known = (provider.address(), provider.default_address)
    try:
        hosts = {*_LOOPBACK, *(urlsplit(each).hostname for each in known if each)}
        is_trusted = urlsplit(address).hostname in hosts and not set(address) & set("@\\")
    except ValueError:
        is_trusted = False
    if not is_trusted:
        raise input_error(
            str(BENCH_FILE),
            f"its address would be sent {secret}",
            f"If you trust it, set {provider.address_variable} to that address too",
        )
