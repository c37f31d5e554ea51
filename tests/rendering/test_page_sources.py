"""Only what a reader could open as it stands is drawn."""

import pytest

from evals.evidence.rendering.page_sources import may_be_drawn, pages_among, pages_given_in

PAGE = "<!DOCTYPE html><link rel=stylesheet href='site.css'><img src=logo.svg>"


def fenced(*blocks):
    return "Here it is.\n" + "".join(f"\n```{language}\n{text}\n```\n" for language, text in blocks)


def drawn(changed, **others):
    changed = {path: text for path, text in changed.items() if may_be_drawn(path)}
    others = {f"{name}.html": text for name, text in others.items()}
    return pages_among(changed, others, (others | changed).get)


@pytest.mark.parametrize(
    "text",
    [
        "<div>A fragment</div>",
        "{% extends 'base.html' %}",
        "<!doctype html><title>{{ title }}</title>",
        "<html><%= yield %></html>",
        "---\nlayout: page\n---\n<html></html>",
        '<!doctype html><div id="root"></div><script type="module" src="/src/main.tsx"></script>',
    ],
)
def test_a_template_or_an_applications_shell_is_no_page(text):
    assert drawn({"index.html": text}) == pages_given_in(fenced(("html", text))).paths == []


@pytest.mark.parametrize(
    "path", ["app/templates/a.html", "htmlcov/index.html", "node_modules/a.svg"]
)
def test_nothing_is_drawn_from_a_folder_that_no_reader_opens(path):
    assert drawn({path: PAGE}) == []


def test_braces_in_a_pages_code_make_it_no_template():
    page = "<!-- Mine -->\n<html><script>f({{a}})</script><pre>{% raw %}</pre>"
    assert drawn({"a.html": page}) == ["a.html"]


def test_a_page_is_drawn_when_only_its_style_sheet_changed():
    assert drawn({"css/site.css": "a {}"}, index=PAGE, other="<html>") == ["index.html"]


def test_an_svg_is_drawn_by_itself_unless_a_page_shows_it():
    made = {"about.html": PAGE, "index.html": PAGE, "logo.svg": "<svg/>", "chart.svg": "<svg/>"}
    assert drawn(made) == ["index.html", "about.html", "chart.svg"]


@pytest.mark.parametrize("message", [PAGE, fenced(("HTML", PAGE)), f"Cut off:\n```html\n{PAGE}"])
def test_a_message_gives_a_page_bare_or_in_a_block(message):
    assert pages_given_in(message).paths == ["page-1.html"]


def test_a_block_of_styles_becomes_the_file_that_the_page_asks_for():
    given = pages_given_in(fenced(("html", PAGE), ("css", "a {}")))
    assert (given.files["site.css"], given.are_whole) == (b"a {}\n", True)


def test_no_guess_is_made_among_several_blocks():
    given = pages_given_in(fenced(("html", PAGE), ("css", "a {}"), ("css", "b {}")))
    assert (list(given.files), given.are_whole) == (["page-1.html"], False)
