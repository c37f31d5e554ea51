"""A judge reads a workbook cell by cell. For people, that text is laid out as tables again."""

import json
import re
from dataclasses import dataclass, field

from evals.reports.evidence.files import MadeFile

MOST_SHEETS = 10
MOST_ROWS = 100
MOST_COLUMNS = 26

_CELL = re.compile(r"(?P<column>[A-Z]{1,3})(?P<row>\d{1,7}): (?P<content>.*)")
_NOTES = re.compile(r" \[(?=stored result |format |bold\])")


@dataclass(frozen=True)
class Cell:
    text: str = ""
    is_text: bool = True
    is_bold: bool = False
    # The note is a formula's stored result, or a number's format.
    note: str = ""

    @property
    def is_formula(self) -> bool:
        return not self.is_text and self.text.startswith("=")


@dataclass(frozen=True)
class Sheet:
    """Empty rows and columns are left out, so a cell in a far corner costs nothing."""

    title: str
    cells: dict[tuple[int, str], Cell] = field(default_factory=dict)

    @property
    def columns(self) -> list[str]:
        letters = {column for _, column in self.cells}
        return sorted(letters, key=lambda column: (len(column), column))[:MOST_COLUMNS]

    @property
    def rows(self) -> list[tuple[int, list[Cell]]]:
        numbers, columns = sorted({row for row, _ in self.cells})[:MOST_ROWS], self.columns
        return [(row, [self.cells.get((row, each), Cell()) for each in columns]) for row in numbers]

    @property
    def cells_left_out(self) -> int:
        columns = self.columns
        shown = sum((row, each) in self.cells for row, _ in self.rows for each in columns)
        return len(self.cells) - shown


def sheets_of(file: MadeFile) -> list[Sheet]:
    """Give none for a file that is no workbook, or whose text does not read back cleanly."""
    if not (file.rendering and file.path.lower().endswith((".xlsx", ".xlsm"))):
        return []
    lines = file.rendering.text.split("\n")
    # A text that met its limit ends in the middle of a cell.
    lines = lines[:-1] if file.rendering.problem.startswith("Only its first") else lines
    sheets: list[Sheet] = []
    try:
        for line in lines:
            if line.startswith("Sheet "):
                sheets.append(Sheet(line.removeprefix("Sheet ")))
            elif sheets and (found := _CELL.fullmatch(line)):
                sheets[-1].cells[int(found["row"]), found["column"]] = _cell(found["content"])
            elif not line.startswith(("[", "Charts: ")):
                return []
    except json.JSONDecodeError:
        return []
    return sheets if len(sheets) <= MOST_SHEETS else []


def _cell(content: str) -> Cell:
    if is_text := content.startswith('"'):
        text, end = json.JSONDecoder().raw_decode(content)
    else:
        text = _NOTES.split(content, maxsplit=1)[0]
        end = len(text)
    notes = content[end:].removeprefix(" [").removesuffix("]").split("; ")
    others = "; ".join(note for note in notes if note != "bold")
    return Cell(text, is_text, "bold" in notes, others)
