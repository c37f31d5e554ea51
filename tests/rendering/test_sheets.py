"""No part of a workbook that holds text is dropped in silence."""

import io

import pytest
import xlsxwriter

from evals.reports.evidence.files import MadeFile
from evals.workspace.changes import FileState
from skilleval_web.pages.sheets import sheets_of
from tests.support.office import picture, with_part


def workbook(fill):
    with xlsxwriter.Workbook(data := io.BytesIO(), {"in_memory": True}) as book:
        fill(book, book.add_worksheet("S"))
    return data.getvalue()


def chart(book):
    made = book.add_chart({"type": "line"})
    made.add_series({"name": "Sales", "values": "=S!$A$1:$A$2"})
    made.set_title({"name": "Growth"})
    return made


def hide_a_sheet(book, _):
    (hidden := book.add_worksheet("Rates")).very_hidden()
    hidden.write("A1", 3)


CHART = "[Chart] lineChart\n[Chart title] Growth\n[Series] Sales val: S!$A$1:$A$2"
PARTS = {
    "a hidden sheet": (hide_a_sheet, "Sheet Rates (hidden)\nA1: 3"),
    "a hidden row": (lambda _, s: s.set_row(2, options={"hidden": 1}), "[Hidden rows] 3"),
    "hidden columns": (
        lambda _, s: s.set_column("B:C", options={"hidden": 1}),
        "[Hidden columns] B:C",
    ),
    "a comment": (lambda _, s: s.write_comment("B2", "Why?\nA1: 9"), "[Comment on B2] Why? A1: 9"),
    "a header": (lambda _, s: s.set_header("&CDraft"), "[Header] &CDraft"),
    "a footer": (lambda _, s: s.set_footer("&LAcme"), "[Footer] &LAcme"),
    "a text box": (lambda _, s: s.insert_textbox("A1", "Read me"), "[Text box] Read me"),
    "a button": (lambda _, s: s.insert_button("A1", {"caption": "Go"}), "[Control] Go"),
    "a link": (
        lambda _, s: s.write_url("A1", "https://a.example/", string="Here"),
        'A1: "Here"\n[Link in A1] https://a.example/',
    ),
    "a validation": (
        lambda _, s: s.data_validation(
            "A1", {"validate": "list", "source": ["Yes", "No"], "input_message": "Choose"}
        ),
        '[Validation of A1] list; Choose; "Yes,No"',
    ),
    "a conditional format": (
        lambda _, s: s.conditional_format("A1", {"type": "cell", "criteria": "<", "value": 5}),
        "[Conditional format of A1] cellIs lessThan 5",
    ),
    "a name": (lambda book, _: book.define_name("Rate", "=0.2"), "[Name Rate] 0.2"),
    "a chart": (lambda book, s: s.insert_chart("C1", chart(book)), CHART),
    "a chart sheet": (
        lambda book, _: book.add_chartsheet("C").set_chart(chart(book)),
        f"Sheet C\n{CHART}",
    ),
    "a picture": (
        lambda _, s: s.insert_image("A1", "a.png", {"image_data": picture(), "description": "Map"}),
        "[Alt text] Map\n[Picture, not shown]",
    ),
}


@pytest.mark.parametrize(("fill", "text"), PARTS.values(), ids=PARTS)
def test_a_workbook_shows(judged, fill, text):
    assert judged("a.xlsx", workbook(fill)).text == f"Sheet S\n{text}"


def test_a_threaded_comment_is_shown(judged):
    thread = '<all><threadedComment ref="A1"><text>Why?</text></threadedComment></all>'
    data = with_part(
        workbook(lambda *_: None), "xl/worksheets/sheet1.xml", "threadedComment", thread
    )
    assert judged("a.xlsx", data).text == "Sheet S\n[Comment on A1] Why?"


@pytest.mark.parametrize(
    ("owner", "kind", "what"),
    [
        ("xl/workbook.xml", "vbaProject", "macros"),
        ("xl/worksheets/sheet1.xml", "oleObject", "an embedded object"),
        ("xl/worksheets/sheet1.xml", "ctrlProp", "a form's controls"),
    ],
)
def test_the_judge_is_told_what_cannot_be_read(judged, owner, kind, what):
    data = with_part(workbook(lambda *_: None), owner, kind, "<any></any>")
    assert judged("a.xlsm", data).problem == f"Not shown: {what}."


def test_a_page_still_lays_out_the_cells_of_a_sheet_that_has_more(judged):
    def fill(book, sheet):
        sheet.write_column("A1", [1, 2])
        sheet.insert_chart("C1", chart(book))

    rendering = judged("a.xlsx", workbook(fill))
    (sheet,) = sheets_of(MadeFile(0, "a.xlsx", FileState("file"), rendering))
    assert [cell.text for cell in sheet.cells.values()] == ["1", "2"]
