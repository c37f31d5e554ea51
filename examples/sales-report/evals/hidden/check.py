"""Usage: check.py WORKBOOK CELL=VALUE ...

Each cell must hold a formula that gives its value. Sums and arithmetic are worked out here.
"""

import math
import re
import sys

import openpyxl

CELL = r"[A-Z]+\d+"


def value_of(sheet, address):
    content = sheet[address].value
    if not str(content).startswith("="):
        return content or 0

    def total(match):
        return str(sum(value_of(sheet, cell.coordinate) for row in sheet[match[1]] for cell in row))

    formula = re.sub(rf"SUM\(({CELL}:{CELL})\)", total, content[1:].upper().replace("$", ""))
    formula = re.sub(CELL, lambda match: str(value_of(sheet, match[0])), formula)
    if not re.fullmatch(r"[\d.+\-*/() ]+", formula):
        sys.exit(f"{address} is {content}, and only sums and arithmetic can be checked.")
    return eval(formula)


workbook, *wanted = sys.argv[1:]
sheet = openpyxl.load_workbook(workbook).active
for address, expected in (each.split("=") for each in wanted):
    content = sheet[address].value
    if not re.match(rf"=.*{CELL}", str(content).upper().replace("$", "")):
        sys.exit(f"{address} holds {content!r}, which will not follow its inputs.")
    if not math.isclose(found := value_of(sheet, address), float(expected)):
        sys.exit(f"{address} gives {found}, and should give {expected}.")
    print(f"{address} is {content}, which gives {expected}.")
