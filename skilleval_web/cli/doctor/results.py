"""What one check found."""

from enum import StrEnum
from typing import NamedTuple


class Status(StrEnum):
    OK = "ok"
    # Only some runs need what is missing, or it was not checked.
    NOTE = "note"
    PROBLEM = "problem"


class Result(NamedTuple):
    status: Status
    subject: str
    detail: str


def lacking(subject: str, detail: str, *, is_needed: bool) -> Result:
    return Result(Status.PROBLEM if is_needed else Status.NOTE, subject, detail)
