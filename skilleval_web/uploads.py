"""From a request's files to the bundle that every reader takes."""

from collections.abc import Sequence

from django.core.files.uploadedfile import UploadedFile

from evals.formats.files.bundle import Bundle
from evals.formats.findings import input_error
from evals.formats.limits import MAX_UPLOAD_BYTES, MB


def bundle_of(files: Sequence["UploadedFile[bytes]"], paths: Sequence[str] = ()) -> Bundle:
    """Django drops the folders from a file's name, so a page sends the `paths` beside them."""
    names = paths if len(paths) == len(files) else [file.name or "upload" for file in files]
    if sum(file.size or 0 for file in files) > MAX_UPLOAD_BYTES:
        problem = f"the upload is larger than {MAX_UPLOAD_BYTES // MB} MB"
        fix = "Keep only what the skill or suite needs"
        raise input_error(names[0] if len(names) == 1 else "upload", problem, fix)
    return Bundle.from_uploads(
        [(name, file.read()) for name, file in zip(names, files, strict=True)]
    )
