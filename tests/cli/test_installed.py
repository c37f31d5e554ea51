"""Installed outside the checkout, the command finds everything that it needs."""

import os
import pty
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.support import library
from tests.support.commands import program, without_clients
from tests.support.planted import verdict
from tests.support.runs import FLAGS
from tests.support.web import signed_in

ROOT = Path(__file__).parents[2]


def repository_copy(folder):
    """With the working tree's changes, committed or not."""
    git = program("git")
    listing = subprocess.check_output([git, "ls-files", "-coz", "--exclude-standard"], cwd=ROOT)
    for name in listing.decode().split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for command in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "Copy"]):
        subprocess.run([git, *command], cwd=folder, check=True)
    return folder


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """This is an environment that has the package from a git URL, by way of a wheel."""
    source, place = repository_copy(tmp_path_factory.mktemp("git")), tmp_path_factory.mktemp("env")
    pip = [sys.executable, "-m", "pip", "--quiet"]
    build = ["wheel", "--no-deps", "--no-build-isolation", "-w", place, f"git+{source.as_uri()}"]
    subprocess.run([*pip, *build], check=True)
    venv.create(place)
    install = ["--python", place / "bin/python", "install", "--no-deps", *place.glob("*.whl")]
    subprocess.run([*pip, *install], check=True)
    # The dependencies are borrowed. A plain path entry does not bring the editable checkout along.
    packages = next(place.glob("lib/python*/site-packages"))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return place


def test_the_readmes_first_commands_reach_a_verdict_on_a_skill_with_no_suite(
    installed, project, provider, monkeypatch
):
    block = (ROOT / "README.md").read_text("utf-8").partition("```sh\n")[2].partition("```")[0]
    install, export, *commands = (shlex.split(line, comments=True) for line in block.splitlines())
    assert install == ["pipx", "install", "git+https://github.com/OWNER/skilleval"]
    for variable in provider.env:
        if variable.endswith("_KEY") and export != ["export", f"{variable}=..."]:
            monkeypatch.delenv(variable)
    project.command, project.env = installed / "bin/skilleval", without_clients()
    # The planted judge knows only the planted answers, and doctor asks about others.
    provider.respond = lambda seen: verdict("A") if "2 + 2" in seen.text else library.acting(seen)
    (project.folder / project.skill("my-skill") / "tasks.yaml").unlink()
    keyboard, terminal = pty.openpty()
    with os.fdopen(keyboard, "wb", buffering=0) as typed, os.fdopen(terminal, "rb") as stdin:
        typed.write(b"y\n")
        for name, *arguments in commands:
            result = project.run(*arguments, stdin=stdin)
            assert (name, result.returncode) == ("skilleval", 0), result.stdout + result.stderr
    assert result.stdout.startswith("greeter helps")


def test_installed_from_git_through_a_wheel_it_runs_and_serves(installed, project):
    project.command = installed / "bin/skilleval"
    assert project.run("--init", "starter").returncode == 0
    run_id = project.report("starter", *FLAGS)["id"]
    client, _ = signed_in(project.serve()[1])
    page = client.get(f"/runs/{run_id}").text
    assets = re.findall(r'"(/static/[^"]+)"', page)
    assert "starter" in page and len(assets) >= 2
    assert {client.get(asset).status_code for asset in assets} == {200}
    assert any(installed.glob("lib/*/site-packages/skilleval_web/examples/acme-support/SKILL.md"))
