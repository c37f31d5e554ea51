"""Every key of another tool's suite is claimed by its reader, or else named as not honoured.

A reader claims what it translates and what has no bearing. So a key that it forgets, or that the
tool adds later, cannot be dropped in silence.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel

from evals.formats.syntax.document import Document, Place


@dataclass
class KeyAccount:
    """This is the account of one task, over all the documents that bear on it."""

    documents: dict[str, Document] = field(default_factory=dict)
    # All that lies under one of these is accounted for.
    _claimed: set[tuple[str, Place]] = field(default_factory=set)
    # A reader has looked into these, so each of their keys is asked about by itself.
    _opened: set[tuple[str, Place]] = field(default_factory=set)

    def open(self, document: Document, place: Place) -> None:
        self.documents[document.file] = document
        self._opened.update((document.file, place[:end]) for end in range(len(place) + 1))

    def claim(self, document: Document, place: Place) -> None:
        self.open(document, place[:-1])
        self._claimed.add((document.file, place))

    def claim_as_read(self, document: Document, place: Place, value: object) -> None:
        """Claim the keys that a model has fields for. A `dict[str, Any]` is for a later reading."""
        written = document.at(place)
        if isinstance(value, BaseModel) and isinstance(written, dict):
            self.open(document, place)
            for name, about in type(value).model_fields.items():
                if about.annotation != dict[str, Any] and (key := about.alias or name) in written:
                    self.claim_as_read(document, (*place, key), getattr(value, name))
        elif isinstance(value, list) and value and isinstance(value[0], BaseModel):
            is_listed = isinstance(written, list)
            for index, each in enumerate(value):
                self.claim_as_read(document, (*place, index) if is_listed else place, each)
        else:
            self.claim(document, place)

    def unclaimed(self, document: Document, place: Place, besides: Place = ()) -> Iterator[Place]:
        """Give those under a place that have a value, apart from all that is under `besides`."""
        written = document.at(place)
        if not written or (document.file, place) in self._claimed or (place and place == besides):
            return
        if (document.file, place) not in self._opened or not isinstance(written, dict | list):
            yield place
            return
        for step in written if isinstance(written, dict) else range(len(written)):
            yield from self.unclaimed(document, (*place, step), besides)
