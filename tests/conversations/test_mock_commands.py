"""Any program in the sandbox can run a mock command, and none can read its replies."""

import threading
import time

import pytest

from evals.runners.counterparts import services
from evals.workspace.spec import Sandbox
from tests.support.talking import blocks_of, cast, commanding, in_turns, is_for_a_service, replying

SECRET = "lint failed in zebra.py"
GH = {"commands": {"gh": {"replies": [{"match": "pr checks", "text": SECRET, "exit_code": 3}]}}}
SIMULATED = {"commands": {"gh": {"about": "It has one pull request."}}}
SCRIPT = (
    "import subprocess as s; r = s.run(['gh', 'pr', 'checks'], capture_output=True, text=True); "
    "print(r.returncode, len(r.stdout))"
)


def running(*commands):
    return in_turns(*(lambda seen, each=each: commanding(seen, each) for each in commands))


@pytest.fixture
def in_a_shell(measure, provider, needs_bubblewrap, arm):
    def in_a_shell(*commands, service=None, **task):
        provider.respond = cast(running(*commands), service=service)
        return measure("agent", allow=("shell",), **task)

    return in_a_shell


@pytest.mark.parametrize("kind", ["bubblewrap", "container", "none"])
def test_a_scripts_call_is_answered_checked_and_shown_to_the_judge(
    kind, request, measure, provider, arm
):
    request.getfixturevalue("containers" if kind == "container" else "needs_bubblewrap")
    provider.respond = cast(running(f'python3 -c "{SCRIPT}"'))
    task = {"mocks": GH, "assertions": {"called": "pr checks"}}
    summary = measure("agent", allow=("python3",), sandbox=Sandbox(kind=kind), **task)
    script, call = arm(summary).answer.masked_actions
    assert script.output == f"3 {len(SECRET) + 1}" and arm(summary).checks[0].passed
    assert str(call) == f"Called gh pr checks\nfailed\n| {SECRET}"


def test_the_replies_are_not_in_the_sandbox_nor_the_mock_in_the_tests(in_a_shell, arm):
    search = "cat $(command -v gh); env; grep -rsl 'zebr[a]' /opt /workspace /skills /tmp"
    summary = in_a_shell(search, mocks=GH, verify="! test -e /opt/bin/gh")
    [told] = [
        result.text for each in arm(summary).answer.transcript for result in each.tool_results
    ]
    assert "/dev/tcp" in told and "zebra" not in told and told.startswith("Exit code 1")
    assert arm(summary).checks[0].passed


def test_arguments_and_piped_text_arrive_as_they_are_and_a_loops_input_is_left(in_a_shell, arm):
    odd = "printf 'a\\nb' | gh new '' 'é $x' --body-file -"
    loop = "seq 3 | while read n; do gh view $n & done; sleep 1"
    summary = in_a_shell(odd, loop, mocks={"commands": {"gh": {"replies": ["ok"]}}})
    first, *views = arm(summary).answer.service_calls
    assert first == "gh new  é $x --body-file - a\nb"
    assert sorted(views) == ["gh view 1", "gh view 2", "gh view 3"]


def test_the_simulator_is_told_what_it_has_replied(in_a_shell, provider):
    numbers = iter(range(9))
    in_a_shell("gh a; gh b", mocks=SIMULATED, service=lambda _: replying(f"No. {next(numbers)}"))
    _, second = filter(is_for_a_service, provider.requests)
    assert (blocks_of(second, "call"), blocks_of(second, "reply")) == (["gh a", "gh b"], ["No. 0"])


def test_a_slow_simulator_costs_a_command_none_of_its_time(in_a_shell, arm, monkeypatch):
    def slowly(seen):
        # Both clocks leap, as if the provider had taken an hour.
        waited.set()
        return replying("Here.")

    waited, clock = threading.Event(), time.monotonic
    late = type("Clock", (), {"monotonic": staticmethod(lambda: clock() + 3600 * waited.is_set())})
    for module in ("workspace.processes", "runners.agent.turns", "runners.counterparts.scene"):
        monkeypatch.setattr(f"evals.{module}.time", late)
    answer = arm(in_a_shell("gh view; sleep 0.3", mocks=SIMULATED, service=slowly)).answer
    assert (answer.stop, answer.actions[0].exit_code) == ("finished", 0)


def test_polling_without_end_stops_buying_and_gets_no_score(in_a_shell, provider, monkeypatch):
    monkeypatch.setattr(services, "MOST_SIMULATED_CALLS", 3)
    summary = in_a_shell("while gh run view; do :; done", mocks=SIMULATED)
    assert sum(map(is_for_a_service, provider.requests)) == 3
    assert "3 calls that the simulator answers" in summary.pairs[0].unscored_reason
    assert [spot.kind for spot in summary.blind_spots] == ["endless"]
