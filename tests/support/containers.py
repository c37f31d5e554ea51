"""A Podman of the tests' own, with a stand-in for the base image, so no registry is needed."""

import os
import subprocess
from functools import cache
from pathlib import Path

from filelock import FileLock

from evals.workspace.container.engine import ENGINE_VARIABLE
from tests.support.commands import program

BASE = "docker.io/library/python:3.12-slim"
FOLDER = Path("/tmp", f"skilleval-tests-{os.getuid()}-podman")
# A machine that is itself a container has no bridge to give, and low limits of its own.
_SETTINGS = """[engine]
runtime = "runc"
[containers]
netns = "host"
default_ulimits = ["nofile=1024:1024", "nproc=4096:4096"]
"""
_STORAGE = f'[storage]\ndriver = "overlay"\ngraphroot = "{FOLDER}/root"\nrunroot = "{FOLDER}/run"\n'
_AS_THE_REAL_ONE = 'ln -s python3 "$1/usr/bin/python" && rm -f "$1"/usr/lib/python3*/EXTERNALLY*'
_TRUSTED = "/etc/ssl/certs/ca-certificates.crt"
PODMAN = {
    ENGINE_VARIABLE: "podman",
    "CONTAINERS_CONF": f"{FOLDER}/containers.conf",
    "CONTAINERS_STORAGE_CONF": f"{FOLDER}/storage.conf",
}
# No test may reach a developer's own engine.
NO_ENGINE = {ENGINE_VARIABLE: "no-engine-in-tests"}


def podman(*arguments):
    command = [program("podman", "apt-get install podman runc"), *map(str, arguments)]
    return subprocess.run(
        command, env=os.environ | PODMAN, check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def left_by(process_id):
    """Give the containers of one process."""
    names = podman("ps", "--all", "--format", "{{.Names}}")
    return [name for name in names.split() if f"-{process_id}-" in name]


@cache
def set_up():
    """This takes a minute, once for a machine."""
    with FileLock(f"{FOLDER}.lock"):
        FOLDER.mkdir(exist_ok=True)
        (FOLDER / "containers.conf").write_text(_SETTINGS)
        (FOLDER / "storage.conf").write_text(_STORAGE)
        if not podman("images", "--quiet", BASE):
            _import_the_stand_in()
    return PODMAN


def _import_the_stand_in():
    archive = FOLDER / "base.tar"
    # Builds reach the same package indexes as this machine, so they trust what it trusts.
    hooks = [_AS_THE_REAL_ONE, f"upload {_TRUSTED} {_TRUSTED}"]
    flags = ["--quiet", "--variant=apt", "--include=python3,python3-pip,git"]
    flags += [f"--customize-hook={hook}" for hook in hooks]
    subprocess.run([program("mmdebstrap"), *flags, "bookworm", archive], check=True)
    podman(
        "import",
        "--quiet",
        f"--change=ENV PIP_CERT={_TRUSTED}",
        archive,
        BASE,
    )
    archive.unlink()
