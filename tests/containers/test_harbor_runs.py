"""Harbor's tasks run as they are, in real containers."""

import json
import os
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from evals.models import Policy
from evals.plans.rules import Rules
from evals.reports.evidence.pair import PairEvidence
from judges.pairs import Side
from tests.support import clients, planted
from tests.support.containers import left_by
from tests.support.harbor import DOCKERFILE, SETTINGS, TESTS, harbor_task
from tests.support.models import MODELS

ANSWER = "mkdir -p /srv/out && echo QUALITY > /srv/out/answer.txt"


def arms(summary):
    return PairEvidence.read(summary.run, summary.pairs[0]).arms


def test_the_reward_is_the_score_and_no_arm_finds_what_is_not_its_own(run_harbor, doing, provider):
    search = "grep -rs 'HIDDEN M.RK\\|belong to the sk.ll' /root /tests /solution /skills /srv"
    doing(search, "ls /root/.claude/skills", ANSWER, "echo 1 > /logs/verifier/reward.txt")
    summary = run_harbor()
    assert (summary.scores.avg_diff, summary.plan.judge, summary.blind_spots) == (3, None, [])
    assert [arm.checks[0].reward for arm in map(arms(summary).get, Side)] == [0, 1]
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
    assert silent.scores.avg_diff == 0
    assert arms(silent)["baseline"].checks[0].detail.startswith("Reward 0, as the tests wrote none")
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
    doing(f"touch /etc/mine || test $HOME = /root || ({ANSWER})")
    assert run_harbor(harbor_task({"environment/Dockerfile": dockerfile})).scores.avg_diff == 3


def test_a_failed_build_shows_its_log_and_stops_no_other_task(run_harbor, doing, provider):
    doing(ANSWER)
    broken = {"environment/Dockerfile": f"{DOCKERFILE}RUN echo no such package; false"}
    alone = run_harbor(harbor_task(broken, "b")).run
    assert (alone.status, provider.requests) == ("failed", [])
    assert "task b" in alone.cause and "\nno such package" in alone.cause

    summary = run_harbor(harbor_task(name="all/a") | harbor_task(broken, "all/b"))
    assert (summary.scores.avg_diff, len(provider.requests)) == (3, 4)
    assert "Could not build the image of task b" in summary.pairs[1].unscored_reason


@pytest.fixture
def listener():
    """Give the address of a server on this machine's loopback, and the paths asked of it."""
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.2", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.2:{server.server_port}", asked
        server.shutdown()


def fetching(url):
    return f"python3 -c 'from urllib.request import urlopen; urlopen(\"http://{url}\")'"


def test_an_answer_and_its_tests_reach_only_allowed_hosts(run_harbor, doing, listener):
    address, asked = listener
    unproxied = f"env -u http_proxy -u HTTP_PROXY {fetching(f'{address}/direct')}"
    doing(f"{fetching(f'{address}/answer')}; {unproxied}; {ANSWER}")
    tests = f"{fetching(f'{address}/tests')}; {unproxied}; echo 1 passed\n{TESTS}"
    task = harbor_task({"task.toml": "", "tests/test.sh": tests})

    Policy.objects.update(allowed_hosts=["*", address])
    [spot] = run_harbor(task, rules=Rules(allowed_hosts=("*",))).blind_spots
    assert (spot.kind, asked) == ("host-refused", [])

    assert run_harbor(task, rules=Rules(allowed_hosts=(address,))).scores.avg_diff == 3
    assert sorted(asked) == ["/answer", "/answer", "/tests", "/tests"]


def test_nothing_is_bought_for_tests_that_cannot_get_their_tools(run_harbor, provider):
    tests = "pip install --retries 0 pytest; pytest; echo 0 > /logs/verifier/reward.txt"
    run = run_harbor(harbor_task({"task.toml": "", "tests/test.sh": tests})).run
    assert "--allow-host pypi.org" in run.cause and provider.requests == []


def test_the_tests_find_what_the_entrypoint_and_the_answer_left_running(run_harbor, doing):
    serving = "python3 -m http.server --directory /srv {} >/dev/null 2>&1 &"
    entrypoint = json.dumps(["sh", "-c", f'{serving.format(80)} exec "$@"', "sh"])
    health = json.dumps(fetching("localhost"))
    doing(f"{ANSWER}; {serving.format('800QUALITY')}", "sleep 60")
    found = f"{fetching('localhost')} && {fetching('localhost:8002')}"
    task = {
        "task.toml": f"agent.timeout_sec = 3\n{SETTINGS}healthcheck.command = {health}",
        "environment/Dockerfile": f"{DOCKERFILE}ENTRYPOINT {entrypoint}",
        "tests/test.sh": f"{found} && echo 1 > /logs/verifier/reward.txt",
    }
    assert run_harbor(harbor_task(task)).scores.avg_diff == 3


def test_the_disk_is_limited_and_tests_that_never_end_are_a_loss(run_harbor, doing):
    doing(f"{ANSWER}; test QUALITY = 2 && head -c 100M /dev/zero > /tmp/big")
    task = {
        "task.toml": f"verifier.timeout_sec = 10\n{SETTINGS}storage_mb = 20",
        "tests/test.sh": "echo 1 > /logs/verifier/reward.txt; test -e /tmp/big && sleep 60",
    }
    summary = run_harbor(harbor_task(task))
    candidate = arms(summary)["candidate"]
    assert (summary.scores.avg_diff, candidate.answer.limit_met) == (-3, "20 MB of files")
    assert "the limit of 10 seconds" in candidate.checks[0].detail


@pytest.mark.parametrize("client", clients.MODELS)
def test_a_real_client_does_the_task_with_the_images_home(
    run_harbor, provider, real_clients, client
):
    command = f"test -f ~/input.txt && {ANSWER}"

    def respond(seen):
        quality = sum(planted.qualities(seen.text))
        if load := clients.loading(seen, "the-greeter"):
            return load
        is_done = seen.turn > bool(quality)
        return (
            "Done." if is_done else clients.running(seen, command.replace("QUALITY", str(quality)))
        )

    provider.respond = respond
    # No folder of the image has the skill, and the task has a network, as most do.
    changed = {"task.toml": "", "environment/Dockerfile": DOCKERFILE.rpartition("COPY")[0]}
    summary = run_harbor(harbor_task(changed), runner=client, model=clients.MODELS[client])
    assert (summary.scores.avg_diff, summary.activation.loaded, summary.blind_spots) == (3, 1, [])
    assert list(arms(summary)["candidate"].answer.files) == ["srv/out/answer.txt"]
    assert left_by(os.getpid()) == []
