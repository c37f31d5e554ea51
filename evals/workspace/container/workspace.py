"""Each command gets a new container, in which only the workspace and scratch folders change."""

import os
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from functools import partial

from evals.workspace import limits
from evals.workspace.container import images, options
from evals.workspace.container.attached import WITH_ERRORS, follow
from evals.workspace.container.engine import Engine, despite_races, the_engine, why_no_engine
from evals.workspace.container.names import new_name
from evals.workspace.container.sidecar import sidecar
from evals.workspace.folders import HOME_PATH, SKILLS_PATH, WORKSPACE_PATH
from evals.workspace.host_folder import HostFolder
from evals.workspace.interface import Hosting
from evals.workspace.processes import (
    COMMAND_ENVIRONMENT,
    CommandResult,
    Supervision,
    launched,
    shell_limits,
)
from evals.workspace.toolchain import Toolchain

_INPUT_PATH = "/opt/input"
# Our end of its standard input closes when this process dies, however it dies.
_ENDS_WITH_US = """exec 3<&0
(read -r _ <&3; kill -9 -1) >/dev/null 2>&1 &
"$@" <{input} 3<&-
exit $?
"""


class Container(HostFolder):
    @classmethod
    def why_unavailable(cls, toolchain: Toolchain) -> str:
        return why_no_engine()

    def _run(self, words: Sequence[str], supervision: Supervision) -> CommandResult:
        command = launched(words, WITH_ERRORS + _script(os.devnull))
        outlet = self.outlet
        with sidecar(outlet) if outlet else nullcontext(options.NO_NETWORK) as network:
            return self._start_container(command, supervision, network, [], {})

    def _host(self, words: Sequence[str], hosting: Hosting) -> CommandResult:
        (given := self.home / "input").write_bytes(hosting.standard_input)
        given.chmod(0o644)
        mounts = list(options.hosted_mounts(HOME_PATH, {**hosting.read_only, _INPUT_PATH: given}))
        command = launched(words, _script(_INPUT_PATH))
        supervision = Supervision.of_a_hosted_program(hosting.stop, hosting.on_output)
        environment = {"HOME": HOME_PATH, **hosting.environment}
        with sidecar(hosting.outlet) as network:
            return self._start_container(command, supervision, network, mounts, environment)

    def _start_container(
        self,
        command: Sequence[str],
        supervision: Supervision,
        network: str,
        mounts: Sequence[str],
        environment: Mapping[str, str],
    ) -> CommandResult:
        engine, name, image = the_engine(), new_name(), self.spec.sandbox.image
        arguments = [
            *options.confined(name, network, limits.MEMORY_BYTES, limits.PROCESSES),
            *(f"--user={self._user(engine)}", *options.UNCHANGING, options.scratch("/tmp")),
            options.mount(self.root, WORKSPACE_PATH, is_writable=True),
            *(options.mount(self.skills, SKILLS_PATH), *mounts, f"--workdir={WORKSPACE_PATH}"),
            *(options.mount(m.path, m.inside, is_writable=m.is_writable) for m in self.mounts),
            *options.variables(COMMAND_ENVIRONMENT | {"HOME": "/tmp", **self.variables}),
            *options.variables(environment),
            *("--entrypoint=sh", images.image_id(image) if image else images.default_image()),
            *command,
        ]
        end = partial(engine.remove, name)
        return despite_races(partial(follow, engine, arguments, supervision, self.root, end))

    def _user(self, engine: Engine) -> str:
        """What a command writes must belong to somebody whose files we can read and remove."""
        if not os.geteuid():
            return f"{self.hand_over()}:{self.hand_over()}"
        return "0:0" if engine.is_rootless else f"{os.geteuid()}:{os.getegid()}"


def _script(standard_input: str) -> str:
    """The shell sets the limits: given one as a flag, Podman forgets those of its own settings."""
    return shell_limits() + _ENDS_WITH_US.format(input=standard_input)
