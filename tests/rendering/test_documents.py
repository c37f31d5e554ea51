"""No part of a Word document that holds text is dropped in silence."""

import docx
import pytest
from docx.oxml import parse_xml

from tests.support.office import picture, saved, with_namespaces, with_part


def run(text):
    return f"<w:r><w:t>{text}</w:t></w:r>"


def paragraph(text):
    return f"<w:p>{run(text)}</w:p>"


def holding(block):
    document = docx.Document()
    document.element.body.insert(0, parse_xml(with_namespaces(block)))
    return saved(document)


BOX = f"<w:txbxContent>{paragraph('Boxed')}</w:txbxContent>"
CELL = f"<w:tc>{paragraph('Cell')}</w:tc>"
IN_A_PARAGRAPH = {
    "an insertion": (f"<w:ins>{run('new')}</w:ins>", "[inserted: new]"),
    "a deletion": ("<w:del><w:r><w:delText>old</w:delText></w:r></w:del>", "[deleted: old]"),
    "a move": (
        f"<w:moveFrom>{run('it')}</w:moveFrom><w:moveTo>{run('it')}</w:moveTo>",
        "[moved away: it][moved here: it]",
    ),
    "a change around a tag": (
        f"<w:ins><w:smartTag>{run('new')}</w:smartTag></w:ins>",
        "[inserted: new]",
    ),
    "hidden text": ("<w:r><w:rPr><w:vanish/></w:rPr><w:t>psst</w:t></w:r>", "[hidden: psst]"),
    "a text box, which Word writes twice": (
        f"{run('Beside')}<w:r><mc:AlternateContent><mc:Choice><w:drawing><wps:txbx>{BOX}</wps:txbx>"
        f"</w:drawing></mc:Choice><mc:Fallback><w:pict><v:textbox>{BOX}</v:textbox></w:pict>"
        "</mc:Fallback></mc:AlternateContent></w:r>",
        "Beside\n[Text box] Boxed",
    ),
    "a watermark": (
        '<w:r><w:pict><v:shape><v:textpath string="DRAFT"/></v:shape></w:pict></w:r>',
        "[WordArt] DRAFT",
    ),
    "an equation": (
        "<m:oMath><m:f><m:num><m:r><m:t>a</m:t></m:r></m:num>"
        "<m:den><m:r><m:t>b</m:t></m:r></m:den></m:f></m:oMath>",
        "[equation:  num(a) den(b)]",
    ),
    "a field": ("<w:r><w:instrText> TOC </w:instrText></w:r>", "[field: TOC]"),
    "a simple field": (f'<w:fldSimple w:instr="PAGE">{run(3)}</w:fldSimple>', "[field: PAGE]3"),
    "a ticked box": (
        '<w:r><w:fldChar><w:ffData><w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox>'
        "</w:ffData></w:fldChar></w:r>",
        "☒",
    ),
    "a drop-down list": (
        '<w:r><w:fldChar><w:ffData><w:ddList><w:result w:val="1"/><w:listEntry w:val="No"/>'
        '<w:listEntry w:val="Yes"/></w:ddList></w:ffData></w:fldChar></w:r>',
        "[Yes, of: No, Yes]",
    ),
    "a symbol": ('<w:r><w:sym w:font="Wingdings" w:char="FC"/></w:r>', "[symbol FC of Wingdings]"),
    "a list": (f'<w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr>{run("Go")}', "[List] Go"),
}


@pytest.mark.parametrize(("xml", "text"), IN_A_PARAGRAPH.values(), ids=IN_A_PARAGRAPH)
def test_a_paragraph_shows(judged, xml, text):
    assert judged("a.docx", holding(f"<w:p>{xml}</w:p>")).text == text


@pytest.mark.parametrize(
    ("row", "text"),
    [
        (f"{CELL}<w:customXml>{CELL}</w:customXml>", "Cell | Cell"),
        (f"<w:trPr><w:del/></w:trPr>{CELL}", "[Row deleted] Cell"),
    ],
)
def test_a_table_shows_wrapped_cells_and_tracked_rows(judged, row, text):
    assert judged("a.docx", holding(f"<w:tbl><w:tr>{row}</w:tr></w:tbl>")).text == text


@pytest.mark.parametrize("kind", ["footnote", "endnote"])
def test_a_note_is_shown_with_its_place(judged, kind):
    body = holding(f'<w:p>{run("So")}<w:r><w:{kind}Reference w:id="2"/></w:r></w:p>')
    notes = f'<w:{kind}s><w:{kind} w:id="2">{paragraph("Ibid.")}</w:{kind}></w:{kind}s>'
    data = with_part(body, "word/document.xml", f"{kind}s", notes)
    assert judged("a.docx", data).text == f"So[{kind} 2]\n[{kind.title()} 2] Ibid."


def test_every_header_and_footer_is_shown(judged):
    document = docx.Document()
    names = [
        page + end for page in ("", "first_page_", "even_page_") for end in ("header", "footer")
    ]
    for name in names:
        getattr(document.sections[0], name).paragraphs[0].text = name
    lines = judged("a.docx", saved(document)).text.splitlines()
    assert sorted(lines) == sorted(f"[{name[-6:].title()}] {name}" for name in names)


def test_a_comment_is_shown_with_its_table(judged):
    document = docx.Document()
    comment = document.add_comment(document.add_paragraph().add_run("Sum"), "Wrong")
    comment.add_table(1, 1, 100).cell(0, 0).text = "42"
    text = judged("a.docx", saved(document)).text
    assert "Wrong" in text and text.endswith("[Comment] 42")


def test_a_link_shows_where_it_leads(judged):
    document = docx.Document()
    number = document.part.relate_to("https://a.example/", "hyperlink", is_external=True)
    link = f'<w:p><w:hyperlink r:id="{number}">{run("Here")}</w:hyperlink></w:p>'
    document.element.body.insert(0, parse_xml(with_namespaces(link)))
    assert judged("a.docx", saved(document)).text == "Here [link: https://a.example/]"


def test_a_picture_is_named_with_its_description(judged):
    document = docx.Document()
    document.add_picture(picture())._inline.docPr.set("descr", "A map")
    assert judged("a.docx", saved(document)).text == "[Alt text] A map\n[Picture, not shown]"


DRAWN = {
    "a chart": (
        '<c:chart r:id="added"/>',
        "<c:chartSpace><c:chart><c:plotArea><c:pieChart><c:ser><c:val><c:pt><c:v>7</c:v></c:pt>"
        "</c:val></c:ser></c:pieChart></c:plotArea></c:chart></c:chartSpace>",
        "[Chart] pieChart\n[Series] val: 7",
    ),
    "a waterfall chart": (
        '<cx:chart r:id="added"/>',
        "<cx:chartSpace><cx:numDim><cx:lvl><cx:pt>7</cx:pt></cx:lvl></cx:numDim>"
        '<cx:series layoutId="waterfall"><cx:tx><cx:v>Cash</cx:v></cx:tx></cx:series>'
        "</cx:chartSpace>",
        "[Chart] waterfall\n[Series] Cash\n[Chart data] 7",
    ),
    "SmartArt": (
        '<dgm:relIds r:dm="added"/>',
        "<dgm:dataModel><dgm:pt><dgm:t><a:p><a:r><a:t>Plan</a:t></a:r></a:p></dgm:t></dgm:pt>"
        "</dgm:dataModel>",
        "[Diagram] Plan",
    ),
}


@pytest.mark.parametrize(("frame", "part", "text"), DRAWN.values(), ids=DRAWN)
def test_a_drawing_shows(judged, frame, part, text):
    body = holding(f"<w:p><w:r><w:drawing>{frame}</w:drawing></w:r></w:p>")
    assert judged("a.docx", with_part(body, "word/document.xml", "part", part)).text == text


@pytest.mark.parametrize(
    ("block", "what"),
    [
        ("<w:altChunk></w:altChunk>", "an imported document"),
        (
            "<w:tbl><w:tr><w:tc><w:p><w:r><w:object><o:OLEObject/></w:object></w:r></w:p></w:tc>"
            "</w:tr></w:tbl>",
            "an embedded object",
        ),
    ],
)
def test_the_judge_is_told_what_cannot_be_read(judged, block, what):
    assert str(judged("a.docx", holding(block))).endswith(f"Not shown: {what}.")
