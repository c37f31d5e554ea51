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
# The text of a here-document is data, so all from its mark to its last line stays in one piece.
_HERE_DOCUMENT = r"""<<<|<<-?\s*["'\\]?(?P<mark>\w+).*?\n\t*(?P=mark)(?=\n|\Z)|<<.*"""
# A short loop or condition stays in one piece too.
_BLOCK = r"\s*(?:for \w+ in .{1,1000}?[;\n]\s*done|if .{1,1000}?[;\n]\s*fi)\b"
_JOINT = r"&&|\|\||[;\n]|(?<![<>|])&(?!>)"
_COMMENT = r"(?<![^\s;])#[^\n]*"
_PIPELINE = re.compile(
    rf"(?:\s|\\\n)*+(?P<text>(?:{_BLOCK})?"
    rf"(?:{_QUOTED}|{_HERE_DOCUMENT}|(?!{_JOINT}|{_COMMENT}).)*+)"
    rf"(?:{_COMMENT})?(?P<joint>{_JOINT}|\Z)",
    re.DOTALL,
)
_STAGE = re.compile(rf"(?:{_QUOTED}|<<.*|(?!{_JOINT})[^|])++", re.DOTALL)
_DATA = re.compile(rf"{_QUOTED}|<<.*", re.DOTALL)
# These may stand before a program: assignments, keywords, and wrappers with their usual operands.
_PRELUDE = re.compile(
    r"\w+=.*|do|done|if|then|else|fi|env|exec|nohup|time|timeout|\d+[smh]?|xargs|-0", re.DOTALL
)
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
    # This is where its text begins in the command.
    start: int

    def opens(self, brackets: str) -> int:
        """Count the groups that it opens, less those that it closes."""
        code = _DATA.sub("", self.text)
        return code.count(brackets[0]) - code.count(brackets[1])

    def ungrouped(self) -> "Pipeline":
        """Give it without the brackets whose partners are in other pipelines."""
        opened = self.opens("()") + self.opens("{}")
        if not opened:
            return self
        return self._replace(
            text=self.text.lstrip("({ ") if opened > 0 else self.text.rstrip(")} ")
        )

    @property
    def stages(self) -> list[list[str]]:
        """The words of each program that it runs, without what stands before its name."""
        stages = (_words(text) for text in _STAGE.findall(self.text))
        return [words for words in stages if words]

    @property
    def only_reads(self) -> bool:
        are_readers = all(_READER.fullmatch(program_of(words)) for words in self.stages)
        return are_readers and not _WRITES.search(self.text)


def with_folders(command: str) -> Iterator[tuple[Pipeline, str]]:
    """Give each pipeline with the folder that it works in. That of a `cd` is where it leads."""
    folder = WORKSPACE_PATH
    outside_subshells: list[str] = []
    for found in _PIPELINE.finditer(command):
        text = found["text"].rstrip(" \t").removesuffix("\\\n").rstrip()
        pipeline = Pipeline(text, found["joint"], found.start("text"))
        opened = pipeline.opens("()")
        outside_subshells += [folder] * opened
        match pipeline.stages:
            case [["cd", "-"]]:
                folder = WORKSPACE_PATH
            case [["cd", target]]:
                folder = posixpath.normpath(posixpath.join(folder, target))
        if pipeline.text:
            yield pipeline, folder
        for _ in range(min(-opened, len(outside_subshells))):
            folder = outside_subshells.pop()


def joined(parts: list[Pipeline]) -> str:
    joints = {";": "; ", "\n": "\n"}
    text = "".join(each.text + joints.get(each.joint, f" {each.joint} ") for each in parts[:-1])
    return text + parts[-1].text + (" &" if parts[-1].joint == "&" else "")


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
    text = text.partition("<<")[0].replace("\\\n", " ").lstrip("({ ").rstrip(")} ")
    try:
        words = shlex.split(text)
    except ValueError:
        words = text.split()
    while words and _PRELUDE.fullmatch(words[0]):
        words.pop(0)
    return words
