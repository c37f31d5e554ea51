"""Files that an agent made are converted, each in a sandbox of its own."""

import posixpath
from collections.abc import Mapping

from evals.evidence.answer import Rendering
from evals.evidence.rendering.conversion import Conversion, convert, our_toolchain, program_files
from evals.evidence.rendering.converter import CONVERTERS
from evals.workspace.changes import is_by_product
from evals.workspace.opening import open_workspace
from evals.workspace.spec import Sandbox, SandboxKind, WorkspaceSpec

MOST_FILES = 12
MOST_IMAGES = 4
CHARACTERS_OF_A_FILE = 60_000
CHARACTERS_OF_AN_ANSWER = 120_000


def is_document(path: str) -> bool:
    return _extension(path) in CONVERTERS


def renderings_of(files: Mapping[str, bytes], kind: SandboxKind) -> tuple[Rendering, ...]:
    """Render an answer's documents, the shallow ones first, as far as the limits allow."""
    paths = (path for path in files if is_document(path) and not is_by_product(path))
    characters, images = CHARACTERS_OF_AN_ANSWER, MOST_IMAGES
    found = []
    for path in sorted(paths, key=lambda path: (path.count("/"), path))[:MOST_FILES]:
        each = conversion_of(path, files[path], kind, min(characters, CHARACTERS_OF_A_FILE))
        if len(each.images) > images:
            too_many = f"An answer is shown with at most {MOST_IMAGES} images."
            problem = too_many if each.is_a_picture else each.problem
            each = each.model_copy(update={"images": each.images[:images], "problem": problem})
        characters -= len(each.text)
        images -= len(each.images)
        found.append(each.as_rendering(path))
    return tuple(found)


def conversion_of(path: str, data: bytes, kind: SandboxKind, most_characters: int) -> Conversion:
    name = f"file{_extension(path)}"
    spec = WorkspaceSpec(Sandbox(kind=kind), {name: data}, own_toolchain=our_toolchain())
    with open_workspace(spec, program_files()) as workspace:
        if why := workspace.why_unavailable(spec.toolchain):
            return Conversion(problem=f"A file is converted only in the sandbox: {why}")
        return convert(workspace, name, most_characters)


def _extension(path: str) -> str:
    return posixpath.splitext(path)[1].lower()
