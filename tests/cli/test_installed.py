"""Installed outside the checkout, the command finds everything that it needs."""

import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

from tests.support.commands import program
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


def test_installed_from_git_through_a_wheel_it_runs_and_serves(project, tmp_path_factory):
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
    project.command = place / "bin/skilleval"

    assert project.run("--init", "starter").returncode == 0
    run_id = project.report("starter", *FLAGS)["id"]
    client, _ = signed_in(project.serve()[1])
    page = client.get(f"/runs/{run_id}").text
    assets = re.findall(r'"(/static/[^"]+)"', page)
    assert "starter" in page and len(assets) >= 2
    assert {client.get(asset).status_code for asset in assets} == {200}
    assert (packages / "skilleval_web/examples/acme-support/SKILL.md").is_file()
