"""`skilleval init`: write skill-bench.json."""

import json

from evals.providers.registry import PROVIDERS
from evals.runners.limits import Limits
from skilleval_web.cli.authoring.scaffold import write_new
from skilleval_web.cli.config import BENCH_FILE, would_be_committed
from skilleval_web.cli.output.console import CommandError, say


def write_bench_file(flags: list[str]) -> None:
    named = [flag.removeprefix("--") for flag in flags]
    if len(named) != 1 or named[0] not in PROVIDERS:
        raise CommandError(f"Name one provider: {', '.join(f'--{name}' for name in PROVIDERS)}.")
    if BENCH_FILE.exists():
        raise CommandError(f"Nothing was written, to keep {BENCH_FILE}. Edit it, or remove it.")
    provider = PROVIDERS[named[0]]
    config: dict[str, str | None] = {"api_key": None, "model": provider.default_model or None}
    if provider.address_variable and not provider.default_address:
        config["endpoint" if provider.version_variable else "base_url"] = None
    if provider.version_variable:
        config["api_version"] = None
    content = {
        "provider": provider.name,
        "max_execution_time": int(Limits().command_seconds),
        "allowed_commands": [],
        "config": config,
    }
    write_new({BENCH_FILE: json.dumps(content, indent=2) + "\n"})
    BENCH_FILE.chmod(0o600)
    if provider.needs_key and provider.key_variables:
        say(f"Set {provider.usual_key_variable()}, or put the key in the file.")
        if would_be_committed(BENCH_FILE):
            say(f"git would commit {BENCH_FILE}: add it to .gitignore before it holds a key.")
