"""Documents that an agent made are converted in the sandbox."""

import io
import zipfile
from base64 import b64decode

import docx
import openpyxl
import pptx
import pytest
from docx.oxml import OxmlElement
from PIL import Image

from evals.evidence.rendering import conversion, renderer
from evals.workspace.spec import SandboxKind
from tests.support.office import saved

pytestmark = pytest.mark.usefixtures("needs_bubblewrap")

PDF = b"""%PDF-1.4
1 0 obj <</Type /Catalog /Pages 2 0 R>> endobj
2 0 obj <</Type /Pages /Kids [3 0 R] /Count 1>> endobj
3 0 obj <</Type /Page /Parent 2 0 R /MediaBox [0 0 200 100] /Contents 4 0 R
/Resources <</Font <</F <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>>>>>>>> endobj
4 0 obj <</Length 42>> stream
BT /F 12 Tf 20 50 Td (Invoice 17) Tj ET
endstream endobj
trailer <</Root 1 0 R>>
"""


def sheet(**cells):
    book = openpyxl.Workbook()
    for address, content in cells.items():
        book.active[address] = content
    return saved(book)


def rendered(name, data):
    (rendering,) = renderer.renderings_of({name: data}, SandboxKind.BUBBLEWRAP)
    return rendering


@pytest.mark.parametrize("kind", ["container", "none"])
def test_a_file_is_converted_in_the_other_sandboxes_too(request, kind):
    if kind == "container":
        request.getfixturevalue("containers")
    (rendering,) = renderer.renderings_of({"a.xlsx": sheet(A1=2)}, SandboxKind(kind))
    assert rendering.text == "Sheet Sheet\nA1: 2"


def test_a_sheet_shows_formulas_numbers_and_text_apart():
    text = rendered("a.XLSX", sheet(A1=2, A2="2", A3="=SUM(A1:A2)", XFD1048576=1)).text
    assert text == 'Sheet Sheet\nA1: 2\nA2: "2"\nA3: =SUM(A1:A2)\nXFD1048576: 1'


def test_a_document_shows_its_headings_and_tables():
    document = docx.Document()
    document.add_heading("Plan")
    document.add_table(1, 2).cell(0, 1).text = "Cost"
    assert rendered("a.docx", saved(document)).text == "[Heading 1] Plan\n | Cost"


def test_a_document_shows_what_lies_in_controls_nested_tables_and_a_first_pages_header():
    document = docx.Document()
    paragraph = document.add_paragraph("one\ntwo")._p
    paragraph.addprevious(control := OxmlElement("w:sdt"))
    control.append(content := OxmlElement("w:sdtContent"))
    content.append(paragraph)
    document.add_table(1, 1).cell(0, 0).add_table(1, 1).cell(0, 0).text = "Inner"
    document.sections[0].first_page_header.paragraphs[0].text = "Acme"
    assert rendered("a.docx", saved(document)).text == "one\ntwo\nInner\n[Header] Acme"


def test_an_image_with_too_many_pixels_is_not_called_damaged():
    rendering = rendered("a.png", saved(Image.new("1", (14_000, 14_000)), "png"))
    assert "too many pixels" in rendering.problem and not rendering.is_damaged


def test_a_deck_shows_its_slides_and_notes():
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[0])
    slide.shapes.title.text, slide.notes_slide.notes_text_frame.text = "Growth", "Pause."
    assert rendered("a.pptx", saved(deck)).text == "Slide 1\nGrowth\n[Notes] Pause."


def test_a_pdf_shows_its_text_and_its_page():
    rendering = rendered("a.pdf", PDF)
    assert (rendering.text, len(rendering.images)) == ("Page 1\nInvoice 17", 1)


def test_an_image_is_encoded_anew_and_no_larger_than_the_limit():
    rendering = rendered("a.png", saved(Image.new("RGB", (3000, 300), "red"), "png") + b"SMUGGLED")
    data = b64decode(rendering.images[0].base64)
    assert Image.open(io.BytesIO(data)).size == (1024, 102) and b"SMUGGLED" not in data


@pytest.mark.parametrize("name", ["a.xlsx", "a.docx", "a.pptx", "a.pdf", "a.png"])
def test_garbage_is_shown_as_damaged(name):
    rendering = rendered(name, b"PK\3\4 garbage")
    assert rendering.is_damaged and "cannot be opened" in rendering.text and not rendering.problem


def test_a_long_sheet_is_cut_and_says_so(monkeypatch):
    monkeypatch.setattr(renderer, "CHARACTERS_OF_A_FILE", 100)
    rendering = rendered("a.xlsx", sheet(**{f"A{row}": row for row in range(1, 99)}))
    assert (len(rendering.text), rendering.problem) == (
        100,
        "Only its first 100 characters are shown.",
    )


def test_a_file_that_takes_too_long_to_convert_is_not_called_damaged(monkeypatch):
    monkeypatch.setattr(conversion, "SECONDS_FOR_A_FILE", 1)
    rows = b"<row><c><v>1</v></c></row>" * 2_000_000
    with (
        zipfile.ZipFile(io.BytesIO(sheet(A1=1))) as plain,
        zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as swollen,
    ):
        for name in plain.namelist():
            swollen.writestr(name, plain.read(name).replace(b"<sheetData>", b"<sheetData>" + rows))
    rendering = rendered("a.xlsx", data.getvalue())
    assert "limit of 1 seconds" in rendering.problem and not rendering.is_damaged
