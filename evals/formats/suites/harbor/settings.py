"""Reads a task.toml, and names what in it cannot be honoured."""

import re
import tomllib
from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import Field, StringConstraints, ValidationError

from evals.formats.files.text import read_text
from evals.formats.findings import input_error
from evals.formats.suites.environments import ImageName
from evals.formats.syntax.fields import Entry

MOST_SECONDS = 4 * 3600
MOST_MEMORY_MB = 16_384
_VARIABLE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")

Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]
User = Annotated[str, StringConstraints(pattern=r"^[\w.:-]{1,64}$")] | int
Variables = dict[Annotated[str, StringConstraints(pattern=r"^\w+$")], str]


class _Part(Entry):
    env: Variables = {}
    user: User | None = None
    network_mode: str | None = None

    @property
    def variables(self) -> dict[str, str]:
        """Harbor fills these in from its own environment, and no task gets any of ours."""
        return {name: _VARIABLE.sub(r"\2", value) for name, value in self.env.items()}


class _Agent(_Part):
    timeout_sec: Seconds | None = None


class _Verifier(_Part):
    timeout_sec: Seconds = 600
    environment_mode: str | None = None
    environment: dict[str, Any] | None = None


class _Environment(_Part):
    docker_image: ImageName | None = None
    os: str = "linux"
    memory_mb: int | None = Field(None, ge=64)
    # Early tasks write it as "4G".
    memory: Annotated[str, StringConstraints(pattern=r"^\d{1,6}[MG]$")] = "2G"
    gpus: int = 0
    tpu: dict[str, Any] | None = None
    mcp_servers: list[Any] = []
    healthcheck: dict[str, Any] | None = None
    workdir: Annotated[str, StringConstraints(pattern=r"^/")] | None = None
    skills_dir: Annotated[str, StringConstraints(pattern=r"^/")] | None = None
    allow_internet: bool = True

    @property
    def megabytes(self) -> int:
        written = int(self.memory[:-1]) * (1024 if self.memory.endswith("G") else 1)
        return max(self.memory_mb or written, 64)


class Settings(Entry):
    agent: _Agent = _Agent()
    verifier: _Verifier = _Verifier()
    environment: _Environment = _Environment()
    steps: list[Any] = []

    @property
    def tests_have_network(self) -> bool:
        mode = self.verifier.network_mode or self.environment.network_mode
        return mode == "public" if mode else self.environment.allow_internet

    def needs_beyond_us(self) -> Iterator[str]:
        environment, verifier = self.environment, self.verifier
        needs = {
            "a GPU": environment.gpus,
            "a TPU": environment.tpu,
            "MCP servers": environment.mcp_servers,
            "a service with a health check": environment.healthcheck,
            "several steps": self.steps,
            "a separate environment for its tests": verifier.environment
            or verifier.environment_mode == "separate",
            "a list of allowed hosts": "allowlist"
            in (environment.network_mode, verifier.network_mode),
            f"the system {environment.os}": environment.os.lower() != "linux",
            f"over {MOST_MEMORY_MB // 1024} GB of memory": environment.megabytes > MOST_MEMORY_MB,
        }
        yield from (name for name, is_needed in needs.items() if is_needed)
        values = [*environment.env.values(), *verifier.env.values()]
        wanted = (found for value in values for found in _VARIABLE.finditer(value))
        yield from sorted({f"your variable {each[1]}" for each in wanted if each[2] is None})


def read_settings(data: bytes, file: str) -> Settings:
    try:
        return Settings.model_validate(tomllib.loads(read_text(data, file)))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        line = re.search(r"line (\d+)", str(error))
        problem = f"this is not valid TOML ({error})"
        raise input_error(file, problem, "Correct it", int(line[1]) if line else None) from error
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"][:2]))
        raise input_error(file, f"`{key}` is not valid: {first['msg']}", "Correct it") from error
