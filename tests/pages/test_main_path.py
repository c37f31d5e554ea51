import threading

from playwright.sync_api import expect

from tests.support import planted
from tests.support.planted import acting
from tests.support.runs import MODELS
from tests.support.web import signed_in

expect.set_options(timeout=60_000)


def test_from_upload_through_the_live_run_to_the_evidence(project, provider, page):
    go_on = threading.Event()
    provider.respond = acting(
        lambda seen: f'<script src="app.js"></script> Привет {planted.answer(seen)}',
        lambda seen: go_on.wait(60) and planted.judgement(seen),
    )
    checked = {"must_contain": ["quality 2"]}
    project.skill(tasks=[{"id": f"t{n}", "prompt": "Hi", "assertions": checked} for n in range(5)])
    page.goto(project.serve()[1])
    page.get_by_role("link", name="New run").click()
    page.get_by_label("Skill").set_input_files(project.folder / "greeter/SKILL.md")
    page.get_by_label("Suite").set_input_files(project.folder / "greeter/tasks.yaml")
    page.get_by_label("Model").fill(MODELS["model"])
    page.get_by_label("Judge").fill(MODELS["judge_model"])
    page.get_by_role("button", name="Start run").click()

    expect(page.get_by_role("progressbar")).to_be_visible()
    go_on.set()
    expect(page.get_by_role("heading", level=1)).to_contain_text("greeter helps on this suite")
    expect(page.locator("[hx-trigger]")).to_have_count(0)

    page.get_by_role("link", name="t0").click()
    baseline, candidate = page.locator("article").all()[:2]
    expect(baseline).to_contain_text('<script src="app.js"></script> Привет An answer of QUALITY 0')
    expect(baseline).to_contain_text("✗ must contain: quality 2")
    expect(candidate).to_contain_text("✓ must contain: quality 2")
    expect(page.get_by_text("Clearer.").first).to_be_visible()


def test_the_dashboard_opens_only_to_its_link_its_host_and_its_own_forms(project):
    client, _ = signed_in(project.serve()[1])
    assert client.get("/", headers={"Host": "other.example"}).status_code == 400
    assert client.post("/runs/new", headers={"Origin": "http://other.example"}).status_code == 403
    client.cookies.clear()
    assert client.get("/").status_code == 403
    assert client.get("/sign-in?token=guess").status_code == 403
