"""The real command with each real client."""

import shutil
import threading

from skilleval_web.resources import EXAMPLES
from tests.support import planted, sheets
from tests.support.clients import running
from tests.support.commands import wait_for

NO_JUDGE = ("--judge-provider", "none")


def test_the_client_finds_the_skill_runs_its_script_and_passes_the_hidden_tests(
    client, project, provider
):
    project.folder = shutil.copytree(EXAMPLES / "sales-report", project.folder / "sales-report")
    provider.respond = sheets.respond_in_a_client
    with sheets.toolchain_with_openpyxl() as toolchain:
        (project.folder / ".venv").symlink_to(toolchain)
        report = project.report(".", "--runner", client, *NO_JUDGE)
    assert (report["tasksImproved"], report["activation"]["loaded"]) == (6, 6)
    assert all(task["assertionsPassed"] for task in report["results"])
    assert report["blindSpots"] == []


def test_after_kill_9_the_stored_replies_are_played_again(client, project, provider):
    go_on = threading.Event()

    def respond(seen):
        return running(seen, "echo 1 | tee a") if seen.turn < 2 else go_on.wait(120) and "Done."

    provider.respond = respond
    tasks = [{"id": "a", "prompt": "Go.", "assertions": {"file_exists": ["a"]}}]
    planted.write_skill(project.folder / "greeter", tasks)
    process = project.start("greeter", "--runner", client, *NO_JUDGE)
    wait_for(lambda: len(provider.requests) == 6)
    process.kill()
    process.wait()
    go_on.set()

    assert project.report("resume")["results"][0]["assertionsPassed"]
    assert sorted(seen.turn for seen in provider.requests) == [0, 0, 1, 1, 2, 2, 2, 2]
