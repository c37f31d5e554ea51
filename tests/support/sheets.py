"""The spreadsheet example, with a model that writes formulas only when its skill says so."""

import re
import shutil
import subprocess
import sysconfig
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support import clients
from tests.support.fake_provider import Say
from tests.support.planted import verdict

# By a task's words, these are the cells to add, each as a formula and as a number.
CELLS = {
    "in B6": {"B6": ("=SUM(B2:B5)", 4450)},
    "share": {"C2": ("=B2/SUM($B$2:$B$5)", 1200 / 4450)},
    "each line": {
        "D2": ("=B2*C2", 300),
        "D3": ("=B3*C3", 540),
        "D4": ("=B4*C4", 520),
        "D5": ("=SUM(D2:D4)", 1360),
    },
    "minus": {"D2": ("=C2-B2", -20), "D3": ("=C3-B3", 20), "D4": ("=C4-B4", 20)},
    "row 5": {"B5": ("=SUM(B2:B4)", 1350), "C5": ("=SUM(C2:C4)", 1370)},
}
PROGRAM = """python - <<'END'
import csv, glob, openpyxl
book = openpyxl.Workbook()
for row in csv.reader(open(glob.glob("*.csv")[0])):
    book.active.append([int(text) if text.isdigit() else text for text in row])
for address, content in {cells}.items():
    book.active[address] = content
book.save("report.xlsx")
END"""


def respond(seen):
    if seen.is_judge:
        halves = seen.messages[-1][1].split("<answer-B-")
        first, second = (bool(re.search(r"(?m)^\| \w+: =", half)) for half in halves)
        return verdict("tie", 0) if first == second else verdict("A" if first else "B")
    if seen.turn:
        return "I made report.xlsx."
    has_the_skill = "as a formula" in seen.system
    commands = [_program(seen.messages[0][1], has_the_skill)]
    commands += ["python scripts/list_cells.py report.xlsx"] if has_the_skill else []
    return Say("", tool_calls=[("run_command", {"command": each}) for each in commands])


def respond_in_a_client(seen):
    """It loads the skill if the client lists it, and follows what it has then read."""
    if seen.is_judge:
        return respond(seen)
    if load := clients.loading(seen, "sales-report"):
        return load
    has_the_skill = "as a formula" in seen.text
    if seen.turn > has_the_skill:
        return "I made report.xlsx."
    command = _program(re.search(r"Turn \w+\.csv.*", seen.text)[0], has_the_skill)
    script = f"{clients.folder_of(seen, 'sales-report')}/scripts/list_cells.py"
    checking = [f"python {script} report.xlsx"] if has_the_skill else []
    return clients.running(seen, command, *checking)


def _program(task, uses_formulas):
    cells = next(cells for words, cells in CELLS.items() if words in task)
    contents = {address: each[0 if uses_formulas else 1] for address, each in cells.items()}
    return PROGRAM.format(cells=contents)


@contextmanager
def toolchain_with_openpyxl():
    """Root's commands run as another user, who may not reach our Python or pytest's folders."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        subprocess.run(["/usr/bin/python3", "-m", "venv", "--without-pip", folder], check=True)
        [packages] = folder.glob("lib/python*/site-packages")
        for package in ("openpyxl", "et_xmlfile"):
            shutil.copytree(Path(sysconfig.get_path("purelib"), package), packages / package)
        yield folder
