"""What the adapters share in writing out, and reading back, a turn that uses tools."""

import json
from typing import Any

from evals.providers.messages import Message, Request


def has_words(turn: Message) -> bool:
    """Providers refuse an empty text beside tool calls or results."""
    return bool(turn.text.strip()) or not (turn.tool_calls or turn.tool_results)


def made_up_id(request: Request, position: int) -> str:
    """For a call that came without one: unique in its conversation, and the same every time."""
    return f"call_{len(request.messages)}_{position}"


def as_text(value: object) -> str:
    # Unescaped, so that a lone surrogate is replaced on storing and cannot spoil the next request.
    return json.dumps(value, ensure_ascii=False)


def arguments_of(text: str) -> dict[str, Any]:
    """For where nothing but an object is accepted."""
    try:
        arguments = json.loads(text)
    except (RecursionError, ValueError):
        return {}
    return arguments if isinstance(arguments, dict) else {}
