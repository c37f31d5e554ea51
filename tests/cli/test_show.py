"""`skilleval show` and `skilleval diff` look back at what is stored."""

import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from evals.evidence.actions import Action
from evals.formats.trigger_set import Query
from evals.kinds.triggers.plan import triggers_request
from evals.plans.options import Options
from evals.services import Origin
from evals.workspace.changes import FileState
from skilleval_web.accounts.models import Token
from skilleval_web.cli.app import app
from skilleval_web.cli.output.console import CommandError
from skilleval_web.cli.reading import pair_sources
from tests.support import library, planted
from tests.support.made_work import SHEET, SKILL_PATH, TEST_OUTPUT, made, run_that_made
from tests.support.runs import MODELS, evaluate, start_batch, start_run, work

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # The command sets this, and the tests that follow must not inherit it.
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "tests.settings")


@pytest.fixture
def server(live_server, monkeypatch):
    monkeypatch.setenv("SKILLEVAL_TOKEN", Token.issue("ci", "viewer", None))
    return ("--server", live_server.url)


def skilleval(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def written(folder="."):
    return {str(path): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_it_shows_answers_actions_checks_judgements_and_files():
    text = skilleval("show", run_that_made().run.id, "t1").stdout
    expected = ["QUALITY 2", SKILL_PATH, TEST_OUTPUT, "(not counted)", "no skill wins", "=SUM("]
    assert [each for each in expected if each not in text] == []


def test_it_shows_what_the_judge_was_told_of_a_page():
    text = skilleval("show", run_that_made().run.id, "t1").stdout
    assert "Page: site/index.html" in text and "Drawn in a window." in text


def test_a_models_words_are_never_obeyed_by_a_terminal():
    hostile = "\x1b[2J\x9b[red]\n::error::x\n"
    answer = made(passes=False, files={hostile: b""}, output=hostile, text=hostile)
    run = run_that_made(answer).run
    for flags in ([], ["--json"]):
        lines = skilleval("show", run.id, *flags).stdout.split("\n")
        assert all(line.isprintable() and not line.lstrip().startswith("::") for line in lines)
        assert any("[red]" in line for line in lines)


def test_a_long_command_is_set_off_on_every_line_and_keeps_its_spaces():
    answered = made(passes=False)
    command = Action(kind="command", text=f"echo 'a  b' {'x' * 105} ::error::x")
    answer = answered.answer.model_copy(update={"actions": (command,)})
    run = run_that_made(answered.model_copy(update={"answer": answer})).run
    text = skilleval("show", run.id).stdout
    assert "> echo 'a  b'" in text and "> x" in text and "\n  ::" not in text


def test_a_server_shows_the_same_as_the_records_do(server, monkeypatch):
    monkeypatch.setattr(pair_sources, "PAIRS_PER_REQUEST", 3)
    batch = start_batch(2)
    work()
    here, there = (skilleval("show", batch.id, "--json", *flags).stdout for flags in ((), server))
    assert len(json.loads(here)) == 4 and here == there


def test_files_are_written_from_the_records_and_from_a_server(server):
    run = run_that_made().run
    skilleval("show", run.id, "--files", "here")
    skilleval("show", run.id, "--files", "there", *server)
    for folder in ("here", "there"):
        files = written(folder)
        assert len(files) == 6
        assert files[f"{folder}/{run.id}/t1/round-1/candidate/sales.xlsx"] == SHEET


def test_no_name_leads_out_of_the_folder(tmp_path):
    names = ["../" * 5 + "up", str(tmp_path / "absolute"), "..\\..\\windows", "a/.git./config"]
    files = dict.fromkeys(names, b"x") | {"link": FileState("link", bytes(tmp_path))}
    answer = made(passes=False, files=files)
    run = run_that_made(answer, answer, tasks=[{"id": "../..", "prompt": "Hi"}]).run
    assert skilleval("show", run.id, "--files", "out").exit_code == 0
    assert len(written(f"out/{run.id}/..%2F../round-1")) == len(written()) == 8
    assert not any(path.is_symlink() for path in tmp_path.rglob("*"))


def test_files_never_overwrite_or_follow_a_link(tmp_path):
    run = run_that_made().run
    pair = Path("out", run.id, "t1", "round-1")
    (pair / "candidate").mkdir(parents=True)
    (pair / "candidate" / "sales.xlsx").write_text("mine")
    (pair / "candidate" / "chart.png").symlink_to(tmp_path / "elsewhere" / "new")
    (pair / "baseline").symlink_to(tmp_path / "elsewhere")
    Path("elsewhere").mkdir()
    assert skilleval("show", run.id, "--files", "out").exit_code == 2
    assert (pair / "candidate" / "sales.xlsx").read_text() == "mine"
    assert written("elsewhere") == {}


def test_a_run_without_pairs_is_shown_as_its_report(server, provider):
    provider.respond = library.acting
    queries = [Query(text="Do logs", should_trigger=True)]
    request = triggers_request(planted.comparison().candidate, queries, [], Options(**MODELS))
    run = start_run(request, Origin())
    work()
    for flags in ((), server):
        assert "Do logs" in skilleval("show", run.id, *flags).stdout
        assert json.loads(skilleval("show", run.id, "--json", *flags).stdout) == []


def test_an_unknown_run_or_task_is_refused_with_the_fix(server):
    run = run_that_made().run
    for flags, advice in (((), "add --server"), (server, "has no run")):
        with pytest.raises(CommandError, match="It has t1"):
            skilleval("show", run.id, "t9", *flags)
        with pytest.raises(CommandError, match=advice):
            skilleval("show", "unknown", *flags)


def test_diff_takes_a_skills_name():
    for quality in (1, 3):
        evaluate(planted.comparison(1, quality=quality))
    assert "+2.00" in skilleval("diff", "greeter").stdout
