"""What a command finds beside its workspace: installed packages, variables and a proxy."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from evals.workspace.folders import INSTALLED_FOLDER, INSTALLED_PATH, SCRATCH_FOLDER, SCRATCH_PATH
from evals.workspace.network.proxy import proxy_variables, trusted_certificates
from evals.workspace.spec import WorkspaceSpec

# A real client finds its gateway at the same port, as a sandbox has only one.
OUTLET_PORT = 8790
CERTIFICATES_PATH = "/opt/certificates.pem"
# The system's folders are read-only, so `pip install` and `npm install --global` go here.
_FOR_INSTALLING = {
    "SKILLEVAL_PROGRAMS": f"{INSTALLED_PATH}/bin",
    "PYTHONUSERBASE": INSTALLED_PATH,
    "PIP_BREAK_SYSTEM_PACKAGES": "1",
    "NPM_CONFIG_PREFIX": INSTALLED_PATH,
}
_WHILE_SETTING_UP = dict.fromkeys(("TMPDIR", "XDG_CACHE_HOME", "NPM_CONFIG_CACHE"), SCRATCH_PATH)


class Mount(NamedTuple):
    path: Path
    inside: str
    is_writable: bool = False


def variables_for(spec: WorkspaceSpec, home: Path, *, has_a_proxy: bool) -> dict[str, str]:
    installing = _FOR_INSTALLING if (home / INSTALLED_FOLDER).exists() else {}
    setting_up = _WHILE_SETTING_UP if spec.is_being_set_up else {}
    proxy = proxy_variables(OUTLET_PORT, CERTIFICATES_PATH) if has_a_proxy else {}
    return {**installing, **setting_up, **spec.variables, **proxy}


def mounts_for(spec: WorkspaceSpec, home: Path, *, has_a_proxy: bool) -> Iterator[Mount]:
    if (home / INSTALLED_FOLDER).exists():
        yield Mount(home / INSTALLED_FOLDER, INSTALLED_PATH, is_writable=spec.is_being_set_up)
    if spec.is_being_set_up:
        yield Mount(home / SCRATCH_FOLDER, SCRATCH_PATH, is_writable=True)
    if has_a_proxy:
        if not (certificates := home / "certificates.pem").exists():
            shutil.copyfile(trusted_certificates(), certificates).chmod(0o644)
        yield Mount(certificates, CERTIFICATES_PATH)
