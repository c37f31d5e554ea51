"""A task may ask for a file in words alone, and a chat reply can never be that file."""

import re

from judges.tasks import Task

_DOCUMENT = r"(?:xlsx|xlsm|docx|pptx|pdf|png|jpe?g|gif)"
_MAKE = r"\b(?:make|create|build|generate|produce|export|save|give me)\b"
# Code that makes a file can be given in a reply.
_ABOUT_CODE = re.compile(r"(?i)\b(?:how (?:do|can|to|would)|script|function|code|snippet)\b")
_MAKES_A_DOCUMENT = re.compile(rf"(?i){_MAKE}[^.?!\n]{{0,80}}\.{_DOCUMENT}\b")
_EXPECTS_A_FILE = re.compile(
    r"(?i)(?:\bfile|\w\.[a-z]{2,5})\b[`'\"]? (?:exists|(?:is|was) (?:created|saved|produced))"
)


def asks_for_a_document(task: Task) -> bool:
    """Only a program can write such a file."""
    return bool(_MAKES_A_DOCUMENT.search(task.prompt)) and not _ABOUT_CODE.search(task.prompt)


def asks_for_a_file(task: Task) -> bool:
    expectations = (each.description for each in task.rubric.dimensions) if task.rubric else ()
    return asks_for_a_document(task) or any(map(_EXPECTS_A_FILE.search, expectations))
