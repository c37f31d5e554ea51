"""What the usual programs do with their arguments: read a file, run a script, or start another."""

import posixpath
import re
from collections.abc import Sequence
from itertools import dropwhile, pairwise
from typing import NamedTuple, Self

# These may stand before a program: wrappers, with their options and their usual operands.
_WRAPPER = re.compile(r"command|env|exec|nice|nohup|setsid|stdbuf|time|timeout|xargs|xvfb-run")
_WRAPPING = re.compile(rf"(?s)(.*/)?({_WRAPPER.pattern})|-.*|\w+=.*|[\d.]+[smh]?|\{{\}}")
_SHELL = re.compile(r"bash|dash|sh|zsh")
_INTERPRETER = re.compile(
    r"(python|pypy|node|ruby|perl|php|lua|deno|bun|bunx|npx|tsx|ts-node|uv|uvx|pipx|poetry|pytest"
    rf"|Rscript|java|julia|pwsh|{_SHELL.pattern})[\d.]*"
)
# These are common words too, so they count only at the start.
_LEADING_INTERPRETER = re.compile(r"source|\.|go")
_TAKES_ITS_SCRIPT_AS_AN_OPTION = re.compile(r"[gmn]?awk|sed|jq|make")
_SCRIPT_OPTIONS = ("-f", "--file", "--from-file")
# After one of these, an interpreter takes a file as data, as in `python -m py_compile FILE`.
_OTHER_CODE = ("-c", "-e", "-m", "--check", "--eval")
_OPTIONS_WITH_A_PATH = re.compile(
    r"-[Ir]|-cp|--(config|directory|env-file|from|import|loader|project|python|require|with.*)"
)
_GIT_OPTIONS_WITH_A_VALUE = ("-C", "-c", "--git-dir", "--work-tree", "--namespace")
_FILE = re.compile(r"/|\.[A-Za-z]\w*$")
# These only look at files, or sift what another program prints.
_READER = re.compile(
    r"true|:|awk|bat|cat|cd|cut|du|echo|file|find|grep|head|less|ls|more|nl|printf|rg|sed|sort"
    r"|stat|tail|test|tr|tree|uniq|wc"
)
# With an argument like this, a reader also writes, or runs a script or a program.
_MORE_THAN_READING = {
    "awk": r"-f|.*([>|]|system)",
    "find": r"-(delete|exec|ok|fprint|fls)",
    "grep": r"-\w*f|--file\b",
    "sed": r"-\w*[fi]|--(file|in-place)|(.*[\d$/;g] ?)?[we] ",
    "sort": r"-\w*o|--output",
    "tree": r"-o",
}


class Invocation(NamedTuple):
    """This is one program with its arguments, and the folder in which it runs."""

    words: tuple[str, ...]
    folder: str

    @classmethod
    def of(cls, words: Sequence[str], folder: str) -> Self:
        if words and _WRAPPER.fullmatch(posixpath.basename(words[0])):
            words = list(dropwhile(_WRAPPING.fullmatch, words)) or words
        return cls(tuple(words) or ("",), folder)

    @property
    def program(self) -> str:
        return posixpath.basename(self.words[0]) or self.words[0]

    @property
    def operands(self) -> list[str]:
        return [word for word in self.words[1:] if not word.startswith("-")]

    @property
    def is_a_shell(self) -> bool:
        return bool(_SHELL.fullmatch(self.program))

    @property
    def only_reads(self) -> bool:
        if self.program == "uniq" and len(self.operands) > 1:
            return False
        more = _MORE_THAN_READING.get(self.program)
        words = [word for word, after in pairwise([*self.words[1:], ""]) if after != "cat"]
        does_more = more and any(re.match(more, word, re.DOTALL) for word in words)
        return bool(_READER.fullmatch(self.program)) and not does_more

    @property
    def inner_command(self) -> str | None:
        """The command that it gives to a shell, as in `bash -lc COMMAND`."""
        for number, word in enumerate(() if self.only_reads else self.words):
            if _SHELL.fullmatch(posixpath.basename(word)):
                rest = dropwhile(lambda each: not re.fullmatch(r"-\w*c", each), self.words[number:])
                return next((each for each in rest if not each.startswith("-")), None)
        return None

    @property
    def executed(self) -> list[str]:
        """The words that may name a script which it runs."""
        if _TAKES_ITS_SCRIPT_AS_AN_OPTION.fullmatch(self.program):
            return [path for option, path in pairwise(self.words) if option in _SCRIPT_OPTIONS]
        return [self.words[0], *self._interpreted()]

    def without_git_options(self) -> tuple[str, ...]:
        """Give its words as people name the call: `git -C app push` is `git push`."""
        rest = self.words[1:]
        while self.program == "git" and rest and rest[0].startswith("-"):
            rest = rest[2:] if rest[0] in _GIT_OPTIONS_WITH_A_VALUE else rest[1:]
        return self.program, *rest

    def resolve(self, path: str) -> str:
        return posixpath.normpath(posixpath.join(self.folder, path))

    def _interpreted(self) -> list[str]:
        """An interpreter may stand behind any launcher, as in `conda run -n x python FILE`."""
        interpreter = self.program if _LEADING_INTERPRETER.fullmatch(self.program) else ""
        for before, word in pairwise(() if self.only_reads else ("", *self.words)):
            if word in (("-n",) if _SHELL.fullmatch(interpreter) else _OTHER_CODE) and interpreter:
                break
            if word.startswith("-") or _OPTIONS_WITH_A_PATH.fullmatch(before):
                continue
            if _INTERPRETER.fullmatch(posixpath.basename(word)):
                interpreter = posixpath.basename(word)
            elif interpreter and _FILE.search(word):
                return [word]
        return []
