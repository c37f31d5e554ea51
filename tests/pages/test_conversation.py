"""The example that asks and calls is run from the command line, and read in the browser."""

import shutil

from playwright.sync_api import expect

from skilleval_web.resources import EXAMPLES
from tests.support.runs import FLAGS
from tests.support.talking import blocks_of, cast, filing_bugs, saying


def test_a_pairs_page_and_the_terminal_show_the_whole_conversation(project, provider, page):
    def user(seen):
        has_asked = "?" in blocks_of(seen, "assistant")[-1]
        return saying(f"<b>Well.</b> {blocks_of(seen, 'brief')[0]}" if has_asked else "")

    provider.respond = cast(filing_bugs, user)
    shutil.copytree(EXAMPLES / "bug-report", project.folder / "bug-report")
    report = project.report("bug-report", *FLAGS, "--simulator-model", "claude-haiku-4-5")
    assert report["simulatorModel"] == "claude-haiku-4-5"
    shown = project.run("show", report["id"], "duplicate").stdout
    assert shown.index("app version") < shown.index("You use Safari") < shown.index("Added a")

    _, link = project.serve()
    page.goto(link)
    page.goto(f"{page.url.rstrip('/')}/runs/{report['id']}/tasks/1")
    candidate = page.locator("article").filter(has_text="The answer with bug-report")
    expect(candidate.locator(".markdown strong")).to_have_text("browser or app version")
    expect(candidate.locator(".reply")).to_contain_text("<b>Well.</b> You use Safari 17.")
    expect(candidate.locator(".actions")).to_contain_text("Added a comment to ENG-7.")
