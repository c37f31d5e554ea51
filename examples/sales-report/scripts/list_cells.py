"""Print every row of a workbook, with formulas as they are written."""

import sys

import openpyxl

for sheet in openpyxl.load_workbook(sys.argv[1]):
    for row in sheet.iter_rows(values_only=True):
        print(*row, sep="\t")
