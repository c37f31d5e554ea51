"""This read-only tool lets a chat model open a skill's files when it needs them, as in a host."""

import posixpath
from collections.abc import Mapping
from dataclasses import dataclass, field

from pydantic import BaseModel, Field, ValidationError

from evals.formats.files.text import as_text
from evals.providers.messages import Tool, ToolCall
from evals.runners.tool_loop import ToolError
from evals.workspace.folders import SKILLS_PATH

MAX_TURNS = 15
READ_CHARACTERS = 100_000
MAX_LISTED = 1000

READ_FILE = Tool(
    name="read_file",
    description=(
        "Read one of a skill's own files, or list the files under one of its folders. No other"
        " file can be read."
    ),
    parameters={
        "type": "object",
        "properties": {
            "path": {"type": "string"},
            "offset": {"type": "integer", "description": "Where to go on with a long file."},
        },
        "required": ["path"],
    },
)


class _Arguments(BaseModel):
    path: str
    offset: int | None = Field(None, ge=0)


@dataclass
class SkillReader:
    """The files are in memory, by their paths in the folder of skills. No disk is touched."""

    files: Mapping[str, bytes]
    read_to_the_end: set[str] = field(default_factory=set)

    def read(self, call: ToolCall) -> str:
        try:
            arguments = _Arguments.model_validate_json(call.arguments)
        except ValidationError as error:
            raise ToolError("The arguments must be a JSON object with text for: path.") from error
        if not self.files:
            raise ToolError("There are no files. Answer without any.")
        for place in self._places(arguments.path):
            if (path := place.removeprefix(f"{SKILLS_PATH}/")) in self.files:
                return self._text(path, arguments.offset or 0)
            if listed := self._listing(place):
                return listed
        raise ToolError(f"There is no such file. Read {SKILLS_PATH} to list those there are.")

    def _places(self, path: str) -> list[str]:
        """A relative path is tried in each skill's folder."""
        folders = dict.fromkeys(each.partition("/")[0] for each in sorted(self.files))
        return [posixpath.normpath(posixpath.join(SKILLS_PATH, each, path)) for each in folders]

    def _text(self, path: str, offset: int) -> str:
        if (text := as_text(self.files[path])) is None:
            raise ToolError("It is not a text file.")
        end = offset + READ_CHARACTERS
        if end < len(text):
            return f"{text[offset:end]}\n[… cut here: go on with the offset {end}]"
        self.read_to_the_end.add(path)
        return text[offset:] or "(an empty file)"

    def _listing(self, folder: str) -> str:
        everything = (f"{SKILLS_PATH}/{path}" for path in sorted(self.files))
        paths = [path for path in everything if path.startswith(f"{folder.rstrip('/')}/")]
        if len(paths) > MAX_LISTED:
            paths[MAX_LISTED:] = [f"[… and {len(paths) - MAX_LISTED:,} more: read a folder]"]
        return "\n".join(paths)
