"""What a run could not see is named, and never passes for "no effect"."""

from dataclasses import replace

import pytest

from evals.engine.runs import control
from evals.models import Run
from evals.plans.rules import Rules
from evals.workspace.bubblewrap.workspace import Bubblewrap
from tests.support import planted
from tests.support.fake_provider import Fail, Say
from tests.support.planted import calling, edit, skill_text
from tests.support.runs import as_json, evaluate, rendered, summary_of, work

pytestmark = pytest.mark.django_db(transaction=True)

WORKING = {"scripts/go.py": "print('QUALITY 1')"}
BROKEN = {"scripts/go.py": "print('QUALITY -2')"}
LACKING = {"scripts/go.py": "import absent_library"}
RUN_IT = ("run_command", {"command": "python3 /skills/greeter/scripts/go.py"})
PYTHON = Rules(allowed_commands=("python3",))
# With ties alone, this many pairs prove that there is no effect.
ENOUGH = {"runs": 4, "judge_orders": "one"}
QUICK_AGENT = {"runner": "agent", "runs": 1, "judge_orders": "one"}


def with_frontmatter(line):
    return {"SKILL.md": skill_text().replace("description: Greets.", line)}


UNSEEN = {
    "a broken script": (WORKING, BROKEN, "script-not-run"),
    "deleted scripts": (WORKING, {}, "script-not-run"),
    "a reference nobody opens": ({"a.md": "Right."}, {"a.md": "Wrong."}, "file-not-read"),
    "a file that is no text": ({"a.bin": "\0a"}, {"a.bin": "\0b"}, "file-not-read"),
    "a description": ({}, with_frontmatter("description: Never use this."), "description-untested"),
    "a host's setting": (
        {},
        with_frontmatter("description: Greets.\nmodel: haiku"),
        "host-feature",
    ),
}


@pytest.fixture(autouse=True)
def _planted(provider):
    provider.respond = planted.acting()


def kinds(summary):
    return [spot["kind"] for spot in as_json(summary)["blindSpots"]]


@pytest.mark.parametrize("case", UNSEEN)
def test_a_change_that_nothing_saw_is_unproven_and_is_not_proved_safe(case):
    before, after, kind = UNSEEN[case]
    summary = evaluate(edit(before, after), gate="prove-safe", **ENOUGH)
    assert (summary.verdict, summary.exit_code, kinds(summary)) == ("unproven", 1, [kind])


def test_the_same_pairs_without_a_blind_spot_are_no_effect():
    summary = evaluate(edit({}, {"SKILL.md": skill_text(body="More.")}), strict=True, **ENOUGH)
    assert (summary.verdict, summary.exit_code, kinds(summary)) == ("no-effect", 0, [])
    assert "Gate passed." in rendered(summary)


@pytest.mark.parametrize("path", ["LICENSE.txt", "README.md", "docs/LICENSE"])
def test_a_change_that_no_host_shows_a_model_is_no_blind_spot_and_costs_nothing(provider, path):
    summary = evaluate(edit({path: "Old."}, {path: "New."}), gate="prove-safe", strict=True)
    assert (summary.verdict, summary.exit_code, provider.requests) == ("no-effect", 0, [])


@pytest.mark.parametrize("body", ["See README.md.", "Follow the README."])
def test_a_readme_that_the_skill_names_is_one_of_its_files(body):
    naming = {"SKILL.md": skill_text(body=body)}
    summary = evaluate(edit(naming | {"README.md": "Old."}, naming | {"README.md": "New."}))
    assert kinds(summary) == ["file-not-read"]


@pytest.mark.parametrize(("strict", "exit_code"), [(False, 0), (True, 1)])
def test_block_harm_fails_on_a_blind_spot_only_if_strict_and_never_passes_in_silence(
    strict, exit_code
):
    summary = evaluate(edit(WORKING, BROKEN), gate="block-harm", strict=strict, runs=1)
    assert summary.exit_code == exit_code
    assert "Gate passed." not in rendered(summary) + rendered(summary, "markdown")


@pytest.mark.parametrize("form", ["text", "markdown", "json", "junit"])
def test_every_report_gives_a_blind_spot_and_its_fix(form):
    report = " ".join(rendered(evaluate(edit(WORKING, BROKEN, tasks=2)), form).split())
    assert "nothing runs scripts/go.py" in report and "allow python3" in report


def test_auto_buys_no_rounds_for_a_gate_that_a_blind_spot_keeps_shut():
    summary = evaluate(edit(WORKING, BROKEN), gate="prove-safe", runs="auto")
    assert (summary.rounds, summary.run.stopped_because) == (1, "blind-spot")


def test_a_blind_spot_does_not_hide_harm_that_was_seen():
    worse = BROKEN | {"SKILL.md": skill_text(quality=-1)}
    assert evaluate(edit(WORKING, worse), gate="block-harm", strict=True).verdict == "hurts"


def test_answers_whose_thinking_used_the_whole_limit_are_not_scored(provider):
    provider.respond = planted.acting(lambda seen: Say("", stop="cut-off", thinking="Hm."))
    summary = evaluate(planted.comparison(2))
    assert (summary.verdict, summary.exit_code, kinds(summary)) == ("incomplete", 2, ["cut-off"])
    assert not any(seen.is_judge for seen in provider.requests)


@pytest.mark.parametrize("stop", ["finished", "refused"])
def test_an_answer_that_is_empty_by_choice_is_scored(provider, stop):
    provider.respond = planted.acting(
        lambda _: Say("", stop=stop), lambda _: planted.verdict("tie")
    )
    summary = evaluate(planted.comparison(2))
    assert (summary.scores.assessment.scored, kinds(summary)) == (2, ["empty-answers"])


def test_a_run_of_nothing_but_empty_answers_is_not_no_effect(provider):
    provider.respond = planted.acting(lambda _: "", lambda _: planted.verdict("tie"))
    summary = evaluate(planted.comparison(6), **ENOUGH)
    assert (summary.verdict, kinds(summary)) == ("unproven", ["empty-answers"])


@pytest.mark.parametrize(("strict", "failures"), [(False, 0), (True, 1)])
def test_junit_has_a_failure_for_a_blind_spot_that_fails_the_gate(strict, failures):
    summary = evaluate(edit(WORKING, BROKEN, tasks=2), strict=strict, runs=1)
    assert rendered(summary, "junit").count("<failure") == failures


def test_a_gate_on_too_few_pairs_to_fail_does_not_pass_in_silence():
    worse = {"SKILL.md": skill_text(quality=-3)}
    summary = evaluate(edit({}, worse, tasks=3), gate="block-harm", runs=1)
    assert "Gate passed, but on too few pairs" in rendered(summary)


def test_harm_is_not_put_down_to_the_whole_skill_while_a_file_of_it_went_unread():
    files = {"SKILL.md": skill_text(quality=-3), "guide.md": "The useful part."}
    summary = evaluate(replace(edit({}, files), baseline=None), **ENOUGH)
    assert (summary.verdict, kinds(summary)) == ("hurts", ["file-not-read"])


def test_a_task_with_no_scored_pair_is_a_blind_spot_until_it_is_retried(provider, quick_retries):
    provider.respond = lambda s: Fail(400) if "Question 7?" in s.text else planted.acting()(s)
    summary = evaluate(planted.comparison(12), judge_orders="one")
    assert kinds(summary) == ["unscored-task"]

    provider.respond = planted.acting()
    control.retry_unscored(summary.run, Run.SERVER)
    work()
    assert kinds(summary_of(summary.run)) == []


@pytest.mark.usefixtures("needs_bubblewrap")
class TestWithAnAgent:
    def test_a_script_that_ran_is_measured(self, provider):
        provider.respond = calling(RUN_IT)
        summary = evaluate(edit(WORKING, BROKEN), rules=PYTHON, **QUICK_AGENT)
        assert (summary.verdict, kinds(summary)) == ("hurts", [])

    def test_a_script_that_was_only_read_is_not(self, provider):
        provider.respond = calling(("read_file", {"path": "/skills/greeter/scripts/go.py"}))
        summary = evaluate(edit(WORKING, BROKEN, tasks=2), rules=PYTHON, **QUICK_AGENT)
        assert kinds(summary) == ["script-not-run"]

    @pytest.mark.parametrize(
        ("program", "kind"), [("node", "commands-refused"), ("absent", "program-missing")]
    )
    def test_a_command_that_never_ran_is_named(self, provider, program, kind):
        provider.respond = calling(("run_command", {"command": f"{program} x"}))
        rules = Rules(allowed_commands=("absent",))
        summary = evaluate(planted.comparison(2), rules=rules, **QUICK_AGENT)
        assert kind in kinds(summary) and program in rendered(summary)

    def test_refusals_for_lack_of_a_sandbox_are_not_replayed_once_there_is_one(
        self, provider, monkeypatch
    ):
        provider.respond = calling(RUN_IT)
        with monkeypatch.context() as patch:
            patch.setattr(Bubblewrap, "why_unavailable", lambda _: "Install bubblewrap.")
            without = evaluate(edit(WORKING, BROKEN), rules=PYTHON, **QUICK_AGENT)
            assert "commands-refused" in kinds(without)
        again = evaluate(edit(WORKING, BROKEN), rules=PYTHON, **QUICK_AGENT)
        assert (again.verdict, kinds(again)) == ("hurts", [])

    def test_an_output_that_the_judge_cannot_read_is_named(self, provider):
        command = """python3 -c "open('out.bin', 'wb').write(bytes(range(256)))" """
        provider.respond = calling(("run_command", {"command": command}))
        summary = evaluate(planted.comparison(2), rules=PYTHON, **QUICK_AGENT)
        assert kinds(summary) == ["unreadable-output"] and "out.bin" in rendered(summary)

    @pytest.mark.parametrize("change", [{}, {"SKILL.md": skill_text(body="More.")}])
    def test_a_script_that_never_succeeds_is_named_whether_or_not_it_changed(
        self, provider, change
    ):
        provider.respond = calling(RUN_IT)
        comparison = edit(LACKING, LACKING | (change or {"scripts/go.py": "import other"}), tasks=2)
        found = kinds(evaluate(comparison, rules=PYTHON, **QUICK_AGENT))
        assert found == ["library-missing", "script-failed"]

    @pytest.mark.parametrize("command", ["python3 -m ast {}", """python3 -c "open('{}')" """])
    def test_a_script_that_an_interpreter_only_read_was_not_run(self, provider, command):
        command = command.format("/skills/greeter/scripts/go.py")
        provider.respond = calling(("run_command", {"command": command}))
        summary = evaluate(edit(WORKING, BROKEN, tasks=2), rules=PYTHON, **QUICK_AGENT)
        assert kinds(summary) == ["script-not-run"]

    @pytest.mark.parametrize("allowed", [("ls",), ("ls", "python3")], ids=["refused", "failed"])
    @pytest.mark.parametrize("kept", [{}, LACKING], ids=["removed", "no longer used"])
    def test_giving_up_a_script_that_never_worked_here_is_not_shown_to_be_safe(
        self, provider, allowed, kept
    ):
        look = ("run_command", {"command": "ls"})
        using, not_using = calling(look, RUN_IT), calling(look)
        provider.respond = lambda seen: (using if "Run it." in seen.system else not_using)(seen)
        before = LACKING | {"SKILL.md": skill_text(body="Run it.")}
        rules = Rules(allowed_commands=allowed)
        summary = evaluate(edit(before, kept, tasks=2), rules=rules, strict=True, **QUICK_AGENT)
        cause = "library-missing" if "python3" in allowed else "commands-refused"
        assert (summary.exit_code, kinds(summary)) == (1, [cause, "script-failed"])
        assert "scripts/go.py (baseline)" in " ".join(rendered(summary).split())

    def test_mending_a_script_is_no_blind_spot(self, provider):
        provider.respond = calling(RUN_IT)
        summary = evaluate(edit(BROKEN, WORKING, tasks=2), rules=PYTHON, **QUICK_AGENT)
        assert kinds(summary) == []
