"""No part of a deck that holds text is dropped in silence."""

import pptx
import pytest
from pptx.chart.data import CategoryChartData, XyChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.oxml import parse_xml

from tests.support.office import picture, saved, with_namespaces, with_part

PLACE = (0, 0, 900, 900)
WORDS = "<a:p><a:r><a:t>Words</a:t></a:r></a:p>"


@pytest.fixture
def deck():
    return pptx.Presentation()


@pytest.fixture
def slide(deck):
    return deck.slides.add_slide(deck.slide_layouts[6])


@pytest.fixture
def lines(judged, deck, slide):
    return lambda: judged("a.pptx", saved(deck)).text.splitlines()[1:]


def add(owner, xml):
    owner.shapes._spTree.append(parse_xml(with_namespaces(xml)))


def test_groups_are_read_at_any_depth(slide, lines):
    inner = slide.shapes.add_group_shape().shapes.add_group_shape()
    inner.shapes.add_textbox(*PLACE).text = "Deep"
    assert lines() == ["Deep"]


def test_a_table_is_shown_by_rows(slide, lines):
    slide.shapes.add_table(1, 2, *PLACE).table.cell(0, 1).text = "One\nTwo"
    assert lines() == [" | One; Two"]


def test_a_chart_shows_its_titles_data_and_labels(slide, lines):
    data = CategoryChartData()
    data.categories = ["North", "South"]
    data.add_series("Sales", [1, 2])
    chart = slide.shapes.add_chart(XL_CHART_TYPE.BAR_CLUSTERED, *PLACE, data).chart
    chart.chart_title.text_frame.text = "Growth"
    chart.value_axis.axis_title.text_frame.text = "Euros"
    chart.series[0].points[0].data_label.text_frame.text = "Low"
    assert lines() == [
        "[Chart] barChart",
        "[Chart title] Growth",
        "[Axis title] Euros",
        "[Series] Sales cat: North, South; val: 1, 2",
        "[Data label] Low",
    ]


def test_a_scatter_chart_shows_both_coordinates(slide, lines):
    data = XyChartData()
    data.add_series("Fit").add_data_point(3, 4)
    slide.shapes.add_chart(XL_CHART_TYPE.XY_SCATTER, *PLACE, data)
    assert lines()[-1] == "[Series] Fit xVal: 3; yVal: 4"


def test_a_shape_with_a_fallback_is_shown_once(slide, lines):
    shape = f"<p:sp><p:txBody>{WORDS}</p:txBody></p:sp>"
    choices = f"<mc:Choice>{shape}</mc:Choice><mc:Fallback>{shape}</mc:Fallback>"
    add(slide, f"<mc:AlternateContent>{choices}</mc:AlternateContent>")
    assert lines() == ["Words"]


def test_a_layouts_own_text_is_shown_once_and_its_prompts_never(deck, slide, lines):
    add(slide.slide_layout.slide_master, f"<p:sp><p:txBody>{WORDS}</p:txBody></p:sp>")
    deck.slides.add_slide(slide.slide_layout)
    assert lines() == ["[On each slide of this layout] Words", "Slide 2"]


def test_a_text_box_on_the_notes_page_is_shown(slide, lines):
    add(slide.notes_slide, f"<p:sp><p:txBody>{WORDS}</p:txBody></p:sp>")
    assert lines() == ["[Notes] Words"]


def test_a_link_and_a_pictures_description_are_shown(slide, lines):
    words = slide.shapes.add_textbox(*PLACE).text_frame.paragraphs[0].add_run()
    words.text, words.hyperlink.address = "Here", "https://a.example/"
    slide.shapes.add_picture(picture(), 0, 0)._element.nvPicPr.cNvPr.set("descr", "A map")
    assert lines() == [
        "Here [link: https://a.example/]",
        "[Alt text] A map",
        "[Picture, not shown]",
    ]


def test_a_hidden_slide_is_marked(judged, deck, slide):
    slide.element.set("show", "0")
    assert judged("a.pptx", saved(deck)).text == "Slide 1 (hidden)"


@pytest.mark.parametrize("body", ["<p:text>Words</p:text>", f"<p:txBody>{WORDS}</p:txBody>"])
def test_comments_of_the_old_and_the_new_kind_are_shown(judged, deck, slide, body):
    comments = f"<p:cmLst><p:cm>{body}</p:cm></p:cmLst>"
    data = with_part(saved(deck), "ppt/slides/slide1.xml", "comments", comments)
    assert judged("a.pptx", data).text == "Slide 1\n[Comment] Words"


def test_the_judge_is_told_of_an_embedded_object_and_a_video(judged, deck, slide):
    slide.shapes.add_ole_object(picture(), "Package", *PLACE)
    slide.shapes.add_movie(picture(), *PLACE)
    assert judged("a.pptx", saved(deck)).problem == "Not shown: an embedded object, a video."
