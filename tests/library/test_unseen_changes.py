"""A change that alters no file's content is measured, or named as a blind spot."""

from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.support.library import outcomes, skill_files, skill_text
from tests.support.models import FLAGS

STRICTLY = ("skills", *FLAGS, "--changed-since=main", "--strict")


def spots(report):
    return [(spot["kind"], spot["detail"].partition(":")[0]) for spot in report["blindSpots"]]


@pytest.mark.parametrize("on_a_server", [False, True])
def test_a_dropped_execute_bit_is_a_blind_spot(project, repository, on_a_server):
    repository.write(skill_files("a") | {"skills/a/scripts/go.sh": "#!/bin/sh\n"})
    Path("skills/a/scripts/go.sh").chmod(0o755)
    repository.commit({})
    Path("skills/a/scripts/go.sh").chmod(0o644)
    flags = []
    if on_a_server:
        flags = [f"--server=http://{urlsplit(project.serve()[1]).netloc}"]
        project.env = {"SKILLEVAL_TOKEN": project.run("token", "create", "ci").stdout.strip()}
    report = project.report(*STRICTLY, *flags, exit_code=1)
    assert (outcomes(report), spots(report)) == (
        {"a": "not-measured"},
        [("change-not-measured", "a")],
    )


@pytest.mark.parametrize("is_there", [True, False])
def test_a_new_link_to_a_skill_outside_is_a_blind_spot(
    project, repository, tmp_path_factory, is_there
):
    outside = tmp_path_factory.mktemp("outside") / "b"
    if is_there:
        outside.mkdir()
        (outside / "SKILL.md").write_text(skill_text("b"))
    repository.commit(skill_files("a"))
    Path("skills/b").symlink_to(outside)
    assert spots(project.report(*STRICTLY, exit_code=1)) == [("change-not-measured", "b")]
    repository.commit({})
    assert spots(project.report(*STRICTLY)) == []


@pytest.mark.parametrize("queries", [(), ("read my pdf", "sign a pdf")])
def test_a_new_name_is_put_to_a_trigger_check_or_is_a_blind_spot(project, repository, queries):
    files = skill_files("a", description="Use for pdf.", should=queries)
    repository.commit(files)
    repository.write({"skills/a/SKILL.md": files["skills/a/SKILL.md"].replace(": a\n", ": b\n")})
    report = project.report(*STRICTLY, exit_code=0 if queries else 1)
    assert spots(report) == ([] if queries else [("description-untested", "b")])
    checks = [run["report"] for run in report["runs"] if run["kind"] == "triggers"]
    loads = [query["triggeredBefore"] for run in checks for query in run["queries"]]
    assert loads == [3] * len(queries)
