"""Foresees the programs that an agent will try, from the commands that it is shown."""

import posixpath
import re
from collections.abc import Iterable

# A word in backticks may be anything, so only these well-known names are taken for programs.
_PROGRAMS = (
    "bun bundle cargo curl deno docker dotnet git go gradle java jq make mvn node npm npx "
    "perl php pip pnpm pytest python python3 rake rspec ruby ruff tsx uv wget yarn"
)
_COMMAND = re.compile(rf"(?m)(?:`|^[ \t]*+(?:\$ )?)({'|'.join(_PROGRAMS.split())})[ `]")
_CODE = re.compile(r"```[^`]*+```|`[^`\n]++`")
_INTERPRETERS = {
    ".py": "python3",
    ".rb": "ruby",
    ".pl": "perl",
    ".php": "php",
    **dict.fromkeys((".js", ".cjs", ".mjs"), "node"),
    **dict.fromkeys((".sh", ".bash"), "shell"),
}


def programs_in(texts: Iterable[str]) -> set[str]:
    code = (each for text in texts for each in _CODE.findall(text))
    return {program for each in code for program in _COMMAND.findall(each)}


def interpreters_of(scripts: Iterable[str]) -> set[str]:
    extensions = (posixpath.splitext(path)[1] for path in scripts)
    return {_INTERPRETERS[each] for each in extensions if each in _INTERPRETERS}
