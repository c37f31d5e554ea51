"""These hints guess the mistake behind a syntax error. A parser says only what it expected."""

import re

_PASTED = (
    (r"\A\s*+```", "Remove the ``` lines of the Markdown code fence"),
    ("\xa0", "Replace the no-break spaces here with ordinary ones"),
)
_YAML = (*_PASTED, (r"(?m)^ *+\t", "Indent with spaces, not tabs"))
_JSON = (
    *_PASTED,
    (r"\A\s*+\Z", "Fill in the file; it is empty or cut short"),
    (r"(?m)^[ \t]*+(//|/\*|#)", "Remove the comment; JSON has none"),
    (r",\s*+[\]}]", "Remove the comma after the last item"),
    ("[“”]", "Use straight double quotes around keys and text"),
)


def yaml_fix(text: str, line: int) -> str:
    usual = "Check the indent, and put text with `: `, `\\` or a leading symbol in single quotes"
    return _fix(text, line, _YAML) or usual


def json_fix(text: str, line: int) -> str:
    return _fix(text, line, _JSON) or "Check the double quotes, commas and brackets around it"


def _fix(text: str, line: int, hints: tuple[tuple[str, str], ...]) -> str | None:
    # A fault is often noticed one line late.
    near = "\n".join(text.split("\n", line)[max(line - 2, 0) : line])
    return next((fix for sign, fix in hints if re.search(sign, near)), None)
