"""Reads skilleval.config.json and skill-bench.json."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from pydantic import Field, SecretStr

from evals.formats.files.text import read_text
from evals.formats.findings import Finding, Findings, input_error
from evals.formats.limits import MAX_DOCUMENT_BYTES
from evals.formats.syntax.document import Document, keys_of
from evals.formats.syntax.fields import Count, Entry, Number, Words
from evals.formats.syntax.json_document import parse_json
from judges.values import Text

MOST_USD_FOR_A_MILLION = 100_000


@dataclass(frozen=True)
class GateConfig:
    fail_below: float | None = None
    fail_if_hurt_pct: float | None = None
    suites: dict[str, str] = field(default_factory=dict)
    # This gives a model's USD for a million tokens in, out, read from the cache and written to it.
    prices: dict[str, tuple[float, ...]] = field(default_factory=dict)
    warnings: tuple[Finding, ...] = ()


@dataclass(frozen=True)
class BenchConfig:
    provider: str | None = None
    model: str | None = None
    api_key: SecretStr | None = None
    base_url: str | None = None
    api_version: str | None = None
    max_execution_time: int | None = None
    allowed_commands: tuple[str, ...] = ()
    toolchain: str = ""
    warnings: tuple[Finding, ...] = ()


_Dollars = Annotated[Number, Field(ge=0, le=MOST_USD_FOR_A_MILLION)]


class _Price(Entry):
    input: _Dollars
    output: _Dollars
    cache_read: _Dollars | None = Field(None, alias="cacheRead")
    cache_write: _Dollars | None = Field(None, alias="cacheWrite")

    def in_order(self) -> tuple[float, ...]:
        cached = (self.cache_read, self.cache_write)
        return self.input, self.output, *(self.input if each is None else each for each in cached)


class _GateFile(Entry):
    fail_below: Number | None = Field(None, alias="failBelow")
    fail_if_hurt_pct: Annotated[Number, Field(ge=0, le=100)] | None = Field(
        None, alias="failIfHurtPct"
    )
    suites: dict[Words, Words] = {}
    prices: dict[Words, _Price] = {}


class _Connection(Entry):
    api_key: Text = ""
    model: Text = ""
    base_url: Text = ""
    endpoint: Text = ""
    api_version: Text = ""


class _BenchFile(Entry):
    provider: Text = ""
    max_execution_time: Annotated[Count, Field(gt=0)] | None = None
    allowed_commands: list[Words] = []
    toolchain: Text = ""
    config: _Connection | None = None


def read_gate_config(path: Path) -> GateConfig:
    document = _parse(path)
    keys = keys_of(_GateFile)
    document.check_keys((), keys, "the file", vital=keys)
    for model in document.keys_at(("prices",)):
        document.check_keys(("prices", model), keys_of(_Price), "a price")
    gates = document.read(_GateFile, (), "the file") or _GateFile.model_validate({})
    warnings = document.findings.settle()
    return GateConfig(
        fail_below=gates.fail_below,
        fail_if_hurt_pct=gates.fail_if_hurt_pct,
        suites=gates.suites,
        prices={model: each.in_order() for model, each in gates.prices.items()},
        warnings=warnings,
    )


def read_bench_config(path: Path) -> BenchConfig:
    document = _parse(path)
    outer, inner = keys_of(_BenchFile), keys_of(_Connection)
    move_in = dict.fromkeys(inner, "Move it under `config`")
    move_out = dict.fromkeys(outer, "Move it out of `config`")
    document.check_keys((), outer, "the file", vital=outer, misplaced=move_in)
    document.check_keys(("config",), inner, "`config`", vital=inner, misplaced=move_out)
    bench = document.read(_BenchFile, (), "the file") or _BenchFile()
    connection = bench.config or _Connection()
    if connection.base_url and connection.endpoint not in ("", connection.base_url):
        document.error(("config", "endpoint"), "`base_url` and `endpoint` differ", "Keep one")
    api_key = connection.api_key.strip()
    return BenchConfig(
        provider=bench.provider.strip().lower() or None,
        model=connection.model.strip() or None,
        api_key=SecretStr(api_key) if api_key else None,
        base_url=(connection.base_url or connection.endpoint).strip() or None,
        api_version=connection.api_version.strip() or None,
        max_execution_time=bench.max_execution_time,
        allowed_commands=tuple(command.strip() for command in bench.allowed_commands),
        toolchain=bench.toolchain.strip(),
        warnings=document.findings.settle(),
    )


def _parse(path: Path) -> Document:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_DOCUMENT_BYTES + 1)
    except FileNotFoundError:
        data = b"{}"
    except OSError as error:
        problem = f"it cannot be read ({error.strerror})"
        raise input_error(str(path), problem, "Check the path and its permissions") from error
    return parse_json(read_text(data, str(path)), str(path), Findings())
