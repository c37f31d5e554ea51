"""Shapes, tables, charts, diagrams and pictures are written alike in all three office formats."""

from collections.abc import Callable, Iterator, Sequence
from xml.etree.ElementTree import Element

from evals.evidence.rendering.converters.office import Part, outermost, text_in
from evals.evidence.rendering.converters.parts import Lines, Unshown, labelled

_UNREAD = {
    "oleObj": "an embedded object",
    "OLEObject": "an embedded object",
    "contentPart": "handwriting",
    "videoFile": "a video",
    "audioFile": "a sound",
}
_DATA_OF_A_SERIES = ("cat", "xVal", "val", "yVal", "bubbleSize")


def drawn(element: Element, part: Part) -> Lines:
    """Give all the text in an element, in the order in which it is written."""
    match element.tag:
        case "p":
            if text := _paragraph(element, part):
                yield text
        case "tr":
            yield from row(list(outermost(element, "tc")), lambda cell: drawn(cell, part))
        case "chart" if chart := part.at(element.get("r:id")):
            yield from _chart(chart)
        case "relIds" if diagram := part.at(element.get("r:dm")):
            yield from labelled("Diagram", drawn(diagram.root, diagram))
        case "blip" | "imagedata":
            yield "[Picture, not shown]"
        case "cNvPr" | "docPr":
            if description := " ".join(filter(None, map(element.get, ("title", "descr")))):
                yield f"[Alt text] {description}"
            if element.get("hidden") in ("1", "true"):
                yield "[The next shape is hidden]"
            yield from (f"[Link] {each}" for each in _links(element, part))
        case "textpath" if words := element.get("string"):
            yield f"[WordArt] {words}"
        case name if name in _UNREAD:
            yield Unshown(_UNREAD[name])
        case _:
            for child in element:
                yield from drawn(child, part)


def row(cells: Sequence[Element], lines_of: Callable[[Element], Lines]) -> Lines:
    found = [list(lines_of(cell)) for cell in cells]
    yield " | ".join("; ".join(each for each in cell if isinstance(each, str)) for cell in found)
    yield from (each for cell in found for each in cell if isinstance(each, Unshown))


def _paragraph(paragraph: Element, part: Part) -> str:
    pieces = (each for each in paragraph.iter() if each.tag in ("t", "br"))
    text = "".join("\n" if each.tag == "br" else each.text or "" for each in pieces)
    return " ".join([text, *(f"[link: {each}]" for each in _links(paragraph, part))])


def _links(element: Element, part: Part) -> Iterator[str]:
    addresses = (part.address(each.get("r:id")) for each in element.iter("hlinkClick"))
    return filter(None, dict.fromkeys(addresses))


def _chart(part: Part) -> Lines:
    root = part.root
    kinds = [each.tag for plot in root.iter("plotArea") for each in plot if "Chart" in each.tag]
    kinds += [each.get("layoutId", "") for each in root.iter("series")]
    yield f"[Chart] {', '.join(kinds)}"
    for owner in root.iter():
        for title in owner.findall("title"):
            label = "Chart title" if owner.tag == "chart" else "Axis title"
            yield f"[{label}] {text_in(title, 't') or _values(title)}"
    for series in (*root.iter("ser"), *root.iter("series")):
        name = "".join(map(_values, series.findall("tx")))
        data = (f"{each.tag}: {_values(each)}" for each in series if each.tag in _DATA_OF_A_SERIES)
        yield " ".join(filter(None, ["[Series]", name, "; ".join(data)]))
    # The newer kinds, such as a waterfall, keep their data apart from their series.
    for dimension in (*root.iter("strDim"), *root.iter("numDim")):
        yield f"[Chart data] {_values(dimension)}"
    for labels in root.iter("dLbl"):
        yield from labelled("Data label", drawn(labels, part))
    for shapes in part.related("chartUserShapes"):
        yield from drawn(shapes.root, shapes)


def _values(element: Element) -> str:
    """A chart need not keep a copy of the cells that it refers to."""
    values = [each.text for each in element.iter() if each.tag in ("v", "pt") and not len(each)]
    return ", ".join(filter(None, values)) or text_in(element, "f")
