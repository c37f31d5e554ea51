"""The checks that other tools' suites need mean the same in every runner."""

import pytest
import yaml

from evals.formats.files.bundle import Bundle
from evals.kinds.comparison.planning.request import read_comparison
from tests.support import planted
from tests.support.clients import MODELS, loading
from tests.support.fake_provider import Say
from tests.support.talking import calling, cast, has_the_skill, in_turns

TRACKER = {"mcp": {"tracker": {"tools": {"get": {"replies": "Open."}}}}}


def test_loading_the_skill_is_no_step_and_every_message_can_be_searched(
    runner, measure, provider, arm
):
    def answer(seen):
        if runner in MODELS and (turn := loading(seen, "greeter")):
            return turn
        if seen.turn > (runner in MODELS and has_the_skill(seen)):
            return "Done."
        return Say("Let me look.", tool_calls=calling(seen, "mcp__tracker__get").tool_calls)

    provider.respond = cast(answer)
    checks = {"must_contain": "me look", "all_messages": True, "max_tool_calls": 1, "max_turns": 1}
    summary = measure(runner, mocks=TRACKER, assertions=checks)
    for side in ("baseline", "candidate"):
        assert [each.passed for each in arm(summary, side).checks] == [True, True, False]


@pytest.mark.parametrize(("written", "passes"), [("two", True), ("three", False)])
def test_vallys_commands_and_file_tools_are_checked(
    written, passes, measure, provider, arm, needs_bubblewrap
):
    command = {"command": "cat a.txt; exit 3", "expected_exit_code": 3, "stdout_contains": "two"}
    graders = [
        {"type": "run-command", "config": command},
        {"type": "run-command", "config": {"command": "test", "args": ["-e", "made"]}},
        {"type": "tool-calls", "config": {"required": [{"name": "^create$", "path": r"a\.txt$"}]}},
    ]
    stimulus = {"name": "a", "prompt": "Go", "environment": {"commands": ["touch made"]}}
    suite = yaml.dump({"stimuli": [stimulus | {"graders": graders}]})
    comparison = read_comparison(
        Bundle.from_uploads([("SKILL.md", planted.skill_text().encode())]),
        suite=Bundle.from_uploads([("eval.yaml", suite.encode())]),
    )
    provider.respond = cast(
        in_turns(lambda s: calling(s, "write_file", path="a.txt", content=written))
    )
    summary = measure("agent", comparison)
    assert [each.passed for each in arm(summary).checks] == [True, passes]
    assert not any(each.passed for each in arm(summary, "baseline").checks)
