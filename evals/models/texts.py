"""A long text is stored once, by its content, and documents hold a reference in its place.

A skill is in every request of its arm, and an answer in both of its judgements. Stored each time,
they would be most of the database.

A string is replaced by {"$parts": ["short text", [digest], ...]}, and any other value by
{"$json": [digest]}. No mapping whose keys a user chooses has lists for values, so neither can be
mistaken for a user's data.
"""

import hashlib
import json
import re
import zlib
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from django.db import models

from evals.documents import UnreadableDocumentError

# A shorter text takes less room where it is than in a row of its own.
SHORTEST_SHARED = 400
DIGESTS_PER_QUERY = 500

# A judge's prompt quotes texts that are stored already, between tags like these.
_QUOTING_TAG = re.compile(r"(\n?</?[\w-]{1,40}-[0-9a-f]{16}>\n{0,2})")


class StoredText(models.Model):
    digest = models.CharField(primary_key=True, max_length=40)
    compressed = models.BinaryField()

    def __str__(self) -> str:
        return self.digest


class TextUse(models.Model):
    """A text is kept for as long as any run uses it."""

    run = models.ForeignKey("Run", models.CASCADE, related_name="+", db_index=False)
    text = models.ForeignKey(StoredText, models.DO_NOTHING, related_name="uses")
    # Pruning a run drops its evidence, and keeps its plan.
    is_evidence = models.BooleanField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["run", "is_evidence", "text"], name="each_use_once")
        ]

    def __str__(self) -> str:
        return f"{self.text_id} in {self.run_id}"


@dataclass
class Packer:
    """This takes the long texts out of documents, and holds them until they are saved."""

    compressed: dict[str, bytes] = field(default_factory=dict)

    def pack(self, document: Any) -> Any:
        """Replace each long string, wherever it is."""
        match document:
            case dict():
                return {key: self.pack(value) for key, value in document.items()}
            case list():
                return [self.pack(value) for value in document]
            case str() if len(document) >= SHORTEST_SHARED:
                return {"$parts": self._parts(document)}
        return document

    def pack_fields(self, document: Mapping[str, Any]) -> dict[str, Any]:
        """Replace each large field whole, so that little is left however many strings it has."""
        packed = {}
        for name, value in document.items():
            if isinstance(value, str):
                packed[name] = self.pack(value)
            elif len(text := json.dumps(value)) >= SHORTEST_SHARED:
                packed[name] = {"$json": [self._keep(text)]}
            else:
                packed[name] = value
        return packed

    def save(self) -> None:
        """Store the texts that are new. One that no run comes to use is deleted by a prune."""
        for digests in _in_chunks(self.compressed):
            known = set(StoredText.objects.filter(pk__in=digests).values_list("pk", flat=True))
            new = [StoredText(each, self.compressed[each]) for each in digests if each not in known]
            StoredText.objects.bulk_create(new, ignore_conflicts=True)

    def _parts(self, text: str) -> list[str | list[str]]:
        parts = filter(None, _QUOTING_TAG.split(text))
        return [part if len(part) < SHORTEST_SHARED else [self._keep(part)] for part in parts]

    def _keep(self, text: str) -> str:
        content = text.encode()
        digest = hashlib.sha256(content).hexdigest()[:40]
        if digest not in self.compressed:
            self.compressed[digest] = zlib.compress(content, level=3)
        return digest


def uses_of(run_id: str, document: Any, *, is_evidence: bool) -> list[TextUse]:
    digests = sorted(set(_digests_in(document)))
    return [TextUse(run_id=run_id, text_id=each, is_evidence=is_evidence) for each in digests]


def keep_evidence(run_id: str, document: Any) -> None:
    """Keep the texts of a packed document for as long as this run has its evidence."""
    TextUse.objects.bulk_create(uses_of(run_id, document, is_evidence=True), ignore_conflicts=True)


def store_evidence(run_id: str, document: Any) -> Any:
    """Store a document's long texts for this run, and give what is left of it."""
    packer = Packer()
    packed = packer.pack(document)
    packer.save()
    keep_evidence(run_id, packed)
    return packed


def unpack(document: Any) -> Any:
    """Put the texts back. A document that was stored whole comes back as it is."""
    texts = {}
    for digests in _in_chunks(set(_digests_in(document))):
        for stored in StoredText.objects.filter(pk__in=digests):
            texts[stored.digest] = stored.compressed
    try:
        return _with_texts(document, texts)
    except (KeyError, zlib.error) as error:
        raise UnreadableDocumentError("A stored text is missing or damaged.") from error


def delete_unused_texts() -> int:
    """Delete some of the texts that no run uses, and say how many."""
    unused = StoredText.objects.filter(uses=None).values("pk")[:DIGESTS_PER_QUERY]
    return StoredText.objects.filter(pk__in=unused).delete()[0]


def _digests_in(document: Any) -> Iterator[str]:
    match document:
        case {"$json": [digest]}:
            yield digest
        case {"$parts": [*parts]}:
            yield from (part[0] for part in parts if isinstance(part, list))
        case dict():
            for value in document.values():
                yield from _digests_in(value)
        case list():
            for value in document:
                yield from _digests_in(value)


def _with_texts(document: Any, compressed: Mapping[str, bytes | memoryview]) -> Any:
    def text(digest: str) -> str:
        return zlib.decompress(compressed[digest]).decode()

    match document:
        case {"$json": [digest]}:
            return json.loads(text(digest))
        case {"$parts": [*parts]}:
            return "".join(text(part[0]) if isinstance(part, list) else part for part in parts)
        case dict():
            return {key: _with_texts(value, compressed) for key, value in document.items()}
        case list():
            return [_with_texts(value, compressed) for value in document]
    return document


def _in_chunks(digests: Collection[str]) -> Iterator[list[str]]:
    """They are sorted, so that two transactions which store the same texts cannot deadlock."""
    ordered = sorted(digests)
    for start in range(0, len(ordered), DIGESTS_PER_QUERY):
        yield ordered[start : start + DIGESTS_PER_QUERY]
