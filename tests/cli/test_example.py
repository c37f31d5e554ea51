"""What `make run` does, on the real local model."""

import json
import signal
import socket
from importlib.util import find_spec

import pytest

from tests.support.commands import missing
from tests.support.web import signed_in


@pytest.fixture(autouse=True)
def _local_extra():
    if not find_spec("ctranslate2"):
        missing("Needs the local model: pip install '.[local]'")


def printed_until_the_link(process):
    lines = []
    for line in process.stdout:
        if line.startswith("In the browser: "):
            return "".join(lines), line.split()[-1]
        lines.append(line)
    raise AssertionError(f"No link after: {lines}")


def test_the_first_start_gives_a_real_verdict_and_spends_no_key(project, provider):
    project.may_fork = False
    process, _ = project.serve("--example")
    report, link = printed_until_the_link(process)
    assert report.startswith("acme-support helps on this suite")
    assert "shows the mechanics only" in report
    assert "acme-support helps on this suite" in signed_in(link)[1].text
    assert provider.requests == []

    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 0
    (saved,) = (project.folder / ".skilleval/history").iterdir()
    stored = json.loads(saved.read_text())
    assert stored["pairs"] == {"scored": 6 * stored["rounds"], "unscored": 0}
    assert stored["stoppedBecause"] == "settled"


def test_when_the_download_fails_the_dashboard_comes_up_and_says_why(project):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hub = f"http://127.0.0.1:{closed.getsockname()[1]}"
        project.env |= {"HF_ENDPOINT": hub, "HF_HOME": str(project.folder / "empty-cache")}
        process, link = project.serve("--example")
        printed_until_the_link(process)
    assert "Could not load the local model" in (project.folder / "serve.log").read_text()
    assert "Could not load the local model" in signed_in(link)[1].text
