"""A SKILL.md is divided into sections by its headings."""

from collections import Counter
from collections.abc import Collection
from itertools import pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt

from evals.formats.editing import text_of
from evals.formats.skills.skill import Skill


class Section(NamedTuple):
    title: str
    # These count from 0, in the whole file.
    lines: range
    characters: int


class _Heading(NamedTuple):
    line: int
    level: int
    title: str


def sections_of(skill: Skill) -> list[Section]:
    """Divide it at the highest level that has several headings. What comes before them stays."""
    text = text_of(skill)
    lines = text.split("\n")
    headings = _headings(skill.body, first_line=text.count("\n", 0, text.rfind(skill.body)))
    counts = Counter(each.level for each in headings)
    level = min((each for each in counts if counts[each] > 1), default=0)
    bounds = [each for each in headings if each.level <= level]
    ends = [*(each.line for each in bounds[1:]), len(lines)]
    return [
        Section(each.title, range(each.line, end), len("\n".join(lines[each.line : end])))
        for each, end in zip(bounds, ends, strict=False)
        if each.level == level
    ]


def without_sections(skill: Skill, sections: Collection[Section]) -> str:
    left_out = {number for section in sections for number in section.lines}
    kept = (
        line for number, line in enumerate(text_of(skill).split("\n")) if number not in left_out
    )
    return "\n".join(kept).rstrip("\n") + "\n"


def _headings(body: str, first_line: int) -> list[_Heading]:
    tokens = MarkdownIt().parse(body)
    return [
        _Heading(first_line + token.map[0], int(token.tag[1:]), following.content)
        for token, following in pairwise(tokens)
        # A heading inside a list or a quotation is part of an example.
        if token.type == "heading_open" and token.level == 0 and token.map
    ]
