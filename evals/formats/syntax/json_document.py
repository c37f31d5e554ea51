"""Parses JSON as a Document. A scan finds the lines, which `json` does not keep."""

import json
import re

from evals.formats.findings import Findings, input_error, quoted
from evals.formats.syntax.document import Document, Place, Unquoted, check_size
from evals.formats.syntax.hints import json_fix

# The closing quote is optional so that an unclosed string is scanned only once.
_TOKEN = re.compile(
    r'(?P<string>"(?:[^"\\]++|\\.)*+"?)(?P<colon>\s*+:)?|[\[\]{}]|[^\s"\[\]{},:]++', re.DOTALL
)


def parse_json(text: str, file: str, findings: Findings) -> Document:
    document = Document(file, findings)
    repeated = _scan(text, document)
    try:
        document.value = json.loads(
            text, parse_int=Unquoted, parse_float=Unquoted, parse_constant=str
        )
    except json.JSONDecodeError as error:
        problem = f"this is not valid JSON at column {error.colno}: {error.msg.removesuffix(' at')}"
        raise input_error(file, problem, json_fix(text, error.lineno), error.lineno) from error
    for place in repeated:
        document.error(place, f"the key {quoted(str(place[-1]))} is repeated", "Keep one of them")
    return document


def _scan(text: str, document: Document) -> list[Place]:
    """Record each value's line, enforce the limits, and return the keys that are repeated."""
    # This holds the current key of each open object, and the current index of each open array.
    steps: list[str | int] = []
    keys_seen: list[set[str]] = []
    repeated: list[Place] = []
    line = 1
    position = values = 0
    for tokens, token in enumerate(_TOKEN.finditer(text)):
        line += text.count("\n", position, token.start())
        position = token.start()
        if token[0] in ("]", "}"):
            del steps[-1:], keys_seen[-1:]
        elif token["colon"] and steps:
            steps[-1] = key = _key(token["string"])
            if key in keys_seen[-1]:
                repeated.append(tuple(steps))
            keys_seen[-1].add(key)
            document.lines[tuple(steps)] = line
        else:
            values += 1
            if steps and isinstance(steps[-1], int):
                steps[-1] += 1
            document.lines.setdefault(tuple(steps), line)
            if token[0] in ("[", "{"):
                steps.append(-1 if token[0] == "[" else "")
                keys_seen.append(set())
        # Valid JSON has at most three tokens to a value; broken JSON may have no values at all.
        check_size(document.file, line, depth=len(steps), values=max(values, tokens // 3))
    return repeated


def _key(literal: str) -> str:
    try:
        return str(json.loads(literal))
    except json.JSONDecodeError:
        return literal
