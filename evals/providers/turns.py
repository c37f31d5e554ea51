"""What the adapters share in writing out, and reading back, a turn that uses tools."""

import json
from typing import Any

from evals.providers.messages import Message, Request


def has_words(turn: Message) -> bool:
    """Say whether to send the text. Providers refuse an empty one beside tool calls or results."""
    return bool(turn.text.strip()) or not (turn.tool_calls or turn.tool_results)


def made_up_id(request: Request, position: int) -> str:
    """Make an id for a call that has none. It is unique in its conversation, and repeatable."""
    return f"call_{len(request.messages)}_{position}"


def as_text(value: object) -> str:
    # Nothing is escaped, so a lone surrogate is replaced on storing and cannot spoil a request.
    return json.dumps(value, ensure_ascii=False)


def arguments_of(text: str) -> dict[str, Any]:
    """Parse a call's arguments for an API that takes only an object. Anything else gives {}."""
    try:
        arguments = json.loads(text)
    except (RecursionError, ValueError):
        return {}
    return arguments if isinstance(arguments, dict) else {}
