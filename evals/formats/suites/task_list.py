"""What the list-shaped formats share: a list of entries, each with an id of its own."""

from collections.abc import Iterator

from evals.formats.findings import quoted
from evals.formats.limits import MAX_TASKS
from evals.formats.syntax.document import Document, Place
from evals.numbers import plural


def entries(
    document: Document, key: str, noun: str, *, bare_is_usual: bool = False
) -> Iterator[tuple[Place, str]]:
    """Give each entry's place, and what to call it in a message.

    The list may be under `key`, or be the whole document.
    """
    place: Place = () if isinstance(document.value, list) else (key,)
    items = document.at(place)
    if not isinstance(items, list) or not items:
        document.error(place, f"there is no list of {plural(noun)}", f"List them under `{key}`")
        return
    if len(items) > MAX_TASKS:
        problem = f"there are {len(items):,} {plural(noun)}, over the limit of {MAX_TASKS:,}"
        document.error(place, problem, "Split the suite")
        return
    if not (place or bare_is_usual):
        document.warn(
            (), f"the {plural(noun)} are a bare list", f"Put the list under the key `{key}`"
        )
    taken: set[str] = set()
    for index in range(len(items)):
        given = document.at((*place, index, "id"))
        name = given.strip() if isinstance(given, str) else ""
        if name in taken:
            problem = f"the id {quoted(name)} is used twice"
            document.error((*place, index, "id"), problem, f"Give each {noun} an id of its own")
        if name:
            taken.add(name)
        yield (*place, index), f"{noun} {quoted(name) if name else f'number {index + 1}'}"
