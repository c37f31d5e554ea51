"""A command is taken apart here, as far as it takes to say which programs it runs on what.

Nothing is allowed or refused on the strength of this, so it may misread an intricate command.
"""

import posixpath
import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from evals.sandbox.folders import WORKSPACE_PATH

_QUOTED = r"""\\.|'[^']*'|"(?:\\.|[^"\\])*+\""""
# The text of a here-document is data, so all that follows its mark stays in one piece.
# A short loop stays in one piece too.
_LOOP = r"\s*for \w+ in .{1,1000}?[;\n]\s*done\b"
_PIPELINE = re.compile(
    rf"((?:{_LOOP})?(?:{_QUOTED}|<<.*|(?!&&|\|\|)[^;\n])*+)(&&|\|\||[;\n]|\Z)", re.DOTALL
)
_STAGE = re.compile(rf"(?:{_QUOTED}|<<.*|(?!&&)[^|;\n])++", re.DOTALL)
_PRELUDE = re.compile(r"\w+=.*|do|done", re.DOTALL)
_INTERPRETER = re.compile(
    r"(python|node|ruby|perl|php|lua|deno|bun|bunx|npx|tsx|uv|uvx|pytest|Rscript|java|go|julia"
    r"|bash|sh|source|\.)[\d.]*"
)
# These only look at files, or sift what another program prints.
_READER = re.compile(
    r"\[|awk|bat|cat|cd|cut|du|echo|file|find|for|grep|head|less|ls|more|nl|rg|sed|sort|stat|tail"
    r"|test|tr|tree|uniq|wc"
)
_WRITES = re.compile(r"(?<![2&])>(?!&|\s*/dev/null)|\bsed\b.* -i|-exec(?! +cat )|-delete\b|\$\(|`")
# After one of these, an interpreter takes a file as data, as in `python -m py_compile FILE`.
_RUN_OTHER_CODE = {"-c", "-e", "-m", "-n", "--check", "--eval"}


class Pipeline(NamedTuple):
    text: str
    # This is the operator that joins it to the next one.
    joint: str

    @property
    def stages(self) -> list[list[str]]:
        """The words of each program that it runs, without leading assignments."""
        stages = (_words(text) for text in _STAGE.findall(self.text))
        return [words for words in stages if words]

    @property
    def only_reads(self) -> bool:
        are_readers = all(_READER.fullmatch(program_of(words)) for words in self.stages)
        return are_readers and not _WRITES.search(self.text)


def with_folders(command: str) -> Iterator[tuple[Pipeline, str]]:
    """Give each pipeline with the folder that it works in. That of a `cd` is where it leads."""
    folder = WORKSPACE_PATH
    for text, joint in _PIPELINE.findall(command):
        pipeline = Pipeline(text.strip(), joint)
        match pipeline.stages:
            case [["cd", "-"]]:
                folder = WORKSPACE_PATH
            case [["cd", target]]:
                folder = posixpath.normpath(posixpath.join(folder, target))
        if pipeline.text:
            yield pipeline, folder


def joined(parts: list[Pipeline]) -> str:
    joints = {";": "; ", "\n": "\n"}
    text = "".join(each.text + joints.get(each.joint, f" {each.joint} ") for each in parts[:-1])
    return text + parts[-1].text


def program_of(words: list[str]) -> str:
    return posixpath.basename(words[0]) or words[0]


def executed(words: list[str]) -> list[str]:
    """Give the words that may name a script which these run."""
    if not _INTERPRETER.fullmatch(program_of(words)):
        return words[:1]
    end = next((n for n, word in enumerate(words) if word in _RUN_OTHER_CODE), len(words))
    operands = (word for word in words[1:end] if word != "run" and not word.startswith("-"))
    return [word for word in operands if "/" in word or "." in word][:1]


def _words(text: str) -> list[str]:
    text = text.partition("<<")[0].lstrip("({ ").rstrip(")} ")
    try:
        words = shlex.split(text)
    except ValueError:
        words = text.split()
    while words and _PRELUDE.fullmatch(words[0]):
        words.pop(0)
    return words
