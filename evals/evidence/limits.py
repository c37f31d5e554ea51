"""How much of an answer is stored and shown. docs/agents.md states the same figures."""

from evals.formats.limits import MB

# This much of the changed files' content is stored with an answer.
KEPT_BYTES = 10 * MB

# A model is told this much of a command's output.
OUTPUT_CHARACTERS = 16_000
DIFF_CHARACTERS = 200_000
DIFF_FILES = 300

# A judge is shown this much each of an action's text and its output.
ACTION_CHARACTERS = 1000
# What an answer sends to a service, such as an issue's text, is often its real work.
SERVICE_CALL_CHARACTERS = 16_000
ACTIONS_CHARACTERS = 60_000


def shortened(text: str, room: int) -> str:
    """Cut the middle out of a long text, since a test run or a traceback ends with what matters."""
    if len(text) <= room:
        return text
    half = room // 2
    gap = f"\n[… {len(text) - 2 * half:,} characters left out …]\n"
    return text[:half] + gap + text[len(text) - half :]
