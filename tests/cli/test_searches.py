import signal
import sqlite3
import threading
from codecs import BOM_UTF8
from contextlib import closing
from urllib.parse import urlsplit

import pytest

from evals.formats.files.archive import zip_files
from tests.support import planted
from tests.support.commands import wait_for
from tests.support.models import FLAGS
from tests.support.searching import TASKS, acting, appending, is_writer

ADDED = "\nAdd QUALITY 3.\n"
IMPROVING = acting(appending(ADDED.strip()))


@pytest.fixture
def file(project, provider):
    provider.respond = IMPROVING
    return project.folder / project.skill(tasks=TASKS, quality=0) / "SKILL.md"


def test_a_stopped_search_is_resumed_and_only_write_applies_it(project, provider, file):
    def as_on_windows(text):
        return BOM_UTF8 + text.replace("\n", "\r\n").encode()

    file.write_bytes(before := as_on_windows(planted.skill_text(quality=0)))
    file.chmod(0o640)
    (project.folder / "skilleval.config.json").write_text('{"failBelow": 99}')
    go_on = threading.Event()
    provider.respond = lambda seen: (not is_writer(seen) or go_on.wait(60)) and IMPROVING(seen)
    process = project.start("improve", "greeter", *FLAGS)
    wait_for(lambda: any(map(is_writer, provider.requests)))
    process.send_signal(signal.SIGKILL)
    process.wait(60)
    go_on.set()
    resumed = project.run("resume")
    assert "+Add QUALITY 3." in resumed.stdout and "--write" in resumed.stderr
    assert file.read_bytes() == before

    provider.requests.clear()
    assert project.run("improve", "greeter", "--write", *FLAGS).returncode == 0
    assert file.read_bytes() == as_on_windows(planted.skill_text(quality=0, body=ADDED))
    assert (file.stat().st_mode & 0o777, provider.requests) == (0o640, [])


def test_a_file_that_changed_during_a_servers_search_is_not_overwritten(project, provider, file):
    def respond(seen):
        if is_writer(seen):
            file.write_text("Mine.")
        return IMPROVING(seen)

    provider.respond = respond
    address = urlsplit(project.serve()[1]).netloc
    project.env = {"SKILLEVAL_TOKEN": project.run("token", "create", "ci").stdout.strip()}
    result = project.run("improve", "greeter", "--write", *FLAGS, f"--server=http://{address}")
    assert "has changed since it was measured" in result.stderr
    assert (result.returncode, file.read_text()) == (2, "Mine.")


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["greeter", "--no-history"], "must be counted"),
        (["packed.zip", "--write"], "Unpack the skill"),
        (["small"], "skilleval eval generate small --name more"),
    ],
)
def test_a_search_that_could_not_deliver_spends_nothing(project, provider, file, arguments, reason):
    files = {f"greeter/{each.name}": each.read_bytes() for each in file.parent.iterdir()}
    (project.folder / "packed.zip").write_bytes(zip_files(files))
    project.skill("small")
    result = project.run("improve", *arguments, *FLAGS)
    assert reason in result.stderr
    assert (result.returncode, provider.requests) == (2, [])


def test_a_skill_that_is_called_trim_can_still_be_run_and_be_trimmed(project):
    project.skill("trim", name="trim")
    assert project.report("trim", *FLAGS, "--cost")["calls"] == 24
    assert "too small" in project.run("trim", *FLAGS, "trim").stderr


def test_write_never_applies_another_edit_than_the_one_that_was_read(project, provider, file):
    before = file.read_bytes()
    project.run("improve", "greeter", *FLAGS)
    with closing(sqlite3.connect(project.folder / ".skilleval/db.sqlite3")) as records, records:
        records.execute("UPDATE evals_call SET key = ''")
    provider.respond = acting(appending("Add QUALITY 2."))
    result = project.run("improve", "greeter", "--write", *FLAGS)
    assert (result.returncode, file.read_bytes()) == (2, before)
    assert "proposed another edit" in " ".join(result.stderr.split())
