"""An image is built or pulled once, however many steps and processes want it."""

import json
import logging
import os
import re
import subprocess
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable
from functools import cache, lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from evals.documents import stable_hash
from evals.providers.errors import FatalError, ProviderError
from evals.workspace.container.engine import period, the_engine
from judges.values import printable

BUILT = "localhost/skilleval"
SECONDS_TO_BUILD = 3600
LINES_OF_LOG = 40
# Every step that waited for a failed build would otherwise try it again.
SECONDS_A_FAILURE_STANDS = 10
_CONVERTERS = ("openpyxl", "pillow", "pypdfium2", "python-docx", "python-pptx")
_DEFAULT_DOCKERFILE = """FROM docker.io/library/python:3.12-slim
RUN command -v git || (apt-get update && apt-get install --yes --no-install-recommends git)
RUN pip install --no-cache-dir {libraries}
"""
# These are the lines by which each builder says that it has reached an instruction.
_STEP = re.compile(r"(?i)step \d+/\d+|#\d+ \[[^]]*\d+/\d+\]")

Progress = Callable[[str], None]

logger = logging.getLogger(__name__)
_failures: dict[str, tuple[float, str]] = {}


class Build(NamedTuple):
    dockerfile: str
    # This writes the context into a folder, and is called only if the image is missing.
    write_context: Callable[[Path], None]


class Defaults(NamedTuple):
    user: str
    entrypoint: tuple[str, ...]


def default_image(say: Progress = logger.warning) -> str:
    """Tasks that name no image run in this one. It also converts files, and relays calls."""
    text = _default_dockerfile()
    reference = f"{BUILT}:usual-{stable_hash(text)[:16]}"

    def write(folder: Path) -> None:
        (folder / "Dockerfile").write_text(text)

    return ensured(reference, Build("Dockerfile", write), "skilleval's own image", say)


@cache
def _default_dockerfile() -> str:
    """Every command asks for the image, and each version is read from disk."""
    return _DEFAULT_DOCKERFILE.format(
        libraries=" ".join(f"{name}=={version(name)}" for name in _CONVERTERS)
    )


def ensured(reference: str, build: Build | None, title: str, say: Progress) -> str:
    """Give the image's id. Without a `build` it is pulled. A failure raises FatalError."""
    try:
        return image_id(reference)
    except ProviderError:
        the_engine()
    lock = Path(
        tempfile.gettempdir(), f"skilleval-{os.getuid()}-{stable_hash(reference)[:16]}.lock"
    )
    with FileLock(lock):
        failed_at, failure = _failures.get(reference, (0, ""))
        if failure and time.monotonic() - failed_at < SECONDS_A_FAILURE_STANDS:
            raise FatalError(failure)
        try:
            return image_id(reference)
        except ProviderError:
            say(f"{'Building' if build else 'Pulling'} {title}.")
        if log := _fetch(reference, build, say):
            failure = f"Could not {'build' if build else 'pull'} {title}. The log ends:\n{log}"
            _failures[reference] = time.monotonic(), failure
            raise FatalError(failure)
    return image_id(reference)


def image_id(reference: str) -> str:
    return _image_id(the_engine().program, reference, period())


@lru_cache(maxsize=4096)
def _image_id(program: str, reference: str, period: int) -> str:
    printed = the_engine().call("image", "inspect", "--format", "{{.Id}}", reference)
    return printed.decode().strip().removeprefix("sha256:")


@lru_cache(maxsize=4096)
def defaults_of(image: str) -> Defaults:
    """`image` is an id, so its answer never changes."""
    config = json.loads(
        the_engine().call("image", "inspect", "--format", "{{json .Config}}", image)
    )
    return Defaults(config.get("User") or "", tuple(config.get("Entrypoint") or ()))


def _fetch(reference: str, build: Build | None, say: Progress) -> str:
    """Give the end of the log if it fails."""
    if build is None:
        return _logged(["pull", _with_its_registry(reference)], say)
    with tempfile.TemporaryDirectory(prefix="skilleval-build-") as name:
        build.write_context(folder := Path(name))
        flags = ["--force-rm", "--tag", reference, "--file", str(folder / build.dockerfile)]
        return _logged(["build", *flags, name], say).replace(name, "")


def _logged(arguments: list[str], say: Progress) -> str:
    log: deque[str] = deque(maxlen=LINES_OF_LOG)
    with subprocess.Popen(
        [the_engine().program, *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    ) as process:
        timer = threading.Timer(SECONDS_TO_BUILD, process.kill)
        timer.daemon = True
        timer.start()
        try:
            for line in process.stdout or ():
                log.append(printable(line.rstrip())[:300])
                if _STEP.match(line):
                    say(log[-1][:100])
        except BaseException:
            process.kill()
            raise
        finally:
            timer.cancel()
    return "\n".join([*log, f"(exit code {process.returncode})"]) if process.returncode else ""


def _with_its_registry(name: str) -> str:
    """Podman has no default registry, and would take `dir:x` for a folder of this machine."""
    first, slash, _ = name.partition("/")
    if slash and (first == "localhost" or "." in first.partition(":")[0]):
        return name
    return f"docker.io/{name}" if slash else f"docker.io/library/{name}"
