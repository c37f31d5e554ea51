"""A client is found on this machine's PATH, and asked for its version in the sandbox."""

import re
import shutil
import socket
import sys
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from evals.clients.interface import CLIENT_PATH, GATEWAY_PORT, Client
from evals.clients.table import CLIENTS
from evals.providers.errors import FatalError, ProviderError
from evals.workspace.bubblewrap.workspace import Bubblewrap
from evals.workspace.container.images import default_image
from evals.workspace.interface import Hosting, Outlet
from evals.workspace.opening import open_workspace, why_unable_to_host
from evals.workspace.spec import Sandbox, SandboxKind, WorkspaceSpec
from evals.workspace.toolchain import Toolchain

LINUX_BUILDS = "~/.skilleval-clients"
SECONDS_TO_START = 60
_VERSION = re.compile(r"\d+\.\d+\.\d+[\w.+-]{0,40}")
_asking = threading.Lock()


class Installation(NamedTuple):
    # The sandbox shows this file or folder at CLIENT_PATH.
    source: Path
    # This is the program's path in the sandbox.
    program: str
    version: str = ""
    # This says why it cannot be run.
    problem: str = ""


def install_command(client: Client, version: str = "") -> str:
    package = f"{client.npm_package}{version and '@'}{version}"
    if sys.platform == "linux":
        return f"npm install --global {package}"
    # A container needs the Linux build, in a folder that the engine's virtual machine can see.
    return f"npm install --prefix {LINUX_BUILDS} --os=linux --libc=glibc --ignore-scripts {package}"


def installation_of(client: Client, kind: SandboxKind) -> Installation:
    """Raise FatalError, with the fix, unless the client starts in the sandbox."""
    if why := why_unable_to_host(Sandbox(kind=kind)):
        raise FatalError(f"{client.title} runs only in the sandbox. {why}")
    if (program := _native_program(client)) is None:
        raise FatalError(
            f"{client.title} is not installed: no Linux build of `{client.command}` was found. "
            f"Install it with: {install_command(client)}"
        )
    with _asking:
        found = _asked(client, program, program.stat().st_mtime_ns, kind)
    if found.problem:
        raise FatalError(f"{client.title} at {program} cannot be used. {found.problem}")
    return found


def installed_versions(kind: SandboxKind) -> dict[str, str]:
    versions = {}
    for name, client in CLIENTS.items():
        with suppress(FatalError):
            versions[name] = installation_of(client, kind).version
    return versions


def _native_program(client: Client) -> Path | None:
    """npm puts a script on the PATH, and the program itself in a package for the platform."""
    kept_for_us = Path(LINUX_BUILDS, "node_modules/.bin").expanduser()
    searched = None if sys.platform == "linux" else kept_for_us
    if (found := shutil.which(client.command, path=searched)) is None:
        return None
    entry = Path(found).resolve()
    package, scope = entry.parent.parent, client.npm_package.partition("/")[0]
    scopes = (package / "node_modules" / scope, package.parent)
    packaged = (path for each in scopes for path in sorted(each.glob(client.native_program)))
    return next((path.resolve() for path in (entry, *packaged) if _is_for_linux(path)), None)


def _is_for_linux(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return file.read(4) == b"\x7fELF"
    return False


@cache
def _asked(client: Client, program: Path, modified: int, kind: SandboxKind) -> Installation:
    """A client that updates itself has another time of modification, and is asked again."""
    source = client.installed_folder(program)
    found = Installation(source, str(Path(CLIENT_PATH, program.relative_to(source))))
    if kind is SandboxKind.CONTAINER:
        # The time that it takes to build is not the client's to start in.
        default_image()
    elif why := Bubblewrap.why_unavailable(Toolchain((source.parent,))):
        return found._replace(problem=why.replace("toolchain and its interpreter", "client"))
    stop = threading.Event()
    hosting = Hosting(
        {}, {CLIENT_PATH: source}, b"", Outlet(GATEWAY_PORT, socket.socket.close), stop
    )
    timer = threading.Timer(SECONDS_TO_START, stop.set)
    timer.daemon = True
    timer.start()
    try:
        with open_workspace(WorkspaceSpec(Sandbox(kind=kind))) as workspace:
            result = workspace.host([found.program, "--version"], hosting)
    except ProviderError as error:
        return found._replace(problem=str(error))
    finally:
        timer.cancel()
    if version := _VERSION.search(result.text):
        return found._replace(version=version[0])
    return found._replace(problem=f"It does not start in the sandbox: {result.errors[-300:]}")
