"""From a request's files to the bundle that every reader takes."""

from collections.abc import Sequence

from django.core.files.uploadedfile import UploadedFile

from evals.formats.bundle import Bundle
from evals.formats.limits import MAX_UPLOAD_BYTES


def bundle_of(files: Sequence["UploadedFile[bytes]"]) -> Bundle:
    # One byte past the limit is enough to be refused for it.
    contents = [(file.name or "upload", file.read(MAX_UPLOAD_BYTES + 1)) for file in files]
    return Bundle.from_uploads(contents)
