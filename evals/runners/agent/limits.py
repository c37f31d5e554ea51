"""The fixed limits of an agent's answer. docs/agents.md states the same figures."""

from evals.formats.limits import MB

# At most this much of the changed files' content is stored with one turn.
KEPT_BYTES = 2 * MB

READ_CHARACTERS = 60_000
OUTPUT_CHARACTERS = 16_000
DIFF_CHARACTERS = 200_000
DIFF_FILES = 300

# A judge is shown this much of each action.
ACTION_COMMAND_CHARACTERS = 1000
ACTION_OUTPUT_CHARACTERS = 1000
ACTIONS_CHARACTERS = 60_000


def shortened(text: str, room: int) -> str:
    """Cut the middle out of a long text, since a test run or a traceback ends with what matters."""
    if len(text) <= room:
        return text
    half = room // 2
    gap = f"\n[… {len(text) - 2 * half:,} characters left out …]\n"
    return text[:half] + gap + text[len(text) - half :]
