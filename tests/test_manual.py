"""The manual's links lead somewhere."""

import re
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "examples/README.md"])


def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def anchors_of(page):
    """GitHub drops a heading's punctuation, and joins its words with hyphens."""
    tokens = tokens_of(page)
    headings = (tokens[n + 1].content for n, t in enumerate(tokens) if t.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def relative_links_of(page):
    inline = (child for token in tokens_of(page) for child in token.children or ())
    links = (each.attrs.get("href") or each.attrs.get("src") for each in inline)
    return [link for link in links if link and "://" not in link]


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors_of(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_relative_link_and_anchor_resolves(page):
    assert [link for link in relative_links_of(page) if not leads_somewhere(page, link)] == []


def test_every_page_that_the_source_names_exists():
    patterns = ("evals/**/*.py", "skilleval_web/**/*.py", "examples/ci/*", "*.yml", ".env.example")
    texts = (path.read_text("utf-8") for pattern in patterns for path in ROOT.glob(pattern))
    named = {name for text in texts for name in re.findall(r"\bdocs/[\w-]+\.md", text)}
    assert named and [name for name in named if not (ROOT / name).exists()] == []
