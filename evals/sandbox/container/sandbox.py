"""Each command gets a new container, in which only the workspace and scratch folders change."""

import math
import os
from collections.abc import Mapping, Sequence
from functools import cache, partial
from pathlib import Path

from evals.sandbox import limits
from evals.sandbox.container import images, options
from evals.sandbox.container.attached import PRELUDE, WITH_ERRORS, follow
from evals.sandbox.container.engine import (
    PATIENCE_SECONDS,
    Engine,
    despite_races,
    the_engine,
    why_no_engine,
)
from evals.sandbox.container.names import new_name
from evals.sandbox.container.sidecar import sidecar
from evals.sandbox.folders import (
    HOME_PATH,
    SKILLS_PATH,
    WORKSPACE_PATH,
    folders_in,
    hand_over,
    temporary_home,
)
from evals.sandbox.interface import COMMAND_ENVIRONMENT, CommandResult, HostedResult, Hosting
from evals.sandbox.process_monitor import Watch
from evals.sandbox.toolchain import Toolchain

# Our end of its standard input closes when this process dies, however it dies.
_ENDS_WITH_US = """exec 3<&0
(read -r _ <&3; kill -9 -1) >/dev/null 2>&1 &
"$@" <"$0" 3<&-
exit $?
"""
_INPUT_PATH = "/opt/input"
# The engine keeps the limits on processes and memory, so a hosted program needs few looks.
SECONDS_BETWEEN_COUNTS = 1


class Container:
    # A container has what its image has, and none of this machine's programs.
    toolchain = Toolchain()

    def __init__(self, image: str = "") -> None:
        self._image = image

    def why_unavailable(self) -> str:
        return why_no_engine()

    def why_unable_to_host(self) -> str:
        return why_no_engine()

    def run(self, words: Sequence[str], home: Path, seconds: float) -> CommandResult:
        script = ["-c", PRELUDE + WITH_ERRORS + _limited(), os.devnull, *words]
        return self._start(script, home, Watch(seconds), options.NO_NETWORK, [], {}).command

    def host(self, words: Sequence[str], home: Path, hosting: Hosting) -> HostedResult:
        (given := home / "input").write_bytes(hosting.standard_input)
        given.chmod(0o644)
        mounts = list(options.hosted_mounts({**hosting.read_only, _INPUT_PATH: given}))
        script = ["-c", PRELUDE + _limited(), _INPUT_PATH, *words]
        watch = Watch(math.inf, limits.EVENT_BYTES, SECONDS_BETWEEN_COUNTS, hosting.stop)
        environment = {"HOME": HOME_PATH, **hosting.environment}
        with sidecar(hosting) as network:
            return self._start(script, home, watch, network, mounts, environment)

    def _start(
        self,
        script: Sequence[str],
        home: Path,
        watch: Watch,
        network: str,
        mounts: Sequence[str],
        environment: Mapping[str, str],
    ) -> HostedResult:
        engine, name = the_engine(), new_name()
        image = images.image_id(self._image) if self._image else images.usual_image()
        root, skills = folders_in(home)
        arguments = [
            *options.confined(name, network, limits.MEMORY_BYTES, limits.PROCESSES),
            *(f"--user={_user(engine, home)}", "--read-only", options.scratch("/tmp")),
            options.mount(root, WORKSPACE_PATH, is_writable=True),
            *(options.mount(skills, SKILLS_PATH), *mounts, f"--workdir={WORKSPACE_PATH}"),
            *options.variables(COMMAND_ENVIRONMENT | {"HOME": "/tmp", **environment}),
            *("--entrypoint=sh", image, *script),
        ]
        end = partial(engine.remove, name)
        return despite_races(partial(follow, engine, arguments, watch, root, end))


def _limited() -> str:
    """Given a limit as a flag, Podman forgets those of its own settings."""
    file_blocks, memory_kilobytes = limits.FILE_BYTES // 512, limits.MEMORY_BYTES // 1024
    return f"ulimit -c 0; ulimit -f {file_blocks}; ulimit -d {memory_kilobytes}\n{_ENDS_WITH_US}"


@cache
def check_that_it_starts(image_id: str) -> None:
    """Raise ProviderError for an image or an engine that could run no command."""
    with temporary_home() as home:
        Container(image_id).run(["true"], home, PATIENCE_SECONDS)


def _user(engine: Engine, home: Path) -> str:
    """What a command writes must belong to somebody whose files we can read and remove."""
    if engine.is_rootless and os.geteuid():
        return "0:0"
    if os.geteuid():
        return f"{os.geteuid()}:{os.getegid()}"
    user = hand_over(home)
    return f"{user}:{user}"
