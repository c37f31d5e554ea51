"""A task's settings, by Harbor's schema and that of SkillsBench's newer form.

A key that has no field here is named as not honoured. One of the type `Any` has no bearing.
"""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, StringConstraints

from evals.formats.suites.environments import ImageName
from evals.formats.syntax.fields import Entry, Words

MOST_SECONDS = 4 * 3600
MOST_MEMORY_MB = 16_384
_VARIABLE = re.compile(r"\$\{([^}:]+)(?::-(.*))?\}")
_MEGABYTES = {"G": 1024, "M": 1, "K": 1 / 1024}


def _in_megabytes(size: Any) -> int:
    found = re.fullmatch(r"(\d{1,9}(?:\.\d*)?) *([GMK])", str(size).strip().upper())
    if not found:
        raise ValueError('Write a size such as "4G"')
    return int(float(found[1]) * _MEGABYTES[found[2]])


Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Size = Annotated[int, BeforeValidator(_in_megabytes)]
User = Annotated[str, StringConstraints(pattern=r"^[\w.:-]{1,64}$")] | int
Folder = Annotated[str, StringConstraints(pattern=r"^/")]
Host = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, min_length=1)]


class _Variables(Entry):
    env: dict[Annotated[str, StringConstraints(pattern=r"^[^=\x00]+$")], str] = {}

    @property
    def variables(self) -> dict[str, str]:
        """Harbor fills these in from its own environment, and no task gets any of ours."""
        found = {name: _VARIABLE.fullmatch(value) for name, value in self.env.items()}
        filled = {name: each[2] if each else self.env[name] for name, each in found.items()}
        return {name: value for name, value in filled.items() if value is not None}

    @property
    def users_variables(self) -> set[str]:
        found = map(_VARIABLE.fullmatch, self.env.values())
        return {each[1] for each in found if each and each[2] is None}


class Network(Entry):
    network_mode: Literal["public", "no-network", "allowlist", "denylist"] | None = None
    allowed_hosts: list[Host] = []

    @property
    def is_open(self) -> bool:
        return self.network_mode != "no-network"

    @property
    def only_hosts(self) -> tuple[str, ...] | None:
        written = (each.removesuffix(".") or each for each in self.allowed_hosts)
        hosts = tuple(f"[{each}]" if ":" in each else each for each in written)
        return hosts if self.network_mode == "allowlist" else None


class _Agent(Network):
    timeout_sec: Amount = 0
    user: User = ""


class _Verifier(Network, _Variables):
    timeout_sec: Annotated[Amount, Field(gt=0)] = 600
    user: User = ""
    environment_mode: str = "shared"
    environment: dict[str, object] | None = None
    type: str = "test-script"
    service: str = "main"
    # Every plugin that is installed is loaded here.
    pytest_plugins: Any = None


class _Health(Entry):
    command: Words
    interval_sec: Amount = 5
    timeout_sec: Amount = 30
    start_period_sec: Amount = 0
    retries: Annotated[int, Field(ge=0, le=10**6)] = 3
    start_interval_sec: Any = None

    @property
    def seconds(self) -> float:
        """This is the longest that Harbor would wait."""
        tries = max(self.retries, 1) * (self.interval_sec + self.timeout_sec)
        return min(self.start_period_sec + tries, MOST_SECONDS)


class _Environment(Network, _Variables):
    docker_image: ImageName | None = None
    os: str = "linux"
    cpus: Amount = 0
    memory_mb: Annotated[int, Field(ge=0)] = 0
    storage_mb: Annotated[int, Field(ge=0, le=10**9)] = 0
    # Early tasks write these three in place of the two above and `network_mode`.
    memory: Size = 0
    storage: Size = 0
    allow_internet: bool = True
    gpus: int = 0
    tpu: dict[str, object] | None = None
    mcp_servers: list[Any] = []
    setup_commands: list[Any] = []
    healthcheck: _Health | None = None
    workdir: Folder = ""
    skills_dir: Folder = "/skills"
    build_timeout_sec: Any = None
    gpu_types: Any = None
    bugswarm_image_tag: Any = None

    @property
    def megabytes(self) -> int:
        return max(self.memory_mb or self.memory or MOST_MEMORY_MB, 64)


class Settings(Entry):
    agent: _Agent = _Agent()
    verifier: _Verifier = _Verifier()
    environment: _Environment = _Environment()
    solution: _Variables = _Variables()
    steps: list[Any] = []
    scenes: list[Any] = []
    user: dict[str, object] | None = None
    version: Any = None
    schema_version: Any = None
    name: Any = None
    task: Any = None
    source: Any = None
    metadata: Any = None
    artifacts: Any = None
    multi_step_reward_strategy: Any = None

    def network_of(self, phase: Network) -> Network:
        environment = self.environment
        usual = Network(network_mode="public" if environment.allow_internet else "no-network")
        return next(each for each in (phase, environment, usual) if each.network_mode)

    def needs_beyond_us(self) -> Iterator[str]:
        environment, verifier = self.environment, self.verifier
        networks = [self.network_of(phase) for phase in (self.agent, verifier)]
        needs = {
            "a GPU": environment.gpus,
            "a TPU": environment.tpu,
            "MCP servers": environment.mcp_servers,
            "set-up commands": environment.setup_commands,
            "several steps": self.steps or self.scenes,
            "a simulated user": self.user,
            "a separate environment for its tests": verifier.environment is not None
            or (verifier.environment_mode, verifier.service) != ("shared", "main"),
            "a model to judge it": verifier.type != "test-script",
            "a list of blocked hosts": any(each.network_mode == "denylist" for each in networks),
            "a range of addresses": any("/" in "".join(each.allowed_hosts) for each in networks),
            f"the system {environment.os}": environment.os.lower() != "linux",
            f"over {MOST_MEMORY_MB // 1024} GB of memory": environment.megabytes > MOST_MEMORY_MB,
        }
        yield from (name for name, is_needed in needs.items() if is_needed)
        wanted = environment.users_variables | verifier.users_variables
        yield from (f"your variable {name}" for name in sorted(wanted))
