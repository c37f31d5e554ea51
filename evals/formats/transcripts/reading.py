"""Opens the transcripts that were named, and no other file."""

import json
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from evals.formats.findings import Finding, Findings, InputError, input_error
from evals.formats.limits import MAX_TRANSCRIPT_LINE_BYTES, MB
from evals.formats.transcripts.claude_code import ClaudeCodeReader
from evals.formats.transcripts.codex import CodexReader
from evals.formats.transcripts.session import Called, Json, Ran, Read, Session

_READERS = (ClaudeCodeReader, CodexReader)
_WHERE = "Give a .jsonl file from ~/.claude/projects or ~/.codex/sessions, as its client wrote it"


def read_sessions(paths: Sequence[Path]) -> tuple[list[Session], tuple[Finding, ...]]:
    """Give each session once, with what its subagents did, and warnings about the other files."""
    findings, read = Findings(), []
    for path in dict.fromkeys(paths):
        try:
            read.append(read_transcript(path))
        except InputError as error:
            findings.error(error.errors[0])
    sessions: dict[str, Session] = {}
    for each in (each for each in read if not each.is_a_subagents):
        if not each.request:
            findings.warn(Finding(each.file, None, "it holds no request", "It is passed over"))
        elif each.id not in sessions or len(each.events) > len(sessions[each.id].events):
            sessions[each.id] = each
    for each in (each for each in read if each.is_a_subagents):
        if parent := sessions.get(each.id):
            parent.events += (e for e in each.events if isinstance(e, Ran | Called | Read))
            parent.instructions += each.instructions
            parent.tools |= each.tools
        else:
            fix = "Give it together with the transcript of the session that started it"
            findings.warn(Finding(each.file, None, "it is a subagent's, and is passed over", fix))
    return list(sessions.values()), findings.settle()


def read_transcript(path: Path) -> Session:
    reader: ClaudeCodeReader | CodexReader | None = None
    try:
        for line in _lines(path):
            reader = reader or next((r(str(path)) for r in _READERS if r.recognises(line)), None)
            if reader:
                reader.note(line)
    except IsADirectoryError as error:
        raise input_error(str(path), "this is a folder", "Name each transcript in it") from error
    except OSError as error:
        raise input_error(str(path), f"it cannot be read ({error.strerror})", _WHERE) from error
    if not (reader and reader.session.id):
        raise input_error(str(path), "this is no transcript of Claude Code or Codex", _WHERE)
    return reader.session


def _lines(path: Path) -> Iterator[Json]:
    """A client that is still running may have written only a part of its last line."""
    fault, has_begun = None, False
    with path.open("rb") as file:
        lines = iter(partial(file.readline, MAX_TRANSCRIPT_LINE_BYTES), b"")
        for number, data in enumerate(lines, start=1):
            if len(data) == MAX_TRANSCRIPT_LINE_BYTES:
                problem = f"the line is over the limit of {MAX_TRANSCRIPT_LINE_BYTES // MB} MB"
                raise input_error(str(path), problem, "Delete it from a copy", number)
            if not data.strip():
                continue
            if fault:
                raise fault
            try:
                line = json.loads(data.decode("utf-8-sig"))
            except (ValueError, RecursionError) as error:
                kind = "UTF-8 text" if isinstance(error, UnicodeError) else "one JSON value"
                fix = "Delete it from a copy of the file" if has_begun else _WHERE
                fault = input_error(str(path), f"the line is not {kind}", fix, number)
                continue
            if isinstance(line, dict):
                has_begun = True
                yield line
