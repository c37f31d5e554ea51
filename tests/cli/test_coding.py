"""A project as the Ruby skill-bench tool lays it out."""

import json
import shutil
import subprocess
import threading

import pytest

from evals.workspace.opening import why_unavailable
from evals.workspace.spec import Sandbox
from skilleval_web.resources import EXAMPLES
from tests.formats.samples import write
from tests.support.commands import missing, wait_for
from tests.support.fake_provider import Say
from tests.support.graded import grading, task_folder
from tests.support.planted import skill_text
from tests.support.runs import FLAGS
from tests.support.sheets import toolchain_with_openpyxl


@pytest.fixture(autouse=True)
def _laid_out(project, provider, _planted):
    provider.respond = grading()
    write(project.folder / "evals", task_folder())
    for name, quality in (("careful", 80), ("tidy", 7), ("sloppy", 35)):
        write(project.folder / "skills/ruby" / name, {"SKILL.md": skill_text(name, quality)})


def bench_file(project, **content):
    (project.folder / "skill-bench.json").write_text(json.dumps(content))


def running(command):
    call = Say("", tool_calls=[("run_command", {"command": command})])
    return lambda seen: grading()(seen) if seen.turn or seen.is_judge else call


def test_init_writes_a_file_whose_key_address_and_model_serve_a_run(project, provider):
    subprocess.run(["git", "init", "-q"], cwd=project.folder, check=True)
    assert "add it to .gitignore" in project.run("init", "--openai").stderr
    bench = json.loads((project.folder / "skill-bench.json").read_text())
    bench["config"] |= {"api_key": "from-file", "model": "mine", "base_url": provider.address}
    bench_file(project, **bench)
    project.env |= {"OPENAI_API_KEY": "", "OPENAI_BASE_URL": ""}

    result = project.run("run", "fix", "--skill", "careful", "--skill", "tidy")
    assert "git would commit it" in result.stderr and "from-file" not in result.stderr
    assert (result.returncode, "careful + tidy against no skill" in result.stdout) == (0, True)
    sent = {(seen.model, seen.headers["authorization"]) for seen in provider.requests}
    assert sent == {("mine", "Bearer from-file")}
    assert any(
        s.system.find("QUALITY 7") > s.system.find("QUALITY 80") > 0 for s in provider.requests
    )


def test_runs_at_once_each_add_to_the_history_and_a_failing_task_exits_1(project):
    history = project.folder / ".skill-bench-history.json"
    history.write_text('[{"eval_name": "older"}]')
    history.chmod(0o664)
    runs = [
        project.start_anew("run", "fix", "--skill", name, *FLAGS) for name in ("careful", "sloppy")
    ]
    assert [process.wait() for process in runs] == [0, 1]

    older, *added = json.loads(history.read_text())
    found = sorted((e["skill_names"], e["context_total"], e["verdict"]) for e in added)
    assert found == [(["careful"], 80, True), (["sloppy"], 35, False)]
    assert (older, history.stat().st_mode & 0o777) == ({"eval_name": "older"}, 0o664)


def test_after_kill_9_no_turn_is_bought_and_no_command_is_run_again(project, provider):
    bench_file(project, allowed_commands=["mktemp"])
    traces, go_on = project.folder / "traces", threading.Event()
    traces.mkdir()
    act = running(f"mktemp -p {traces}")
    provider.respond = lambda seen: (not seen.turn or go_on.wait(60)) and act(seen)
    project.env["TMPDIR"] = str(project.folder)
    process = project.start("run", "fix", "--skill", "careful", "--no-sandbox", *FLAGS)
    wait_for(lambda: len(provider.requests) == 4)
    process.kill()
    assert "run without a sandbox" in process.communicate()[1]
    go_on.set()

    assert project.report("resume", exit_code=1)["pairs"]["scored"] == 1
    assert sorted(s.turn for s in provider.requests if not s.is_judge) == [0, 0, 1, 1, 1, 1]
    assert len(list(traces.iterdir())) == 2


def test_the_example_runs_its_tests_in_the_sandbox(project, provider):
    if reason := why_unavailable(Sandbox()):
        missing(reason)
    project.folder = shutil.copytree(EXAMPLES / "python-coding", project.folder / "example")
    provider.respond = running("python3 -m unittest")

    report = project.report("run", "evals", "--skill", "careful-fixes", *FLAGS, exit_code=1)
    outputs = [text for seen in provider.requests for text in seen.tool_results]
    assert len(outputs) == 6 and all("FAILED (failures=1)" in text for text in outputs)
    assert report["gate"]["reasons"] == ["3 tasks failed on criteria.json"]


def test_allow_gives_a_shell_that_finds_the_toolchain_and_cannot_change_it(
    project, provider, needs_bubblewrap
):
    with toolchain_with_openpyxl() as folder:
        bench_file(project, toolchain=str(folder))
        provider.respond = running(f"python -c 'import openpyxl' && touch {folder}/bin/x")
        project.run("run", "fix", "--skill", "careful", "--allow", "shell", *FLAGS)
    outputs = [text for seen in provider.requests for text in seen.tool_results]
    assert len(outputs) == 2 and all("Read-only file system" in text for text in outputs)


@pytest.mark.parametrize(
    ("flags", "toolchain", "advice"),
    [
        (["--allow", "bash"], "", "`shell` gives one"),
        (["--allow", "shell", "--no-sandbox"], "", "only inside the sandbox"),
        (["--allow", "ls", "--server", "http://127.0.0.1:9"], "", "an administrator"),
        ([], "absent", "skill-bench.json: the toolchain absent has no `bin`"),
        ([], "/", "holds your own files"),
    ],
)
def test_what_the_agent_cannot_be_given_is_refused_at_once(project, flags, toolchain, advice):
    bench_file(project, toolchain=toolchain)
    result = project.run("run", "fix", "--skill", "careful", *flags)
    assert result.returncode == 2 and advice in " ".join(result.stderr.split())
