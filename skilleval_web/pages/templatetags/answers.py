"""These filters render a model's words as safe HTML."""

from collections.abc import Sequence
from itertools import groupby

from django import template
from django.utils.html import format_html_join
from django.utils.safestring import SafeString
from markdown_it import MarkdownIt

from evals.evidence.actions import Action

register = template.Library()

# Raw HTML is off, and so are images: a remote one would tell its host who is reading.
_MARKDOWN = MarkdownIt("js-default", {"breaks": True, "maxNesting": 20}).disable("image")
_OF_A_TASK = MarkdownIt("zero").enable(["backticks", "emphasis", "fence", "heading", "list"])


@register.filter
def markdown(text: str) -> SafeString:
    tokens = _MARKDOWN.parse(text)
    for token in tokens:
        # A table's alignment is an inline style, which the page's policy forbids.
        token.attrs.pop("style", None)
        if token.type.startswith("heading_"):
            token.tag = "h4"
        for child in token.children or ():
            if child.type == "link_open":
                child.attrs["rel"] = "nofollow noreferrer"
    return SafeString(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))


@register.filter
def task_markdown(text: str) -> SafeString:
    """A task is sent as it was written, so `__init__.py`, `a*b*c` and indents must all show."""
    tokens = _OF_A_TASK.parse(text)
    for token in tokens:
        if token.type.startswith("heading_"):
            token.tag = "h4"
        for child in token.children or ():
            if child.tag in ("em", "strong") and child.markup != "**":
                child.type, child.content = "text", child.markup
    return SafeString(_OF_A_TASK.renderer.render(tokens, _OF_A_TASK.options, {}))


@register.filter
def between_turns(actions: Sequence[Action] | None) -> list[tuple[bool, list[Action]]]:
    """Part the user's turns from the work between them, which a page may fold away."""
    parts = groupby(actions or (), lambda each: each.kind == "user")
    return [(is_the_users, list(each)) for is_the_users, each in parts]


@register.filter
def highlighted(diff: str) -> SafeString:
    lines = []
    is_in_a_hunk = False
    for line in diff.removesuffix("\n").split("\n"):
        is_in_a_hunk = line.startswith("@@") or (is_in_a_hunk and not line.startswith("diff "))
        if is_in_a_hunk:
            kind = {"+": "add", "-": "cut", "@": "meta"}.get(line[:1], "")
        else:
            kind = "file" if line.startswith("diff ") else "meta"
        lines.append((kind, line))
    return format_html_join("", '<span class="{}">{}\n</span>', lines)
