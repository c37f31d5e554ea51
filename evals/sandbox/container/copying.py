"""Files are copied out of a container by its engine, so that nothing inside has a say in it."""

import posixpath
import subprocess
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from evals.sandbox.container.engine import Engine
from evals.sandbox.container.names import new_name


def changed_paths(engine: Engine, container: str) -> dict[str, str]:
    """Give "A", "C" or "D" for each path that was added, changed or deleted."""
    lines = engine.call("diff", container).decode(errors="replace").splitlines()
    return {line[2:]: line[0] for line in lines if line[1:3] == " /"}


def entries_at(
    engine: Engine, container: str, path: str, most_bytes: int
) -> Iterator[tuple[str, tarfile.TarInfo, bytes | None]]:
    """Give a file, or a folder with all that it holds. A file over `most_bytes` has no content."""
    arguments = ["cp", f"{container}:{path}", "-"]
    with engine.attached(arguments, subprocess.DEVNULL, subprocess.DEVNULL) as process:
        try:
            # A path that does not exist gives no archive.
            with suppress(tarfile.TarError), tarfile.open(fileobj=process.stdout, mode="r|") as tar:
                for entry in tar:
                    is_wanted = entry.isfile() and entry.size <= most_bytes
                    file = tar.extractfile(entry) if is_wanted else None
                    name = posixpath.normpath(posixpath.join(posixpath.dirname(path), entry.name))
                    yield name, entry, file.read() if file else None
        finally:
            process.kill()


@contextmanager
def unstarted(engine: Engine, image: str) -> Iterator[str]:
    """Give a container from which an image's own files can be copied."""
    name = new_name()
    engine.call("create", "--pull=never", f"--name={name}", "--entrypoint=sh", image)
    try:
        yield name
    finally:
        engine.remove(name)
