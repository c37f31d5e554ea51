"""The pages and SVGs of a finished answer are drawn, whichever runner gave it.

No picture is reused with an answer. So both arms' are drawn alike, and installing Chromium mends a
run without buying its answers again.
"""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial

from evals.evidence import limits
from evals.evidence.answer import Answer
from evals.evidence.rendering import chromium
from evals.evidence.rendering.conversion import Conversion, convert, program_files
from evals.evidence.rendering.page_sources import may_be_drawn, pages_among, pages_given_in
from evals.workspace.host_folder import HostFolder
from evals.workspace.interface import FileContent, PathError
from evals.workspace.opening import open_workspace
from evals.workspace.spec import Sandbox, WorkspaceSpec
from judges.pairs import A_BROWSER, A_PICTURE, Activity

MOST_IMAGES = 4
CHARACTERS_OF_NOTES = 5000
# This gives the state that the answer's workspace started from.
Start = Callable[[], AbstractContextManager[WorkspaceSpec]]

# Answers come many at a time, and browsers that shared a core would meet their time limit.
_CORES = threading.Semaphore(os.cpu_count() or 1)


def with_pages(answer: Answer, start: Start | None) -> Answer:
    """`start` is None for an answer that had no workspace."""
    drawn = (_of_files(answer, start) if start else {}) or _of_the_message(answer.text)
    if not drawn:
        return answer
    seen = Activity(
        unreadable_outputs=frozenset(path for path, each in drawn.items() if each.unshown),
        lacked_by_pages=frozenset(name for each in drawn.values() for name in _lacked_by(each)),
    )
    pages = tuple(each.as_rendering(path) for path, each in drawn.items())
    activity = Activity.combined([answer.activity or Activity(), seen])
    return answer.model_copy(update={"pages": pages, "activity": activity})


def _lacked_by(page: Conversion) -> Sequence[str]:
    if page.problem and not page.images:
        return [A_BROWSER if chromium.why_unavailable() else A_PICTURE]
    return page.lacked


def _of_files(answer: Answer, start: Start) -> dict[str, Conversion]:
    if not any(map(may_be_drawn, files := answer.files)):
        return {}
    with start() as spec:
        # Of a whole machine, only the changed files are at hand.
        if spec.persistent:
            files = {path.lstrip("/"): data for path, data in files.items()}
            spec = WorkspaceSpec(spec.sandbox, files)
            changes = []
        else:
            changes = list(answer.changes)
        with _opened(spec) as workspace:
            workspace.apply(changes)
            changed = set(filter(may_be_drawn, files))
            paths = pages_among(changed, workspace.starting_paths, partial(_text_of, workspace))
            return _drawn(workspace, paths, is_all_there=answer.changes_are_whole)


def _of_the_message(message: str) -> dict[str, Conversion]:
    given = pages_given_in(message)
    if not given.paths:
        return {}
    with _opened(WorkspaceSpec(Sandbox(), given.files)) as workspace:
        return _drawn(workspace, given.paths, is_all_there=given.are_whole)


@contextmanager
def _opened(start: WorkspaceSpec) -> Iterator[HostFolder]:
    """Of the answer's setting only the files are kept, so a page has no network or variables."""
    spec = WorkspaceSpec(
        Sandbox(), start.files, state=start.state, own_toolchain=chromium.toolchain()
    )
    with open_workspace(spec, program_files()) as workspace:
        assert isinstance(workspace, HostFolder)
        yield workspace


def _text_of(workspace: HostFolder, path: str) -> str:
    with suppress(PathError):
        if isinstance(content := workspace.read(path, limits.KEPT_BYTES), FileContent):
            return content.data.decode("utf-8-sig", errors="replace")
    return ""


def _drawn(
    workspace: HostFolder, paths: Sequence[str], *, is_all_there: bool
) -> dict[str, Conversion]:
    first, others = paths[:MOST_IMAGES], paths[MOST_IMAGES:]
    if first and (why := chromium.why_unavailable()):
        return dict.fromkeys(first, Conversion(problem=f"It was not drawn. {why}"))
    drawn, images = {}, MOST_IMAGES
    for number, path in enumerate(first, 1):
        # One image is kept back for each page that is still to come.
        most = images - (len(first) - number)
        order = {"program": str(chromium.program()), "most_images": most}
        with _CORES:
            drawn[path] = convert(
                workspace, path, CHARACTERS_OF_NOTES, order | {"is_all_there": is_all_there}
            )
        images -= len(drawn[path].images)
    if others:
        rest = (
            f"its picture, and those of {len(others) - 1:,} more" if others[1:] else "its picture"
        )
        drawn[others[0]] = Conversion(unshown=(f"{rest}, as an answer gets {MOST_IMAGES} images",))
    return drawn
