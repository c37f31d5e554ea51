"""This program converts one untrusted file, in the sandbox, and prints the result as JSON.

It runs by itself, so it imports nothing of skilleval's, and each library only when it is needed.
"""

import base64
import io
import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from PIL.Image import Image

IMAGE_PIXELS = 1024
IMAGE_BYTES = 400_000
PAGES_AS_IMAGES = 2
# A converter gives lines of text, and images.
Parts = Iterator["str | Image"]


def sheet(path: str) -> Parts:
    import openpyxl

    stored = openpyxl.load_workbook(path, data_only=True)
    book = openpyxl.load_workbook(path)
    for page in book.worksheets:
        yield f"Sheet {page.title}" + ("" if page.sheet_state == "visible" else " (hidden)")
        # Going by rows would visit every empty cell on the way to a far corner.
        cells: dict[tuple[int, int], Any] = vars(page)["_cells"]
        for _, cell in sorted(cells.items()):
            if cell.value is not None:
                yield _cell(cell, stored[page.title][cell.coordinate].value)
        if charts := len(vars(page)["_charts"]):
            yield f"Charts: {charts}"
    yield from (f"Chart sheet {page.title}" for page in book.chartsheets)


def _cell(cell: Any, stored: object) -> str:
    text = str(getattr(cell.value, "text", cell.value))
    # In quotes, no text can pass for a formula, a number or another cell.
    if cell.data_type == "s":
        text = json.dumps(text, ensure_ascii=False)
    notes = [f"stored result {stored}"] if cell.data_type == "f" and stored is not None else []
    notes += [f"format {cell.number_format}"] if cell.number_format != "General" else []
    notes += ["bold"] if cell.font.bold else []
    return f"{cell.coordinate}: {text}" + (f" [{'; '.join(notes)}]" if notes else "")


def document(path: str) -> Parts:
    import docx
    from docx.opc.constants import RELATIONSHIP_TYPE

    opened = docx.Document(path)
    yield from _blocks(opened.element.body, opened)
    for name, kind in (("Header", RELATIONSHIP_TYPE.HEADER), ("Footer", RELATIONSHIP_TYPE.FOOTER)):
        parts = (each.target_part for each in opened.part.rels.values() if each.reltype == kind)
        for part in parts:
            yield from (f"[{name}] {line}" for line in _blocks(part.element, opened))
    yield from (f"[Comment] {comment.text}" for comment in opened.comments)
    if pictures := len(opened.inline_shapes):
        yield f"Pictures: {pictures}"


def _blocks(element: Any, opened: Any) -> Iterator[str]:
    """The library's own walk passes over content controls and nested tables."""
    from docx.text.paragraph import Paragraph

    for child in element:
        if _name(child) == "tr":
            cells = (each for each in child if _name(each) in ("tc", "sdt"))
            yield " | ".join("; ".join(_blocks(cell, opened)) for cell in cells)
        elif _name(child) != "p":
            yield from _blocks(child, opened)
        elif text := _with_tracked_changes(child):
            style = Paragraph(child, opened).style if child.style else None
            is_plain = not style or style.name in ("Normal", "Header", "Footer")
            yield f"[{style.name}] {text}" if style and not is_plain else text


def _name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def _with_tracked_changes(paragraph: Any) -> str:
    marks = {"ins": "[inserted: {}]", "del": "[deleted: {}]"}
    signs = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
    wanted = " | ".join(f".//w:r/w:{name}" for name in ("t", "delText", *signs))
    return "".join(
        marks.get(_name(each.getparent().getparent()), "{}").format(
            signs.get(_name(each), each.text or "")
        )
        for each in paragraph.xpath(wanted)
    )


def deck(path: str) -> Parts:
    import pptx

    for number, slide in enumerate(pptx.Presentation(path).slides, 1):
        yield f"Slide {number}"
        yield from _shapes(slide.shapes)
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame):
            yield f"[Notes] {notes.text}"


def _shapes(shapes: Iterable[Any]) -> Iterator[str]:
    for shape in shapes:
        if hasattr(shape, "shapes"):
            yield from _shapes(shape.shapes)
        elif getattr(shape, "has_table", False):
            yield from _table(shape.table.rows)
        elif getattr(shape, "has_chart", False):
            if shape.chart.has_title and shape.chart.chart_title.has_text_frame:
                yield f"[Chart title] {shape.chart.chart_title.text_frame.text}"
            for plot in shape.chart.plots:
                series = {each.name: each.values for each in plot.series}
                yield f"[Chart] {list(plot.categories)} {series}"
        elif not shape.has_text_frame:
            yield f"[{type(shape).__name__}]"
        elif shape.text_frame.text:
            yield shape.text_frame.text


def _table(rows: Iterable[Any]) -> Iterator[str]:
    return (" | ".join(cell.text for cell in row.cells) for row in rows)


def pdf(path: str) -> Parts:
    import pypdfium2

    opened = pypdfium2.PdfDocument(path)
    opened.init_forms()
    for number, page in enumerate(opened, 1):
        yield f"Page {number}"
        yield page.get_textpage().get_text_bounded()
        if number <= PAGES_AS_IMAGES:
            yield page.render(scale=IMAGE_PIXELS / max(page.get_size())).to_pil()


def image(path: str) -> Parts:
    from PIL import Image

    opened = Image.open(path, formats=["PNG", "JPEG", "GIF", "WEBP", "BMP"])
    frames = getattr(opened, "n_frames", 1)
    yield f"{opened.format} image, {opened.width} by {opened.height} pixels" + (
        f", the first of {frames} frames" if frames > 1 else ""
    )
    yield opened


CONVERTERS: dict[str, Callable[[str], Parts]] = {
    **dict.fromkeys((".xlsx", ".xlsm"), sheet),
    ".docx": document,
    ".pptx": deck,
    ".pdf": pdf,
    **dict.fromkeys((".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp"), image),
}


def _encoded(picture: "Image") -> dict[str, str]:
    from PIL import Image

    picture = picture.convert("RGBA")
    picture.thumbnail((IMAGE_PIXELS, IMAGE_PIXELS))
    # A new image carries none of the file's metadata.
    flat = Image.new("RGB", picture.size, "white")
    flat.paste(picture, mask=picture)
    for name in ("png", "jpeg"):
        flat.save(data := io.BytesIO(), name)
        if data.tell() <= IMAGE_BYTES:
            break
    return {"media_type": f"image/{name}", "base64": base64.b64encode(data.getvalue()).decode()}


def converted(path: str, most_characters: int) -> dict[str, object]:
    lines: list[str] = []
    images = []
    size = 0
    convert = CONVERTERS[path[path.rindex(".") :]]
    try:
        for part in convert(path):
            if not isinstance(part, str):
                images.append(_encoded(part))
                continue
            lines.append(part)
            if (size := size + len(part) + 1) > most_characters:
                break
    except (ImportError, MemoryError):
        raise
    except Exception as error:
        # An image with too many pixels for Pillow meets a limit of ours, and may well be sound.
        if type(error).__name__ == "DecompressionBombError":
            sys.exit("the image has too many pixels")
        # The libraries raise almost anything at a file that is not what its name says.
        return {"text": f"It cannot be opened ({type(error).__name__}).", "is_damaged": True}
    text = "\n".join(lines)
    # A scan has only its pages' numbers for text.
    has_words = convert is not image and bool(re.sub(r"Page \d+|\s", "", text))
    is_a_picture = bool(images) and not has_words
    return {"text": text[: most_characters + 1], "images": images, "is_a_picture": is_a_picture}


if __name__ == "__main__":
    _, file, most, *libraries = sys.argv
    sys.path += libraries
    print("\n" + json.dumps(converted(file, int(most))))
