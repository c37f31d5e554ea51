"""A copy of each JSON report on disk, for scripts. The database stays the truth."""

import logging
import os
import shutil
from contextlib import suppress
from functools import partial
from pathlib import Path
from uuid import uuid4

from django.conf import settings
from django.db import transaction
from django.utils.text import slugify

from evals.models import Run
from evals.plans.plan import Kind
from evals.reports.render.formats import RENDERERS
from evals.reports.sheets import sheet_of

logger = logging.getLogger(__name__)


def save_when_done(run: Run, **_: object) -> None:
    if settings.HISTORY_FOLDER and (run.kind, run.status) == (Kind.COMPARISON, Run.Status.DONE):
        transaction.on_commit(partial(save, run))


def path_for(run: Run) -> Path:
    name = slugify(run.skill_name)[:80] or "skill"
    return Path(settings.HISTORY_FOLDER) / f"{name}-{run.created_at:%Y%m%dT%H%M%S}-{run.id}.json"


def save(run: Run) -> None:
    try:
        write_atomically(path_for(run), RENDERERS["json"](sheet_of(run)))
    except OSError as error:
        logger.warning("Run %s is stored, but its history file is not: %s", run.id, error)


def write_atomically(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    # Not a temporary file, which only its owner could read.
    with path.with_name(f".{uuid4().hex}.part").open("xb") as part:
        part.write(text.encode())
        part.flush()
        os.fsync(part.fileno())
    with suppress(FileNotFoundError):
        shutil.copymode(path, part.name)
    Path(part.name).replace(path)
