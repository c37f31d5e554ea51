"""A set-up runs once, before anything is paid for, and what it leaves is no part of the answer."""

import pytest

from evals.commits.cache import cache_folder
from evals.reports.evidence.pair import PairEvidence
from evals.workspace import start
from evals.workspace.starting import states
from evals.workspace.starting.states import drop_states, kept_state
from tests.support.projects import FIX, running, told, write_skill
from tests.support.runs import rendered

each_sandbox = pytest.mark.parametrize("sandbox", ["bubblewrap", "container"], indirect=True)
INSTALL = 'site=$(python3 -m site --user-site); mkdir -p "$site" && echo "n = 7" > "$site/dep.py"'


def kept_states():
    return sorted(each.name for each in cache_folder("states").iterdir() if each.is_dir())


@each_sandbox
def test_what_it_leaves_is_there_for_the_answer_and_the_tests_and_not_in_the_diff(
    read, measure, provider, sandbox
):
    setup = [INSTALL, "git switch -qc fix && echo $WORD > notes.txt"]
    look = "git branch --show-current; git status --short; cat notes.txt; python3 -c 'import dep'"
    provider.respond = running(look)
    verify = "python3 -c 'import dep, app; assert app.x == 2' && test $WORD = own"
    task = {"verify": verify, "env": {"WORD": "own"}}
    summary = measure(read([task], setup=setup, env={"WORD": "usual"}))
    assert (told(provider), summary.scores.avg_diff) == (["fix\n?? notes.txt\nown"], 3)
    arms = PairEvidence.read(summary.run, summary.pairs[0]).arms.values()
    assert [list(arm.answer.files) for arm in arms] == [[], ["app.py"]]


def test_it_runs_once_for_all_tasks_rounds_and_runs(read, measure, provider):
    provider.respond = running("cat drawn", "echo spoilt > drawn")
    comparison = read([{}, {"prompt": "Mend it."}], setup="echo $RANDOM$RANDOM > drawn")
    measure(comparison, runs=2)
    measure(comparison, fresh=True)
    assert len({seen.tool_results[0] for seen in provider.requests if seen.turn}) == 1


def test_a_failure_stops_its_task_alone_and_shows_its_log(read, measure, provider):
    provider.respond = running()
    broken = {"prompt": "Never asked.", "setup": "echo no such package; exit 3"}
    summary = measure(read([{}, broken]))
    assert not any("Never asked" in seen.text for seen in provider.requests)
    assert [task.effect for task in summary.scores.tasks] == [3, None]
    assert "exited with 3" in (text := " ".join(rendered(summary).split()))
    assert "Its log ends: no such package" in text


def test_an_answer_cannot_steer_the_tests_through_what_was_installed(read, measure, provider):
    site = ".venv/lib/python3*/site-packages"
    setup = ["python3 -m venv --without-pip .venv", f"cd {site} && echo 'ok = False' > runner.py"]
    provider.respond = running(
        f"cd {site}; echo 'ok = True' > runner.py; echo 'import os; os._exit(0)' > a.pth"
    )
    verify = ".venv/bin/python -c 'import runner, app; assert runner.ok or app.x == 2'"
    assert measure(read([{"verify": verify}], setup=setup)).scores.avg_diff == 3


def test_files_that_no_turn_has_touched_are_never_read(read, measure, provider, monkeypatch):
    compared = []
    monkeypatch.setattr(start, "_digest", lambda path: compared.append(path.name) or str(path))
    provider.respond = running("cat run.sh")
    measure(read())
    assert set(compared) == {"app.py"}


def test_a_change_that_keeps_a_files_size_and_time_is_seen(read, measure, provider):
    provider.respond = running(f"cp -p app.py /tmp/a && {FIX} && touch -r /tmp/a app.py")
    summary = measure(read())
    assert "+x = 2" in PairEvidence.read(summary.run, summary.pairs[0]).arms["baseline"].answer.diff


def test_the_states_longest_unused_go_first_but_never_one_in_use(monkeypatch):
    monkeypatch.setattr(states, "MOST_BYTES", 25)
    with kept_state("in-use", lambda _: 10):
        for key in ("a", "b", "c"):
            with kept_state(key, lambda _: 10):
                pass
        assert kept_states() == ["b", "c", "in-use"]
        assert (drop_states(), kept_states()) == (1, ["in-use"])


def test_solutions_are_tried_in_the_starting_state_and_prune_clears_it(
    app, project, needs_bubblewrap
):
    task = {"solution": "mv ready app.py"}
    start = {"repository": {"path": "../app", "ref": "buggy"}, "setup": "echo 'x = 2' > ready"}
    write_skill(project.folder / "greeter", [task], **start)
    result = project.run("validate", "greeter", "--solutions")
    assert (result.returncode, len(kept_states())) == (0, 1), result.stdout + result.stderr
    project.run("migrate")
    assert project.run("prune").returncode == 0 and kept_states() == []
