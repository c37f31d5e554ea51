"""A request must give the names that the tests rely on, and none of the solution's code."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import PurePosixPath

from judges.questions import UnusableReplyError
from judges.values import Text, Value

# So many tokens in a row are a copy. So is all of a shorter line, unless it has very few.
COPIED_TOKENS = 8
FEWEST_TOKENS = 4
MOST_NAMES = 20
_WORD = re.compile(r"[A-Za-z_]\w+")
_TOKEN = re.compile(r"\w+|[^\w\s;:,`'\"]")
_DEFINITION = re.compile(
    r"\s*((export|default|async|public|static|pub|abstract) )*"
    r"((def|class|function\*?|func|fn|struct|interface|enum) |(get |set )?"
    r"(?!(if|for|while|switch|catch|with|return)\b)\w+\([^()]*\)(: [^{;]+)? ?\{$)"
)
# A signature has these, and a repository's first function would make them new.
_KEYWORDS = {"async", "class", "const", "def", "export", "fn", "func", "function", "pub", "self"}
_EXPORT = re.compile(r"\s*(?:export (?:const|let|type) |(?:module\.)?exports\.)(\w+)")
_REMARK = re.compile(r"\s*(#|//|/?\*|>>>|\.\.\.)")
_OPERATOR = re.compile(r"[=(){}\[\]<>+*/%&|]")


class Wording(Value):
    """These are the rules for one commit's request."""

    # The solution brings these into being, and the tests use them.
    names: tuple[Text, ...]
    # These runs of tokens are in the solution's new code, and in nothing that may be quoted.
    passages: tuple[Text, ...]

    @classmethod
    def of(cls, solution: str, tests: str, existed: Callable[[str], bool]) -> "Wording":
        """Both texts are diffs."""
        added = [line for line in _lines(solution, "+") if not _REMARK.match(line)]
        signatures = list(filter(_DEFINITION.match, added))
        exported = (found[1] for found in map(_EXPORT.match, added) if found)
        new_files = re.findall(r"(?m)^(?:--- /dev/null\n\+\+\+ b/|rename to )(.*)", solution)
        defined = _words([*signatures, *exported, *map(_module_name, new_files)])
        used = sorted((defined - _KEYWORDS) & _words(_lines(tests, "+")))
        known = _tokens([*signatures, *_lines(solution, "- "), *_lines(tests, "+ ")])
        code = (line for line in added if _OPERATOR.search(line))
        passages = (each for line in code for each in _passages(line) if each not in known)
        return cls(
            names=tuple(name for name in used if not existed(name))[:MOST_NAMES],
            passages=tuple(dict.fromkeys(passages)),
        )

    def check(self, request: str) -> None:
        if not request.strip():
            raise UnusableReplyError("the request is empty")
        if lacking := sorted(set(self.names) - _words([request])):
            raise UnusableReplyError(f"the request does not name {', '.join(lacking)}")
        written = _tokens([request])
        if any(each in written for each in self.passages):
            raise UnusableReplyError("the request copies the solution's code")


def _module_name(path: str) -> str:
    file = PurePosixPath(path)
    return file.parent.name if file.stem in ("__init__", "index", "mod") else file.stem


def _lines(diff: str, marks: str) -> list[str]:
    lines = (line for line in diff.splitlines() if not line.startswith(("+++ ", "--- ")))
    return [line[1:] for line in lines if line and line[0] in marks]


def _words(texts: Iterable[str]) -> set[str]:
    return {word for text in texts for word in _WORD.findall(text)}


def _tokens(texts: Iterable[str]) -> str:
    """Layout, quotation marks and separators make no copy any less of one."""
    return f" {' '.join(token for text in texts for token in _TOKEN.findall(text))} "


def _passages(line: str) -> Iterator[str]:
    tokens = _TOKEN.findall(line)
    if len(tokens) >= FEWEST_TOKENS:
        for start in range(max(1, len(tokens) - COPIED_TOKENS + 1)):
            yield f" {' '.join(tokens[start : start + COPIED_TOKENS])} "
