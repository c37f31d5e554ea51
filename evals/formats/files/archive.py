"""Reads and writes zips in memory. Nothing is ever unpacked to disk."""

import io
import stat
import zipfile
import zlib
from collections.abc import Mapping

from evals.formats.files.intake import Intake
from evals.formats.findings import input_error, quoted

_DIRECTORY_RECORD = b"PK\x01\x02"
_ENCRYPTED = 0x1
# zipfile cannot bound what one read of bzip2 or LZMA unpacks to.
_BOUNDED_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OverflowError, ValueError)


def is_zip(name: str, data: bytes) -> bool:
    return name.lower().endswith(".zip") or data.startswith(b"PK\x03\x04")


def zip_files(files: Mapping[str, bytes]) -> bytes:
    """Zip `files`. The same files always give the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path in sorted(files):
            entry = zipfile.ZipInfo(path)
            entry.external_attr = (stat.S_IFREG | 0o644) << 16
            archive.writestr(entry, files[path], zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def unzip(data: bytes, intake: Intake) -> dict[str, bytes]:
    intake.check_file_size(intake.source, len(data))
    # Opening a zip builds an object for each entry, so count them first.
    intake.check_entry_count(data.count(_DIRECTORY_RECORD))
    try:
        with zipfile.ZipFile(io.BytesIO(data), metadata_encoding="utf-8") as archive:
            entries = _admitted(archive, intake)
            return {path: _read(archive, entry) for path, entry in entries.items()}
    except UnicodeDecodeError as error:
        fix = "Rename the files with accents, or zip with a tool that writes UTF-8 names"
        raise input_error(intake.source, "a file name in the zip is not UTF-8", fix) from error
    except _DAMAGE as error:
        problem = "the file is not a zip, or is damaged"
        raise input_error(intake.source, problem, "Zip the folder again") from error


def _admitted(archive: zipfile.ZipFile, intake: Intake) -> dict[str, zipfile.ZipInfo]:
    entries = {}
    for entry in archive.infolist():
        if entry.filename.endswith(("/", "\\")):
            continue
        if stat.S_ISLNK(entry.external_attr >> 16):
            intake.skip_link(entry.filename)
        elif path := intake.admit(entry.filename, entry.file_size):
            if entry.flag_bits & _ENCRYPTED or entry.compress_type not in _BOUNDED_METHODS:
                problem = f"{quoted(path)} is encrypted, or compressed in an unusual way"
                fix = "Zip the folder again, with no password and ordinary (deflate) compression"
                raise input_error(intake.source, problem, fix)
            entries[path] = entry
    return entries


def _read(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    with archive.open(entry) as file:
        # Without a limit, an entry that lies about its size is unpacked whole before the check.
        return file.read(entry.file_size + 1)
