import pickle

from evals.formats.findings import Finding, InputError
from tests.formats.samples import refused, suite_of


def test_a_finding_is_one_line_with_place_problem_and_fix():
    assert str(Finding("a.yaml", 3, "it is odd", "Mend it")) == "a.yaml:3: it is odd. Mend it."
    assert str(Finding("a.yaml", None, "it is odd.", "Typo?")) == "a.yaml: it is odd. Typo?"


def test_quoted_input_cannot_break_a_line_a_terminal_or_a_database():
    finding = Finding("a\nb", 1, "\x1b[2J\0\ud800 é", "Mend it")
    assert str(finding) == r"a\nb:1: \x1b[2J\x00\ud800 é. Mend it."


def test_an_error_survives_the_trip_to_another_process():
    finding = Finding("a", 1, "b", "C")
    copy = pickle.loads(pickle.dumps(InputError(finding, finding, warnings=[finding])))
    assert (str(copy), copy.warnings) == ("a:1: b. C.\na:1: b. C.", (finding,))


def test_a_flood_of_errors_is_cut_short():
    lines = refused(suite_of, {"tasks.yaml": "tasks:\n" + "- {}\n" * 1000}).splitlines()
    assert len(lines) == 101
    assert "more than 100 errors" in lines[-1]
