"""The converter is given to a sandbox, with this Python and its libraries, and run there."""

import json
import os
import sys
from collections.abc import Mapping
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from evals.evidence.answer import Rendering
from evals.evidence.rendering import converter, converters
from evals.providers.messages import Image
from evals.workspace.folders import SKILLS_PATH
from evals.workspace.interface import Workspace
from evals.workspace.toolchain import Toolchain
from judges.values import Text, Value

SECONDS_FOR_A_FILE = 30
MOST_NAMED = 10
_LIBRARIES = ("PIL", "docx", "et_xmlfile", "lxml", "openpyxl", "pptx", "pypdfium2", "xlsxwriter")


class Conversion(Value):
    """The fields are those of a `Rendering`, and the converter's `Unshown` and `Lacked`."""

    text: Text = ""
    images: tuple[Image, ...] = ()
    is_a_picture: bool = False
    is_damaged: bool = False
    problem: Text = ""
    unshown: tuple[Text, ...] = ()
    lacked: tuple[Text, ...] = ()

    def as_rendering(self, path: str) -> Rendering:
        notes = [self.problem]
        if self.unshown:
            more = ", and more" if self.unshown[MOST_NAMED:] else ""
            notes.append(f"Not shown: {_on_one_line(self.unshown[:MOST_NAMED])}{more}.")
        if self.lacked:
            notes.append(
                f"It was drawn without {_on_one_line(self.lacked)}, which a reader may have. "
                "What is missing or broken for that reason is no fault of the answer's."
            )
        fields = self.model_dump(exclude={"problem", "unshown", "lacked"})
        return Rendering(path=path, problem=" ".join(filter(None, notes)), **fields)


def convert(
    workspace: Workspace, path: str, most_characters: int, drawing: Mapping[str, object] = {}
) -> Conversion:
    """The workspace has `program_files` in place of skills. `drawing` is for a page."""
    words = [SKILLS_PATH, json.dumps([path, most_characters, drawing])]
    if workspace.spec.sandbox.is_a_container:
        words = ["python3", "-I", *words]
    else:
        words = [os.path.realpath(sys.executable), "-I", "-S", *words, *map(str, _libraries())]
    result = workspace.run(words, SECONDS_FOR_A_FILE)
    if result.limit_met:
        return Conversion(problem=f"Its conversion met the limit of {result.limit_met}.")
    last_line = result.text.strip().rpartition("\n")[2]
    if result.exit_code:
        return Conversion(problem=f"Its conversion failed: {last_line[:200]}")
    fields = json.loads(last_line)
    if len(fields["text"]) > most_characters:
        fields["problem"] = f"Only its first {most_characters:,} characters are shown."
    return Conversion.model_validate(fields | {"text": fields["text"][:most_characters]})


@cache
def program_files() -> dict[str, bytes]:
    """Python runs a folder that has a `__main__.py`, and imports from that folder first."""
    package = Path(*converters.__name__.split("."))
    own = (each for each in Path(converters.__file__).parent.iterdir() if each.is_file())
    return {
        "__main__.py": Path(converter.__file__).read_bytes(),
        **{f"{folder}/__init__.py": b"" for folder in package.parents[:-1]},
        **{str(package / each.name): each.read_bytes() for each in own},
    }


def our_toolchain(*others: Path) -> Toolchain:
    interpreter = Path(sys.base_prefix)
    folders = dict.fromkeys([interpreter, interpreter.resolve(), *_libraries(), *others])
    return Toolchain(tuple(folders), is_ours=True)


@cache
def _libraries() -> list[Path]:
    origins = (spec.origin for spec in map(find_spec, _LIBRARIES) if spec and spec.origin)
    return sorted({Path(origin).parents[1].resolve() for origin in origins})


def _on_one_line(names: tuple[str, ...]) -> str:
    """The file chose these names, and none may pass for a record of ours."""
    return " ".join(", ".join(names).split())
