import threading

from playwright.sync_api import expect

from evals.formats.limits import MAX_FILES
from tests.support import planted
from tests.support.model_picker import choose_models
from tests.support.planted import acting
from tests.support.prices import wait_for_the_price
from tests.support.web import signed_in

SCRIPT = '<script src="app.js"></script> ![x](https://other.example/x.png) Привет'


def test_upload_live_run_evidence_edit_compare_and_review(project, provider, page):
    go_on = threading.Event()
    provider.respond = acting(
        lambda seen: f"{SCRIPT} {planted.answer(seen)}",
        lambda seen: ("Hi 0?" in seen.text or go_on.wait(60)) and planted.judgement(seen),
    )
    checked = {"must_contain": ["quality 2"]}
    tasks = [{"id": f"t{n}", "prompt": f"Hi {n}?", "assertions": checked} for n in range(20)]
    project.skill(tasks=tasks)
    (project.folder / "greeter/.env").write_text("KEY=private")
    page.goto(project.serve()[1])
    page.get_by_role("link", name="Upload a skill").click()
    page.get_by_label("Choose a folder: skill").set_input_files(project.folder / "greeter")
    choose_models(page)
    expect(page.locator("#preview")).to_contain_text("1 file, and a suite of 20 tasks")
    wait_for_the_price(page)
    expect(page.locator("output").first).to_have_text("greeter (2 files)")
    assert provider.requests == []
    page.get_by_role("button", name="Start run").click()

    expect(page.get_by_role("progressbar")).to_be_visible()
    page.locator("#task-15 > summary").click()
    baseline, candidate = (page.locator("#task-15 article").nth(n) for n in range(2))
    expect(baseline).to_be_visible()
    page.locator("#task-15 > summary").evaluate("row => row.scrollIntoView()")
    place = page.locator("#task-15").bounding_box()["y"]
    go_on.set()
    expect(page.get_by_role("heading", level=1)).to_contain_text("greeter helps on this suite")
    expect(page.locator("#task-15")).to_contain_text("wins by 2")
    assert abs(page.locator("#task-15").bounding_box()["y"] - place) < 2
    expect(page.locator("[hx-trigger^=every]")).to_have_count(0)
    expect(baseline).to_contain_text('<script src="app.js"></script>')
    expect(baseline.locator("img, script")).to_have_count(0)
    expect(baseline).to_contain_text("✗ must contain: quality 2")
    expect(candidate).to_contain_text("✓ must contain: quality 2")
    candidate.get_by_text("What was sent").click()
    expect(candidate.get_by_text("Answer with QUALITY 2.")).to_be_visible()

    page.get_by_role("link", name="greeter", exact=True).click()
    page.get_by_role("link", name="Edit").click()
    page.get_by_label("SKILL.md").fill(planted.skill_text(quality=-1))
    wait_for_the_price(page)
    page.get_by_role("button", name="Save and compare with the previous version").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("v2 is worse than greeter v1")
    page.get_by_role("link", name="See what changed").click()
    expect(page.locator(".diff .add")).to_have_text("+Answer with QUALITY -1.")
    expect(page.get_by_role("heading", name="Undecided: 20 tasks")).to_be_visible()

    page.get_by_role("link", name="Open the run").click()
    page.get_by_role("link", name="Review blind").click()
    page.wait_for_load_state()
    page.keyboard.press("a" if "QUALITY -1" in page.locator("article").first.inner_text() else "b")
    expect(page.get_by_text("1 reviewed, 19 left")).to_be_visible()
    page.get_by_role("link", name="Back to the run").click()
    expect(page.locator("#agreement")).to_contain_text("They agree on 0%")
    expect(page.locator("#agreement tbody")).to_contain_text("You: candidate")


def test_an_error_keeps_the_dropped_file_and_the_typed_text(project, provider, page):
    provider.respond = acting()
    page.goto(project.serve()[1] + "&next=/upload")
    dropped = page.evaluate_handle(
        "text => { const d = new DataTransfer(); d.items.add(new File([text], 'SKILL.md')); "
        "return d }",
        planted.skill_text(),
    )
    page.dispatch_event("[data-drop=skill]", "drop", {"dataTransfer": dropped})
    page.locator("[data-drop=suite] summary").click()
    page.get_by_label("tasks.yaml").fill("tasks:\n  - id: a\n    promt: Hi\n")
    choose_models(page)
    page.get_by_role("button", name="Start run").click()
    expect(page.locator("#preview .error")).to_contain_text("tasks:2")
    expect(page.get_by_role("button", name="Start run")).to_be_enabled()

    # Mending the text shows an estimate, and does not repeat the click.
    page.get_by_label("tasks.yaml").fill(planted.suite_text())
    expect(page.locator("#preview")).to_contain_text("Estimated cost")
    assert provider.requests == []
    page.get_by_role("button", name="Start run").dblclick()
    expect(page.get_by_role("heading", level=1)).to_contain_text("greeter helps")
    page.get_by_role("link", name="Runs").click()
    expect(page.locator("tbody tr")).to_have_count(1)


def test_the_dashboard_opens_only_to_its_link_its_host_and_its_own_forms(project):
    client, home = signed_in(project.serve()[1])
    assert home.headers["Content-Security-Policy"].startswith("default-src 'self';")
    assert client.get("/", headers={"Host": "other.example"}).status_code == 400
    assert client.post("/upload", headers={"Origin": "http://other.example"}).status_code == 403
    client.cookies.clear()
    assert client.get("/").status_code == 403
    assert client.get("/sign-in?token=guess").status_code == 403


def test_going_back_offers_no_files_without_their_folders(project, provider, page):
    provider.respond = acting()
    project.skill()
    page.goto(project.serve()[1] + "&next=/upload")
    page.get_by_label("Choose a folder: skill").set_input_files(project.folder / "greeter")
    choose_models(page)
    wait_for_the_price(page)
    page.get_by_role("button", name="Start run").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("greeter helps")
    with page.expect_response(lambda response: response.request.method == "POST"):
        page.go_back()
    assert page.get_by_label("Choose files: skill").evaluate("input => input.files.length") == 0


def test_a_folder_of_too_many_files_is_told_the_limit(project, provider, page):
    project.skill()
    for number in range(MAX_FILES):
        (project.folder / f"greeter/{number}.txt").touch()
    page.goto(project.serve()[1] + "&next=/upload")
    page.get_by_label("Choose a folder: skill").set_input_files(project.folder / "greeter")
    expect(page.get_by_role("alert")).to_contain_text("too large. It may hold 2,000 files")
    assert all("400" in error for error in page.errors)
    page.errors.clear()
