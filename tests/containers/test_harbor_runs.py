"""Harbor's tasks run as they are, in real containers."""

import os

import pytest

from evals.reports.evidence.pair import PairEvidence
from tests.support import clients, planted
from tests.support.containers import left_by
from tests.support.harbor import DOCKERFILE, harbor_task
from tests.support.models import MODELS
from tests.support.runs import as_json

ANSWER = "mkdir -p /srv/out && echo QUALITY > /srv/out/answer.txt"


def arms(summary):
    return PairEvidence.read(summary.run, summary.pairs[0]).arms


def test_the_reward_is_the_score_and_no_arm_finds_what_is_not_its_own(run_harbor, doing, provider):
    search = "grep -rs 'HIDDEN M.RK\\|belong to the sk.ll' /root /tests /solution /skills /srv"
    doing(search, "ls /root/.claude/skills", ANSWER, "echo 1 > /logs/verifier/reward.txt")
    summary = run_harbor()
    assert (summary.scores.avg_diff, summary.plan.judge, summary.blind_spots) == (3, None, [])
    assert as_json(summary)["results"][0]["reasoning"].endswith("reward is 1, the baseline's 0.")
    found = {bool(planted.qualities(s.system)): s.tool_results for s in provider.requests if s.turn}
    assert "skill" not in "".join(found[False]) and "greeter" not in "".join(found[False])
    assert "/root/.claude/skills/the_greeter/notes.md" in found[True][0]
    assert not any("HIDDEN MARK" in seen.text for seen in provider.requests)
    assert left_by(os.getpid()) == []


def test_files_anywhere_are_shown_and_the_judge_cannot_tell_the_arms(run_harbor, doing, provider):
    doing(
        "cat /root/.claude/skills/the_greeter/notes.md 2>/dev/null; echo same",
        ("write_file", {"path": "/srv/out/answer.txt", "content": "2\n"}),
        ("edit_file", {"path": "input.txt", "old_text": "given", "new_text": "edited"}),
    )
    summary = run_harbor(judge_model=MODELS["judge_model"])
    first, second = (arm.answer for arm in arms(summary).values())
    assert first.files == {"root/input.txt": b"edited\n", "srv/out/answer.txt": b"2\n"}
    assert first.judged_text == second.judged_text and "-given\n+edited" in first.diff


def test_a_repeat_is_reused_and_mended_tests_buy_no_call(run_harbor, doing, provider):
    doing(ANSWER)
    silent = run_harbor(harbor_task({"tests/test.sh": "#!/bin/sh\necho oops"}))
    assert "wrote no reward" in silent.pairs[0].unscored_reason and arms(silent)["baseline"].answer
    provider.requests.clear()
    assert [run_harbor().scores.avg_diff for _ in range(2)] == [3, 3]
    assert provider.requests == []


@pytest.mark.parametrize(
    ("script", "outcome"),
    [
        (
            """echo '{"a": 0.'$(cat /srv/out/answer.txt)', "b": 0}' > /logs/verifier/reward.json""",
            0.3,
        ),
        ("pytest || echo 0 > /logs/verifier/reward.txt", "found no test runner"),
    ],
)
def test_a_reward_may_be_partial_and_one_that_an_error_gave_is_none(
    run_harbor, doing, script, outcome
):
    doing(ANSWER)
    summary = run_harbor(harbor_task({"tests/test.sh": f"#!/bin/bash\n{script}"}))
    if isinstance(outcome, str):
        assert outcome in summary.pairs[0].unscored_reason
    else:
        assert summary.scores.avg_diff == pytest.approx(outcome)


def test_a_user_has_only_its_own_rights_and_what_it_wrote_to_a_volume_is_tested(run_harbor, doing):
    dockerfile = f"{DOCKERFILE}RUN chmod 777 /srv\nVOLUME /srv\nWORKDIR /\nUSER nobody\n"
    doing(f"touch /etc/mine || ({ANSWER})")
    assert run_harbor(harbor_task({"environment/Dockerfile": dockerfile})).scores.avg_diff == 3


def test_a_failed_build_shows_its_log_and_nothing_is_bought(run_harbor, provider):
    broken = {"environment/Dockerfile": f"{DOCKERFILE}RUN echo no such package; false"}
    run = run_harbor(harbor_task(name="all/a") | harbor_task(broken, "all/b")).run
    assert (run.status, provider.requests) == ("failed", [])
    assert "task b (2 of 2)" in run.cause and "\nno such package" in run.cause


@pytest.mark.parametrize("client", clients.MODELS)
def test_a_real_client_does_the_task_in_its_machine(run_harbor, provider, real_clients, client):
    def respond(seen):
        quality = sum(planted.qualities(seen.text))
        if load := clients.loading(seen, "the-greeter"):
            return load
        is_done = seen.turn > bool(quality)
        return (
            "Done." if is_done else clients.running(seen, ANSWER.replace("QUALITY", str(quality)))
        )

    provider.respond = respond
    summary = run_harbor(runner=client, model=clients.MODELS[client])
    assert (summary.scores.avg_diff, summary.activation.loaded) == (3, 1)
    assert list(arms(summary)["candidate"].answer.files) == ["srv/out/answer.txt"]
    assert left_by(os.getpid()) == []
