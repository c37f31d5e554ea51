"""A pair's page shows what each arm did and made, and runs none of it."""

import re

from evals.engine.storage import pruning
from evals.evidence.answer import Rendering
from evals.reports.evidence.files import MadeFile
from evals.workspace.changes import FileState
from skilleval_web.pages.sheets import sheets_of
from tests.support.made_work import PAGE, SHEET, SKILL_PATH, TEST_OUTPUT, chart, made, run_that_made


def workbook(*lines):
    rendering = Rendering(path="a.xlsx", text="\n".join(lines))
    return MadeFile(0, "a.xlsx", FileState("file"), rendering)


def test_the_page_shows_actions_checks_sheets_and_our_own_images(member):
    page = member.get(f"/runs/{run_that_made().run.id}/tasks/0").text
    expected = [SKILL_PATH, TEST_OUTPUT, "Not counted", 'formula">=SUM(B2:B3)<', "data:image/png"]
    assert [each for each in expected if each not in page] == []


def test_what_an_agent_wrote_is_shown_as_source_and_downloaded_as_it_is(member):
    page = member.get(f"/runs/{run_that_made().run.id}/tasks/0").text
    assert PAGE.decode() not in page and "&lt;script&gt;alert(1)" in page
    downloads = [member.get(each) for each in re.findall(r'href="([^"]+/files/\d+)"', page)]
    assert len(downloads) == 6 and {PAGE, SHEET} < {each.content for each in downloads}
    assert all(each["Content-Disposition"].startswith("attachment") for each in downloads)


def test_an_image_that_a_judge_was_sent_is_shown_as_an_image(member):
    page = member.get(f"/runs/{run_that_made().run.id}/tasks/0").text
    sent = page.rpartition("card judgement")[2].partition("</section>")[0]
    assert "Image 1 of answer B" in sent
    assert sent.count(chart("teal").base64) == sent.count(f'base64,{chart("teal").base64}"') == 1


def test_a_reviewer_sees_the_files_and_nothing_that_names_an_arm(member):
    files = {"sales.xlsx": SHEET, "make.py": SKILL_PATH.encode()}
    run = run_that_made(made(passes=False, files=files)).run
    page = member.get(f"/runs/{run.id}/review").text
    assert "=SUM(B2:B3)" in page and "exit code 0" in page
    assert not re.search(r"(?i)candidate|baseline|greeter|hidden tests", page)


def test_a_pair_and_its_review_show_what_the_task_expects(member):
    tasks = [{"id": "t", "prompt": "Sum it.", "expectations": ["A <b> formula"]}]
    run = run_that_made(tasks=tasks).run
    for page in ("tasks/0", "review"):
        assert '<li class="text">A &lt;b&gt; formula' in member.get(f"/runs/{run.id}/{page}").text


def test_a_pruned_pair_still_says_which_checks_passed(member):
    run = run_that_made().run
    pruning.prune(days=0)
    page = member.get(f"/runs/{run.id}/tasks/0").text
    assert "✗ must pass the hidden tests" in page and "Pruned" in page
    assert TEST_OUTPUT not in page and "Download" not in page


def test_a_table_is_no_larger_than_its_limit_and_says_what_it_leaves_out():
    cells = [f"A{row}: {row}" for row in range(1, 104)]
    (sheet,) = sheets_of(workbook("Sheet S", *cells, "XFD1048576: 1"))
    assert (len(sheet.rows), sheet.columns, sheet.cells_left_out) == (100, ["A", "XFD"], 4)


def test_a_text_that_does_not_read_back_cleanly_gives_no_table():
    assert sheets_of(workbook("Sheet S", "A1: =SUM(", "1)")) == []
