"""Sheets, documents and decks are zips of XML parts that refer to each other.

Their libraries know only some of the parts, and pass over the others without a word.
"""

import posixpath
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple, Self
from urllib.parse import unquote
from xml.etree.ElementTree import Element, fromstring
from zipfile import ZipFile


class _Relation(NamedTuple):
    kind: str
    target: str
    is_external: bool


class Part:
    """Its elements and attributes go by their names alone, but `r:id` and its kin by `r:NAME`."""

    def __init__(self, archive: ZipFile, path: str) -> None:
        self._archive = archive
        self.path = path

    @classmethod
    def main_of(cls, file: str) -> Self:
        return next(cls(ZipFile(file), "").related("officeDocument"))

    @property
    def data(self) -> bytes:
        return self._archive.read(self.path)

    @cached_property
    def root(self) -> Element:
        root = fromstring(self.data)
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
            element.attrib = {_plain(name): value for name, value in element.items()}
        # The same content stands there once more for each older program.
        for choices in list(root.iter("AlternateContent")):
            del choices[1:]
        return root

    def related(self, *kinds: str) -> Iterator[Self]:
        numbers = (number for number, each in self._relations.items() if each.kind in kinds)
        return filter(None, map(self.at, numbers))

    def at(self, number: str | None) -> Self | None:
        relation = self._relations.get(number or "")
        if not relation or relation.is_external:
            return None
        target = posixpath.join("/", posixpath.dirname(self.path), unquote(relation.target))
        path = posixpath.normpath(target).lstrip("/")
        return type(self)(self._archive, path) if path in self._archive.NameToInfo else None

    def address(self, number: str | None) -> str:
        relation = self._relations.get(number or "")
        return relation.target if relation and relation.is_external else ""

    @cached_property
    def _relations(self) -> dict[str, _Relation]:
        folder, name = posixpath.split(self.path)
        path = posixpath.join(folder, "_rels", f"{name}.rels")
        listed = Part(self._archive, path).root if path in self._archive.NameToInfo else ()
        return {
            each.attrib["Id"]: _Relation(
                posixpath.basename(each.attrib["Type"]),
                each.attrib["Target"],
                each.get("TargetMode") == "External",
            )
            for each in listed
        }


def _plain(attribute: str) -> str:
    namespace, _, name = attribute.rpartition("}")
    return f"r:{name}" if namespace.endswith("/relationships") else name


def text_in(element: Element, *names: str) -> str:
    return "".join(each.text or "" for each in element.iter() if each.tag in names)


def outermost(element: Element, name: str) -> Iterator[Element]:
    """Find the elements of this name, whatever they are wrapped in, but not within each other."""
    for child in element:
        yield from [child] if child.tag == name else outermost(child, name)
