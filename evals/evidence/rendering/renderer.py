"""Files that an agent made are converted, each in a sandbox of its own."""

import json
import os
import posixpath
import sys
from collections.abc import Mapping
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from evals.evidence.answer import Rendering
from evals.evidence.rendering import converter
from evals.workspace.changes import is_by_product
from evals.workspace.folders import SKILLS_PATH
from evals.workspace.opening import open_workspace
from evals.workspace.spec import Sandbox, SandboxKind, WorkspaceSpec
from evals.workspace.toolchain import Toolchain

MOST_FILES = 12
MOST_IMAGES = 4
CHARACTERS_OF_A_FILE = 60_000
CHARACTERS_OF_AN_ANSWER = 120_000
SECONDS_FOR_A_FILE = 30
_LIBRARIES = ("PIL", "docx", "et_xmlfile", "lxml", "openpyxl", "pptx", "pypdfium2", "xlsxwriter")


def is_document(path: str) -> bool:
    return _extension(path) in converter.CONVERTERS


def renderings_of(files: Mapping[str, bytes], kind: SandboxKind) -> tuple[Rendering, ...]:
    """Render an answer's documents, the shallow ones first, as far as the limits allow."""
    paths = (path for path in files if is_document(path) and not is_by_product(path))
    characters, images = CHARACTERS_OF_AN_ANSWER, MOST_IMAGES
    found = []
    for path in sorted(paths, key=lambda path: (path.count("/"), path))[:MOST_FILES]:
        each = rendering_of(path, files[path], kind, min(characters, CHARACTERS_OF_A_FILE))
        if len(each.images) > images:
            too_many = f"An answer is shown with at most {MOST_IMAGES} images."
            problem = too_many if each.is_a_picture else each.problem
            each = each.model_copy(update={"images": each.images[:images], "problem": problem})
        characters -= len(each.text)
        images -= len(each.images)
        found.append(each)
    return tuple(found)


def rendering_of(path: str, data: bytes, kind: SandboxKind, most_characters: int) -> Rendering:
    toolchain, libraries = _our_python()
    name = f"file{_extension(path)}"
    spec = WorkspaceSpec(Sandbox(kind=kind), {name: data}, own_toolchain=toolchain)
    words = [f"{SKILLS_PATH}/converter.py", name, str(most_characters)]
    if spec.sandbox.is_a_container:
        words = ["python3", "-I", *words]
    else:
        words = [os.path.realpath(sys.executable), "-I", "-S", *words, *libraries]
    with open_workspace(spec, {"converter.py": Path(converter.__file__).read_bytes()}) as workspace:
        if why := workspace.why_unavailable(toolchain):
            return Rendering(path=path, problem=f"A file is converted only in the sandbox: {why}")
        result = workspace.run(words, SECONDS_FOR_A_FILE)
    if result.limit_met:
        return Rendering(path=path, problem=f"Its conversion met the limit of {result.limit_met}.")
    last_line = result.text.strip().rpartition("\n")[2]
    if result.exit_code:
        return Rendering(path=path, problem=f"Its conversion failed: {last_line[:200]}")
    fields = json.loads(last_line)
    if len(fields["text"]) > most_characters:
        fields["problem"] = f"Only its first {most_characters:,} characters are shown."
    return Rendering.model_validate(
        fields | {"path": path, "text": fields["text"][:most_characters]}
    )


def _extension(path: str) -> str:
    return posixpath.splitext(path)[1].lower()


@cache
def _our_python() -> tuple[Toolchain, list[str]]:
    """Give this interpreter and the folders of its libraries, for the sandbox to show."""
    origins = (spec.origin for spec in map(find_spec, _LIBRARIES) if spec and spec.origin)
    libraries = sorted({Path(origin).parents[1].resolve() for origin in origins})
    interpreter = Path(sys.base_prefix)
    folders = dict.fromkeys([interpreter, interpreter.resolve(), *libraries])
    return Toolchain(tuple(folders), is_ours=True), list(map(str, libraries))
