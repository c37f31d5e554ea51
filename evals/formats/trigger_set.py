"""A trigger set: queries, and whether each should make a host load the skill."""

import json
from collections.abc import Iterable, Iterator

from evals.formats.files import layout
from evals.formats.files.bundle import Bundle
from evals.formats.findings import Finding, Findings, quoted
from evals.formats.suites.task_list import entries
from evals.formats.syntax.document import Document, Place, keys_of
from evals.formats.syntax.fields import Entry, Words
from evals.formats.syntax.lone_file import parse_lone_file
from judges.values import Text, Value

_LIST_KEYS = ("queries", "evals", "triggers", "cases", "tests")
_WAZA_LISTS = {"should_trigger_prompts": True, "should_not_trigger_prompts": False}


class Query(Value):
    text: Text
    should_trigger: bool


class _QueryEntry(Entry):
    query: Words
    should_trigger: bool


class _WazaEntry(Entry):
    prompt: Words


def read_trigger_set(bundle: Bundle) -> tuple[tuple[Query, ...], tuple[Finding, ...]]:
    """Read one file, or several as one set, such as a training and a validation split."""
    findings = Findings()
    queries: dict[str, bool] = {}
    is_split = len(bundle.files) > 1 and all(
        layout.looks_like_trigger_set(*file) for file in bundle.files.items()
    )
    for part in map(bundle.only, bundle.files) if is_split else [bundle]:
        _add_queries(parse_lone_file(part, findings), queries)
    found = tuple(Query(text=text, should_trigger=wanted) for text, wanted in queries.items())
    return found, findings.settle()


def _add_queries(document: Document, queries: dict[str, bool]) -> None:
    for place, query in _written_queries(document):
        text = query.text.strip()
        if queries.get(text, query.should_trigger) != query.should_trigger:
            problem = f"{quoted(text)} both should and should not trigger"
            document.error(place, problem, "Remove one of the two")
        elif text in queries:
            document.warn(place, f"{quoted(text)} is repeated, and counts once", "Remove it")
        queries[text] = query.should_trigger


def _written_queries(document: Document) -> Iterator[tuple[Place, Query]]:
    if not _WAZA_LISTS.keys().isdisjoint(document.keys_at(())):
        yield from _waza_queries(document)
        return
    key = next((key for key in _LIST_KEYS if key in document.keys_at(())), _LIST_KEYS[0])
    for place, subject in entries(document, key, "query", bare_is_usual=True):
        keys = keys_of(_QueryEntry)
        document.check_keys(place, [*keys, "id", "split", "note"], subject, vital=keys)
        if entry := document.read(_QueryEntry, place, subject):
            yield place, Query(text=entry.query, should_trigger=entry.should_trigger)


def _waza_queries(document: Document) -> Iterator[tuple[Place, Query]]:
    for key, wanted in _WAZA_LISTS.items():
        for place, subject in entries(document, key, "query") if document.at((key,)) else ():
            if entry := document.read(_WazaEntry, place, subject):
                yield place, Query(text=entry.prompt, should_trigger=wanted)


def on_one_line(text: str) -> str:
    return " ".join(text.split())


def trigger_set_text(queries: Iterable[Query]) -> str:
    entries = ({"query": each.text, "should_trigger": each.should_trigger} for each in queries)
    return "[\n" + ",\n".join(f"  {json.dumps(e, ensure_ascii=False)}" for e in entries) + "\n]\n"


def own_trigger_set(folder: Bundle) -> Bundle | None:
    """Find the trigger set in a skill's folder or its evals/, whatever its files are called."""
    paths = [
        path
        for path, data in sorted(folder.files.items())
        if path.removeprefix("evals/").count("/") == 0 and layout.looks_like_trigger_set(path, data)
    ]
    return folder.only(*paths) if paths else None
