"""Files that other programs may read at any moment are written whole or not at all."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from uuid import uuid4


def write_atomically(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    # A file from `tempfile` could be read by its owner alone.
    with path.with_name(f".{uuid4().hex}.part").open("xb") as part:
        part.write(text.encode())
        part.flush()
        os.fsync(part.fileno())
    with suppress(FileNotFoundError):
        shutil.copymode(path, part.name)
    Path(part.name).replace(path)
