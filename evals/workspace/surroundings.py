"""What a command finds beside its workspace: installed packages, variables and a proxy."""

import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from evals.workspace.folders import (
    INSTALLED_FOLDER,
    INSTALLED_PATH,
    PROGRAMS_FOLDER,
    PROGRAMS_PATH,
    SCRATCH_FOLDER,
    SCRATCH_PATH,
)
from evals.workspace.network.proxy import proxy_variables, trusted_certificates
from evals.workspace.network.router import CHANNEL
from evals.workspace.spec import WorkspaceSpec

# A real client finds its gateway at the same port, as a sandbox has only one.
OUTLET_PORT = 8790
# Without a sandbox the port is another one, which this variable gives.
PORT_VARIABLE = "SKILLEVAL_PORT"
CERTIFICATES_PATH = "/opt/certificates.pem"
# The system's folders are read-only, so `pip install` and `npm install --global` go here.
_FOR_INSTALLING = {
    "PYTHONUSERBASE": INSTALLED_PATH,
    "PIP_BREAK_SYSTEM_PACKAGES": "1",
    "NPM_CONFIG_PREFIX": INSTALLED_PATH,
}
_LEADING_THE_PATH = {PROGRAMS_FOLDER: PROGRAMS_PATH, INSTALLED_FOLDER: f"{INSTALLED_PATH}/bin"}
_WHILE_SETTING_UP = dict.fromkeys(("TMPDIR", "XDG_CACHE_HOME", "NPM_CONFIG_CACHE"), SCRATCH_PATH)


class Mount(NamedTuple):
    path: Path
    inside: str
    is_writable: bool = False


def variables_for(spec: WorkspaceSpec, home: Path, *, has_a_proxy: bool) -> dict[str, str]:
    installing = _FOR_INSTALLING if (home / INSTALLED_FOLDER).exists() else {}
    setting_up = _WHILE_SETTING_UP if spec.is_being_set_up else {}
    proxy = proxy_variables(OUTLET_PORT, CERTIFICATES_PATH) if has_a_proxy else {}
    leading = ":".join(path for name, path in _LEADING_THE_PATH.items() if (home / name).exists())
    programs = {"SKILLEVAL_PROGRAMS": leading} if leading else {}
    return {**programs, **installing, **setting_up, **spec.variables, **proxy}


def opening_channel(name: str) -> str:
    """Give the line of bash that opens a channel to the worker, as descriptor 3."""
    address = f"/dev/tcp/127.0.0.1/${{{PORT_VARIABLE}:-{OUTLET_PORT}}}"
    return f'exec 3<>"{address}" && echo {shlex.quote(CHANNEL + name)} >&3 || exit\n'


def mounts_for(spec: WorkspaceSpec, home: Path, *, has_a_proxy: bool) -> Iterator[Mount]:
    if (home / INSTALLED_FOLDER).exists():
        yield Mount(home / INSTALLED_FOLDER, INSTALLED_PATH, is_writable=spec.is_being_set_up)
    if (home / PROGRAMS_FOLDER).exists():
        yield Mount(home / PROGRAMS_FOLDER, PROGRAMS_PATH)
    if spec.is_being_set_up:
        yield Mount(home / SCRATCH_FOLDER, SCRATCH_PATH, is_writable=True)
    if has_a_proxy:
        if not (certificates := home / "certificates.pem").exists():
            shutil.copyfile(trusted_certificates(), certificates).chmod(0o644)
        yield Mount(certificates, CERTIFICATES_PATH)
