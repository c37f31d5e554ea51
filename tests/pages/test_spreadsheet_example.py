"""The spreadsheet example, from the command to the browser, in the real sandbox."""

import shutil
from urllib.parse import urljoin

import openpyxl
from playwright.sync_api import expect

from skilleval_web.resources import EXAMPLES
from tests.support import sheets
from tests.support.runs import FLAGS


def test_formulas_beat_numbers_by_the_tests_and_the_judge_and_both_sheets_show(
    project, provider, page, needs_bubblewrap
):
    project.folder = shutil.copytree(EXAMPLES / "sales-report", project.folder / "sales-report")
    provider.respond = sheets.respond
    with sheets.toolchain_with_openpyxl() as toolchain:
        (project.folder / ".venv").symlink_to(toolchain)
        by_tests = project.report(".", "--runs", 2, *FLAGS[:2], "--judge-provider", "none")
        by_judge = project.report(".", "--runs", 2, *FLAGS)

    assert (by_tests["verdict"], by_tests["avgDiff"], by_tests["blindSpots"]) == ("helps", 1.5, [])
    assert (by_judge["verdict"], by_judge["avgDiff"]) == ("helps", 2)
    judged = [seen.text for seen in provider.requests if seen.is_judge and "in B6" in seen.text]
    assert len(judged) == 4
    assert all("| B6: =SUM(B2:B5)" in text and "| B6: 4450" in text for text in judged)

    page.goto(project.serve()[1])
    page.goto(urljoin(page.url, f"/runs/{by_judge['id']}/tasks/0"))
    baseline, candidate = (page.locator("table.sheet").nth(n) for n in range(2))
    expect(baseline.get_by_role("cell", name="4450")).to_be_visible()
    expect(candidate.get_by_role("cell", name="=SUM(B2:B5)")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").last.click()
    with download.value.path().open("rb") as file:
        assert openpyxl.load_workbook(file).active["B6"].value == "=SUM(B2:B5)"
