"""Decodes bytes as text, and digests files."""

import hashlib
from collections.abc import Iterable

from evals.formats.findings import input_error
from evals.formats.limits import MAX_DOCUMENT_BYTES, MB

FETCH_LFS = "Fetch the file with `git lfs pull`; in GitHub Actions, check out with `lfs: true`"


def as_text(data: bytes) -> str | None:
    """Give the text without a BOM and with Unix line ends, or None for a binary file."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return None
    return None if "\0" in text else text.replace("\r\n", "\n").replace("\r", "\n")


def canonical(data: bytes) -> bytes:
    text = as_text(data)
    return data if text is None else text.encode()


def is_lfs_pointer(data: bytes) -> bool:
    is_marked = data.startswith(b"version https://git-lfs.github.com/spec/")
    return is_marked and len(data) < 1024 and b"\noid sha256:" in data


def read_text(data: bytes, file: str, limit: int = MAX_DOCUMENT_BYTES) -> str:
    if len(data) > limit:
        problem = f"the file has {len(data):,} bytes, over the limit of {limit // MB} MB"
        raise input_error(file, problem, "Shorten it, or split it into several files")
    text = as_text(data)
    if text is None:
        readable = data.decode(errors="replace").replace("\0", "\ufffd").partition("\ufffd")[0]
        line = readable.count("\n") + 1
        problem = "the file is not UTF-8 text" + (" (it holds NUL bytes)" if b"\0" in data else "")
        raise input_error(file, problem, "Save it as plain text, with the UTF-8 encoding", line)
    return text


def digest_of(parts: Iterable[tuple[str, bytes]]) -> str:
    digest = hashlib.sha256()
    for name, data in parts:
        digest.update(f"{name}\0{len(data)}\0".encode())
        digest.update(data)
    return digest.hexdigest()
