"""`make test-live` is run here against the loopback provider, as nothing else would run it."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.fake_provider import Say


def capable_model(seen):
    if seen.tools:
        call = Say("", tool_calls=[("look_up", {"city": "Oslo"})])
        return seen.tool_results[0] if seen.tool_results else call
    if seen.schema:
        return '{"working": "2 + 3", "total": 5}'
    return "Paris" if "France" in seen.text else Say("One, two", stop="cut-off")


@pytest.mark.parametrize(("flags", "calls"), [(["--live"], 5), ([], 0)])
def test_the_live_tests_call_a_provider_with_a_key_only_when_asked(provider, flags, calls):
    provider.respond = capable_model
    left_out = {"ANTHROPIC_API_KEY", "GEMINI_API_KEY", "SKILLEVAL_LIVE_MODELS"}

    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", *flags, "tests/live"],
        cwd=Path(__file__).parents[2],
        env={name: value for name, value in os.environ.items() if name not in left_out},
        capture_output=True,
        text=True,
    )

    assert (result.returncode, len(provider.requests)) == (0, calls), result.stdout
