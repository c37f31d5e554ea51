"""Markdown is read line by line, to tell what a skill orders from what it only shows or allows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

# No instruction is longer, and patterns stay quick on any input.
LONGEST_LINE = 600
_FENCE = re.compile(r"[ \t>]*+(`{3,}+(?!.*`)|~{3,}+)\s*+([\w!-]*)")
# A line that is all bold serves as the lowest heading.
_HEADING = re.compile(r"(#{1,6}) +(.*)|\*\*([^*]{1,40})\*\*:?$")
_NUMBERED = re.compile(r"\d+[.)] ")
_SHELLS = ("", "!", "bash", "console", "powershell", "pwsh", "sh", "shell", "zsh")
_STEP = re.compile(r"(?i)^\W*\d+[.):]|\b(step|phase|workflow|process|procedure|instructions)\b")
_PREREQUISITES = re.compile(r"(?i)\b(pre-?req|require(ments|d\W*$)|before (you )?(start|begin))")
_ASIDE = re.compile(
    r"(?i)\b(examples?|optional|troubleshooting|related|resources|see also|anti-?patterns?|patterns"
    r"|pitfalls|mistakes|tips|best practices|when (not )?to|templates?|advanced|alternatives?)\b"
)


@dataclass(frozen=True)
class Passage:
    """A line of prose, or a whole block of shell code."""

    text: str
    is_code: bool = False
    # Code is led up to by this line.
    lead: str = ""
    is_in_a_step: bool = False
    is_a_prerequisite: bool = False
    is_an_aside: bool = False

    @property
    def prose(self) -> str:
        return self.lead if self.is_code else self.text


def passages_in(markdown: str) -> Iterator[Passage]:
    """A full Markdown parse takes minutes over a megabyte of brackets, so this scans."""
    headings: dict[int, str] = {}
    section = last = Passage("")
    is_numbered = False
    lines = (line[:LONGEST_LINE] for line in markdown.split("\n"))
    for whole in lines:
        line = whole.strip()
        if fence := _FENCE.match(line):
            code = "\n".join(_code_until(fence[1], lines))
            if fence[2].lower() in _SHELLS:
                yield replace(last, text=code, is_code=True, lead=last.text)
        elif heading := _HEADING.match(line):
            level, title = len(heading[1] or "#" * 7), heading[2] or heading[3] or ""
            headings = {n: text for n, text in headings.items() if n < level} | {level: title}
            section = last = _section(headings, title)
            is_numbered = False
            if heading[3]:
                yield section
        elif line:
            is_numbered = bool(_NUMBERED.match(line)) or (is_numbered and whole[0] in " \t-")
            last = replace(section, text=line, is_in_a_step=section.is_in_a_step or is_numbered)
            yield last


def _code_until(fence: str, lines: Iterator[str]) -> Iterator[str]:
    for line in map(str.strip, lines):
        if (mark := _FENCE.match(line)) and mark[1].startswith(fence) and not mark[2]:
            return
        if not line.startswith("#"):
            yield line


def _section(headings: dict[int, str], title: str) -> Passage:
    # The skill's title names its subject, and says nothing about a passage.
    above = [text for level, text in headings.items() if level > 1]
    return Passage(
        title,
        is_in_a_step=any(map(_STEP.search, above)),
        # Further down, they are those of only one part.
        is_a_prerequisite=len(above) == 1 and bool(_PREREQUISITES.search(title)),
        is_an_aside=any(map(_ASIDE.search, above)),
    )
