from skilleval_web.resources import TEMPLATES

LONGEST = 120


def test_no_line_of_a_template_is_too_long():
    """djLint leaves a line long where a break could show on the page."""
    too_long = [
        f"{path.relative_to(TEMPLATES)}:{number}"
        for path in sorted([*TEMPLATES.rglob("*.html"), *TEMPLATES.rglob("*.svg")])
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1)
        if len(line) > LONGEST
    ]
    assert too_long == []
