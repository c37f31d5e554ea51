"""Large skills and long agent sessions, in text that compresses no better than prose."""

import random
import string

from tests.support.fake_provider import Say
from tests.support.graded import grading


def prose(size, seed):
    draw = random.Random(seed)
    words = ("".join(draw.choices(string.ascii_lowercase, k=7)) for _ in range(size // 8))
    return " ".join(words)


def long_session(turns):
    """Each turn writes 2 KB, and reads back what the turn before it wrote."""

    def respond(seen):
        if seen.is_judge or seen.turn >= turns - 1:
            return grading()(seen)
        content = prose(2000, f"{seen.turn} of {turns}, {len(seen.system)}")
        calls = [
            ("read_file", {"path": "notes.txt"}),
            ("write_file", {"path": "notes.txt", "content": content}),
        ]
        return Say(prose(300, content), tool_calls=calls)

    return respond
