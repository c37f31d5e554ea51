import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from judges import js_regex
from judges.js_regex import PatternError, compiled, found


@pytest.mark.parametrize(
    ("pattern", "matching", "other"),
    [
        (r"(?<year>\d{4})", "Done in 2031", "in ٢٠٣١"),
        (r"(?i)^done", "Done in 2031", "Not done"),
        (r"done", "done", "Done"),
        (r"(?i)é", "É", "e"),
        (r"(?i)^ß$", "ß", "ss"),
        (r"(?<q>['\"]).*\k<q>", "'a'", "'a\""),
        (r"^(a)?b\1$", "b", "ab"),
        (r"a[^]b", "a\nb", "ab"),
        (r"a[]|b", "b", "a]"),
        (r"\u{1F600}", "😀", "u"),
        (r"[\uD83D\uDE00]", "😀", "😁"),
        (r"end$", "the end", "the end\n"),
        (r"(?m)^end$", "a\r\nend\r\nb", "a end"),
        (r"(?m:a$)\nb$", "a\nb", "a\nb\n"),
        (r"a.b", "a-b", "a\rb"),
        (r"(?s)a.b", "a\nb", "ab"),
        (r"^\w+$", "cafe_1", "café"),
        (r"^[\W\d]+$", "é1", "e1"),
        (r"\bcaf\b", "café", "cafe"),
        (r"a\Bb", "ab", "a b"),
        (r"a\sb", "a\xa0b", "a\x1cb"),
        (r"^[\w-.]+$", "a-b.c", "a,b"),
        (r"^[[:alpha:]]$", "a]", "b"),
        (r"^[a&&b]$", "&", "c"),
        (r"^a{,2}$", "a{,2}", "aa"),
        (r"^(?:ab){e}$", "ab{e}", "ax"),
        (r"(?<=\$\d+)\.", "$12.", "12."),
        (r"^\p{Lu}\cJ\x41\/", "É\nA/", "é\nA/"),
        (r"\Aa\z", "a", "Aaz"),
    ],
)
def test_a_pattern_means_what_its_writer_meant(pattern, matching, other):
    assert (found(pattern, matching), found(pattern, other)) == (True, False)


@pytest.mark.parametrize(
    "pattern",
    ["(abc", "abc)", "[a", "*a", "a**", "\\", r"\h", r"\k<gone>", r"\u{110000}", "(?R)", "(*F)"],
)
def test_a_faulty_or_foreign_pattern_is_refused(pattern):
    with pytest.raises(PatternError):
        compiled(pattern)


@pytest.mark.parametrize(
    "pattern",
    ["a{999999999}", "((a{99}){99}){99}", "(" * 30 + "a" + ")+" * 30, "(" * 999, "a" * 2001],
    ids=["count", "nested counts", "nested pluses", "depth", "length"],
)
def test_a_pattern_too_costly_to_compile_is_refused(pattern):
    with pytest.raises(PatternError, match="more than"):
        compiled(pattern)


def test_a_high_upper_bound_is_no_bomb():
    assert found(r"^[^]{1000,100000}$", "a" * 5000)


def test_a_runaway_search_is_stopped(monkeypatch):
    monkeypatch.setattr(js_regex, "SECONDS_PER_SEARCH", 0.01)
    with pytest.raises(PatternError, match="simplify it"):
        found(r"^(a|aa)+\1$", "a" * 200 + "!")


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.text(r"\()[]{}?*+|^$.<>=!:,-019abikpuxcdW") | st.text())
def test_any_text_is_a_pattern_or_our_own_error(pattern):
    try:
        assert found(pattern, "ab 01") in (True, False)
    except PatternError as error:
        assert str(error)
