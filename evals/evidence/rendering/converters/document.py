"""A document's text lies in its body, headers, footers, notes and comments, at any depth."""

from collections.abc import Iterator, Mapping
from xml.etree.ElementTree import Element

from evals.evidence.rendering.converters.drawings import drawn, row
from evals.evidence.rendering.converters.office import Part, outermost
from evals.evidence.rendering.converters.parts import Lines, Unshown, labelled

_PLAIN_STYLES = ("Normal", "Header", "Footer", "footnote text", "endnote text", "annotation text")
_CHANGES = {"ins": "inserted", "del": "deleted", "moveTo": "moved here", "moveFrom": "moved away"}
_SIGNS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_OFF = ("0", "false", "off")


def document(path: str) -> Lines:
    import docx

    styles = {each.style_id: each.name for each in docx.Document(path).styles}
    main = Part.main_of(path)
    yield from _Story(main, styles).blocks(main.root)
    for kind in ("header", "footer"):
        for part in main.related(kind):
            yield from labelled(kind.title(), _Story(part, styles).blocks(part.root))
    for part in main.related("footnotes", "endnotes", "comments"):
        for note in part.root:
            number = "" if note.tag == "comment" else f" {note.get('id')}"
            yield from labelled(note.tag.title() + number, _Story(part, styles).blocks(note))


class _Story:
    def __init__(self, part: Part, styles: Mapping[str, str | None]) -> None:
        self._part = part
        self._styles = styles

    def blocks(self, element: Element) -> Lines:
        for child in element:
            match child.tag:
                case "p":
                    yield from self._paragraph(child)
                case "tr":
                    lines = row(list(outermost(child, "tc")), self.blocks)
                    changes = (each.tag for each in child.iterfind("trPr/*"))
                    change = next(filter(None, map(_CHANGES.get, changes)), "")
                    yield from labelled(f"Row {change}", lines) if change else lines
                case "altChunk":
                    yield Unshown("an imported document")
                case _:
                    yield from self.blocks(child)

    def _paragraph(self, paragraph: Element) -> Lines:
        floating: list[str | Unshown] = []
        if text := "".join(self._inline(paragraph, floating)):
            style = self._styles.get(_value(paragraph, "pPr/pStyle") or "")
            if not style and _value(paragraph, "pPr/numPr/numId") not in (None, "0"):
                style = "List"
            yield f"[{style}] {text}" if style and style not in _PLAIN_STYLES else text
        yield from floating

    def _inline(self, element: Element, floating: list[str | Unshown]) -> Iterator[str]:
        """What is drawn beside the text is added to `floating`."""
        for child in element:
            match name := child.tag:
                case "t" | "delText":
                    yield child.text or ""
                case "drawing" | "pict" | "object" | "contentPart":
                    floating.extend(self._drawing(child))
                case "footnoteReference" | "endnoteReference":
                    yield f"[{name.removesuffix('Reference')} {child.get('id')}]"
                case "sym":
                    yield f"[symbol {child.get('char')} of {child.get('font')}]"
                case "checkBox":
                    state = _value(child, "checked") or _value(child, "default") or "0"
                    yield "☐" if state in _OFF else "☒"
                case "ddList":
                    entries = [each.get("val", "") for each in child.iter("listEntry")]
                    chosen = int(_value(child, "result") or 0)
                    yield f"[{''.join(entries[chosen : chosen + 1])}, of: {', '.join(entries)}]"
                case "instrText":
                    yield f"[field: {(child.text or '').strip()}]"
                case "chr" | "begChr" | "endChr":
                    yield child.get("val", "")
                case _ if name in _SIGNS:
                    yield _SIGNS[name]
                case "pPr" | "rPr" | "sdtPr":
                    pass
                case _:
                    yield self._marked(child, "".join(self._inline(child, floating)))

    def _marked(self, element: Element, text: str) -> str:
        match name := element.tag:
            case "fldSimple":
                return f"[field: {element.get('instr', '').strip()}]{text}"
            case _ if not text:
                return ""
            case _ if name in _CHANGES:
                return f"[{_CHANGES[name]}: {text}]"
            case "r" if _value(element, "rPr/vanish") not in (None, *_OFF):
                return f"[hidden: {text}]"
            case "hyperlink" if address := self._part.address(element.get("r:id")):
                return f"{text} [link: {address}]"
            case "oMath":
                return f"[equation: {text}]"
            case "num" | "den" | "sub" | "sup" | "deg" | "rad":
                return f" {name}({text})"
        return text

    def _drawing(self, element: Element) -> Lines:
        boxes = list(outermost(element, "txbxContent"))
        lines = [line for box in boxes for line in labelled("Text box", self.blocks(box))]
        # A box holds a document's paragraphs, which must not be read again as a drawing's.
        for box in boxes:
            box.clear()
        yield from drawn(element, self._part)
        yield from lines


def _value(element: Element, path: str) -> str | None:
    """A switch that has no value is on."""
    found = element.find(path)
    return None if found is None else found.get("val", "1")
