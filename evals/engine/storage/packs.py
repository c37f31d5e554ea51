"""Stores uploaded commits, and gives them to this machine's mirror when it lacks them."""

import hashlib
from collections.abc import Collection, Iterable, Sequence
from datetime import timedelta
from tempfile import TemporaryFile

from django.utils import timezone

from evals import documents
from evals.commits.git import GitError
from evals.commits.mirror import Mirror
from evals.engine.storage.transactions import engine_transaction, lock_by_name
from evals.formats.suites.pins import PINS_FILE
from evals.formats.suites.suite import SuiteContent
from evals.models import Pack, PackChunk, ParsedSuite

# An upload is kept this long for the suite that is about to follow it.
TIME_TO_BE_USED = timedelta(days=1)


@engine_transaction
def store_chunk(content: bytes) -> str:
    digest = hashlib.sha256(content).hexdigest()
    PackChunk.objects.bulk_create(
        [PackChunk(digest, content)],
        update_conflicts=True,
        unique_fields=["digest"],
        update_fields=["sent_at"],
    )
    return digest


def store_pack(chunks: Sequence[str], commits: Sequence[str], beyond: Sequence[str]) -> None:
    """It is unpacked first, so that the server claims no commit that it could not give."""
    known = uploaded_commits()
    if not known >= set(beyond):
        raise GitError("it rests on a commit that the server does not have")
    if known >= set(commits):
        return
    restore(beyond)
    pack = Pack(chunks=list(chunks), commits=sorted(commits), beyond=sorted(beyond))
    _unpack(pack)
    engine_transaction(pack.save)()


def uploaded_commits() -> set[str]:
    return {commit for pack in _packs() for commit in pack.commits}


def restore(commits: Collection[str]) -> None:
    if not commits:
        return
    mirror = Mirror()
    if lacking := [each for each in commits if not mirror.has(each)]:
        with mirror.lock:
            for pack in _needed_for(lacking, _packs()):
                if not all(map(mirror.has, pack.commits)):
                    _unpack(pack)


@engine_transaction
def delete_unused_packs() -> None:
    lock_by_name("versions")
    packs, lately = _packs(), timezone.now() - TIME_TO_BE_USED
    suites = ParsedSuite.objects.filter(version__manifest__has_key=PINS_FILE).iterator()
    tasks = (task for each in suites for task in documents.load(SuiteContent, each.data).tasks)
    used = {commit for task in tasks for commit in task.commits}
    used.update(commit for pack in packs if pack.created_at > lately for commit in pack.commits)
    kept = _needed_for(used, packs)
    Pack.objects.filter(pk__in=[pack.pk for pack in packs if pack not in kept]).delete()
    chunks = [digest for pack in kept for digest in pack.chunks]
    PackChunk.objects.filter(sent_at__lt=lately).exclude(pk__in=chunks).only("pk").delete()


def _needed_for(commits: Iterable[str], packs: Sequence[Pack]) -> list[Pack]:
    """A pack rests only on earlier ones, and they are given in that order."""
    wanted, needed = set(commits), []
    for pack in reversed(packs):
        if not wanted.isdisjoint(pack.commits):
            wanted.update(pack.beyond)
            needed.append(pack)
    return needed[::-1]


@engine_transaction
def _packs() -> list[Pack]:
    return list(Pack.objects.order_by("pk"))


def _unpack(pack: Pack) -> None:
    with TemporaryFile() as file:
        file.writelines(map(_content_of, pack.chunks))
        file.seek(0)
        Mirror().unpack(file, pack.commits)


@engine_transaction
def _content_of(digest: str) -> bytes:
    if (chunk := PackChunk.objects.filter(pk=digest).first()) is None:
        raise GitError(f"the chunk {digest} was not sent")
    return bytes(chunk.content)
