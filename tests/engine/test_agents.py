"""The agent through the engine and the real SDKs."""

import pytest

from evals import documents
from evals.engine.calls.model_calls import StepCaller
from evals.engine.runs import control
from evals.engine.storage.records import StoredPair
from evals.engine.storage.transactions import engine_transaction
from evals.evidence.answer import Answered
from evals.models import Call, Run
from evals.plans.results import StepKind
from evals.plans.rules import Rules
from evals.runners.limits import Limits
from judges.pairs import Side
from tests.formats.samples import evals
from tests.support.fake_provider import Fail, Say
from tests.support.graded import block, graded_comparison, grading, task_folder
from tests.support.runs import evaluate, rendered, summary_of, work

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def _planted(provider):
    provider.respond = grading()


def turns(provider):
    return [seen for seen in provider.requests if not seen.is_judge]


@pytest.mark.parametrize("model", ["claude-sonnet-4-6", "gemini-3.5-flash", "gpt-6-luna"])
def test_the_judge_gets_the_diff_and_final_message_and_the_transcript_is_kept(provider, model):
    summary = evaluate(graded_comparison(), model=model)

    answer = (
        StoredPair(summary.pairs[0].id).results(StepKind.ANSWER, Answered)[Side.CANDIDATE].answer
    )
    assert "+QUALITY 87" in answer.diff and "app.py" not in answer.diff
    assert [message.text for message in answer.transcript] == ["Writing.", "", "Done."]
    shown = [block(seen, "answer") for seen in provider.requests if seen.is_judge]
    assert answer.judged_text in shown and "Writing." not in answer.judged_text
    assert (summary.grades[0].total.delta, summary.usage["candidate"].calls) == (55, 2)


@pytest.mark.parametrize(("runner", "by_agent"), [(None, {"A"}), ("agent", {"A", "B"})])
def test_a_case_gets_the_agent_if_it_has_files_or_it_is_asked_for(provider, runner, by_agent):
    cases = evals({"prompt": "A", "files": ["in.txt"]}, {"prompt": "B"})
    summary = evaluate(graded_comparison({"evals.json": cases, "in.txt": "x"}), runner=runner)
    assert {seen.messages[0][1][0] for seen in turns(provider) if seen.tools} == by_agent
    assert summary.scores.avg_diff == 100


def test_a_case_cannot_hand_the_baseline_the_skill_or_any_arm_its_checks(provider):
    case = {"files": ["SKILL.md"], "assertions": ["MARK-KEY"]}
    pair = graded_comparison({"evals.json": evals(case)}, body="MARK-BODY")
    reads = [("read_file", {"path": path}) for path in ("SKILL.md", "evals.json", "/skills")]
    provider.respond = lambda s: grading()(s) if s.turn or s.is_judge else Say("", tool_calls=reads)
    evaluate(pair, runner="agent")

    assert any("hand the baseline the skill" in str(warning) for warning in pair.warnings)
    told = [seen for seen in provider.requests if "MARK-BODY" in seen.text]
    assert len(told) == 2 and all("QUALITY 87" in seen.system for seen in told)
    assert all(("MARK-KEY" in seen.text) == seen.is_judge for seen in provider.requests)


def test_a_session_that_was_stopped_goes_on_from_its_last_turn(provider):
    provider.respond = lambda seen: Fail(401, "bad-key") if seen.turn else grading()(seen)
    run = evaluate(graded_comparison(), concurrency=1).run
    provider.respond = grading()
    control.resume(run, Run.SERVER)
    work()

    assert [seen.turn for seen in turns(provider)] == [0, 1, 1, 0, 1]
    assert summary_of(run).grades[0].total.baseline == 32


def test_a_session_is_reused_only_for_the_same_starting_files(provider):
    evaluate(graded_comparison())
    assert evaluate(graded_comparison()).total_use.cost == 0
    evaluate(graded_comparison(task_folder() | {"fix/app.py": "changed\n"}))
    assert len(turns(provider)) == 8


def test_an_agent_that_never_stops_is_cut_off_and_the_report_names_the_limit(provider):
    again = Say("", tool_calls=[("read_file", {"path": "app.py"})])
    provider.respond = lambda seen: grading()(seen) if seen.is_judge else again
    summary = evaluate(graded_comparison(), rules=Rules(limits=Limits(max_turns=2)))

    assert (len(turns(provider)), summary.scores.assessment.scored) == (4, 1)
    assert "2 turns" in rendered(summary) and "--max-tokens" not in rendered(summary)


def test_a_turn_that_another_run_carried_out_first_is_replayed_and_not_overwritten(
    provider, monkeypatch
):
    save, theirs = StepCaller.save_tool_results, []

    def overtaken(caller, turn):
        if not theirs:
            theirs.append(documents.dump(turn.model_copy(update={"milliseconds": 4321})))
            engine_transaction(lambda: Call.objects.update(observations=theirs[0]))()
        save(caller, turn)

    monkeypatch.setattr(StepCaller, "save_tool_results", overtaken)
    summary = evaluate(graded_comparison(), concurrency=1)

    assert Call.objects.earliest("created_at").observations == theirs[0]
    assert (len(turns(provider)), summary.grades[0].total.delta) == (4, 55)
