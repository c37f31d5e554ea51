"""Text stays text in Markdown, whoever wrote it. The Action imports this without Django."""

import re


def literal(text: str) -> str:
    """Put text in a code span, where no host makes a link, a mention, an image or HTML of it."""
    return code(text.replace("|", "\\|"))


def escaped(text: str) -> str:
    """Escape one of our own sentences, since it may hold a name that a user chose."""
    return re.sub(r"([\\`*_\[\]<>|#&~@$!])", r"\\\1", " ".join(text.split()))


def code(text: str) -> str:
    line = " ".join(text.split())
    if not line:
        return ""
    fence = "`" * (longest_fence(line) + 1)
    return f"{fence} {line} {fence}"


def longest_fence(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
