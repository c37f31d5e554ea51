"""A workbook's text lies in its cells, and in much that is laid over and around them."""

import html
import json
import re
from typing import Any

from evals.evidence.rendering.converters.drawings import drawn
from evals.evidence.rendering.converters.office import Part, text_in
from evals.evidence.rendering.converters.parts import Lines, Unshown

_ON = ("1", "true")


def sheet(path: str) -> Lines:
    """Each line that is no cell begins with a label, and is kept to one line."""
    import openpyxl

    stored = openpyxl.load_workbook(path, data_only=True)
    book = openpyxl.load_workbook(path)
    main = Part.main_of(path)
    for listed in main.root.iterfind("sheets/sheet"):
        title, state = listed.attrib["name"], listed.get("state", "visible")
        yield f"Sheet {title}" + ("" if state == "visible" else " (hidden)")
        # Going by rows would visit every empty cell on the way to a far corner.
        cells: dict[tuple[int, int], Any] = vars(book[title]).get("_cells", {})
        for _, cell in sorted(cells.items()):
            if cell.value is not None:
                yield _cell(cell, stored[title][cell.coordinate].value)
        if part := main.at(listed.get("r:id")):
            yield from map(_on_one_line, _beside_the_cells(part))
    for name in main.root.iter("definedName"):
        yield _on_one_line(f"[Name {name.get('name')}] {name.text}")
    if any(main.related("vbaProject")):
        yield Unshown("macros")


def _cell(cell: Any, stored: object) -> str:
    value = cell.value
    text = str(getattr(value, "text", value))
    if getattr(value, "t", "") == "dataTable":
        text = f"=TABLE({value.r1 or ''},{value.r2 or ''})"
    # In quotes, no text can pass for a formula, a number or another cell.
    if cell.data_type == "s":
        text = json.dumps(text, ensure_ascii=False)
    notes = [f"stored result {stored}"] if cell.data_type == "f" and stored is not None else []
    notes += [f"format {cell.number_format}"] if cell.number_format != "General" else []
    notes += ["bold"] if cell.font.bold else []
    return f"{cell.coordinate}: {text}" + (f" [{'; '.join(notes)}]" if notes else "")


def _beside_the_cells(part: Part) -> Lines:
    from openpyxl.utils import get_column_letter

    root = part.root
    if rows := [each.get("r", "") for each in root.iter("row") if each.get("hidden") in _ON]:
        yield f"[Hidden rows] {', '.join(rows)}"
    for columns in (each for each in root.iter("col") if each.get("hidden") in _ON):
        first, last = (get_column_letter(int(columns.attrib[end])) for end in ("min", "max"))
        yield f"[Hidden columns] {first}:{last}"
    for link in root.iter("hyperlink"):
        target = [part.address(link.get("r:id")), link.get("location"), link.get("tooltip")]
        yield f"[Link in {link.get('ref')}] {' '.join(filter(None, target))}"
    for rule in root.iter("dataValidation"):
        names = ("type", "operator", "promptTitle", "prompt", "errorTitle", "error")
        limits = ["".join(each.itertext()) for each in rule if each.tag != "sqref"]
        words = "; ".join(filter(None, [*map(rule.get, names), *limits]))
        yield f"[Validation of {rule.get('sqref') or text_in(rule, 'sqref')}] {words}"
    for rules in root.iter("conditionalFormatting"):
        for rule in rules.iter("cfRule"):
            parts = [rule.get("type"), rule.get("operator"), text_in(rule, "formula", "f")]
            cells = rules.get("sqref") or text_in(rules, "sqref")
            yield f"[Conditional format of {cells}] {' '.join(filter(None, parts))}"
    for margin in root.iterfind("headerFooter/*"):
        if margin.text:
            yield f"[{margin.tag[-6:]}] {margin.text}"
    for comments in part.related("comments", "threadedComment"):
        for each in (*comments.root.iter("comment"), *comments.root.iter("threadedComment")):
            yield f"[Comment on {each.get('ref')}] {text_in(each, 't', 'text').strip()}"
    for drawing in part.related("drawing"):
        for line in drawn(drawing.root, drawing):
            yield f"[Text box] {line}" if isinstance(line, str) and line[:1] != "[" else line
    # Excel writes these parts as HTML, which is not always XML.
    for shapes in part.related("vmlDrawing"):
        for box in re.findall(
            r"(?s)<v:textbox.*?</v:textbox>", shapes.data.decode(errors="replace")
        ):
            if label := html.unescape(re.sub(r"<[^>]*>", " ", box)).split():
                yield f"[Control] {' '.join(label)}"
    for pivot in part.related("pivotTable"):
        yield f"[Pivot table] {pivot.root.get('name')}"
    if any(part.related("oleObject", "package")):
        yield Unshown("an embedded object")
    if any(part.related("ctrlProp", "control")):
        yield Unshown("a form's controls")


def _on_one_line(line: str | Unshown) -> str | Unshown:
    return " ".join(line.splitlines()) if isinstance(line, str) else line
