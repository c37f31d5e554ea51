"""A page is drawn by the real Chromium, in the sandbox."""

import io
from base64 import b64decode
from contextlib import nullcontext

import pytest
from PIL import Image

from evals.evidence.answer import Answer
from evals.evidence.rendering import conversion
from evals.evidence.rendering.pages import with_pages
from evals.workspace.changes import Change, FileState
from evals.workspace.spec import Sandbox, WorkspaceSpec
from judges.pairs import A_PICTURE
from tests.support.listener import Listener
from tests.support.office import saved

pytestmark = pytest.mark.usefixtures("needs_chromium")

RED, LIME, BLUE, WHITE = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)


def page(body):
    return f"<!doctype html><body style='margin: 0'>{body}".encode()


def drawn(made, starting=None, are_whole=True):
    folders = {path.rpartition("/")[0]: FileState("folder") for path in made if "/" in path}
    states = folders | {path: FileState("file", data) for path, data in made.items()}
    changes = tuple(Change.of(path, states[path]) for path in sorted(states))
    work = {"diff": "", "actions": (), "changes": changes, "changes_are_whole": are_whole}
    answer = Answer(text="", stop="finished", **work)
    return with_pages(answer, lambda: nullcontext(WorkspaceSpec(Sandbox(), starting or {})))


def colours(image):
    """Give those that fill much of it."""
    opened = Image.open(io.BytesIO(b64decode(image.base64)))
    return {colour for count, colour in opened.getcolors(1 << 24) if count > 5000}


def test_a_page_gets_its_own_and_the_tasks_files():
    body = """<link rel=stylesheet href=/site.css><img src=../logo.png width=200>
        <p id=box style='height: 200px'></p><script type=module src=app.js></script>"""
    script = b"box.style.background = (await (await fetch('data.json')).json()).colour"
    made = {"my site/index.html": page(body), "my site/app.js": script}
    starting = {
        "my site/site.css": b"body { background: red }",
        "my site/data.json": b'{"colour": "lime"}',
        "logo.png": saved(Image.new("RGB", (8, 8), BLUE), "png"),
    }
    answer = drawn(made, starting)
    assert colours(*answer.images) == {RED, LIME, BLUE} and not answer.pages[0].problem


def test_an_svg_in_a_message_is_drawn():
    svg = "<svg viewBox='0 0 1 1'><rect width='1' height='1' fill='blue'/></svg>"
    answer = with_pages(Answer(text=f"```svg\n{svg}\n```", stop="finished"), None)
    assert colours(*answer.images) == {BLUE, WHITE}


def test_a_broken_svg_is_the_answers_own_fault():
    answer = drawn({"a.svg": b"<svg><rect></svg>"})
    assert "no valid SVG" in answer.judged_text and not answer.activity.denied


def test_what_appears_after_a_dialog_a_wait_and_a_scroll_is_shown():
    body = """<p id=box style='margin: 2000px 0 0; height: 400px; transition: 60s'></p><script>
        alert('Welcome');
        const show = () => setTimeout(() => box.style.background = 'red', 1000);
        new IntersectionObserver(([seen]) => seen.isIntersecting && show()).observe(box)</script>"""
    assert list(map(colours, drawn({"a.html": page(body)}).images)) == [{WHITE}, {WHITE, RED}]


def test_a_page_that_moves_by_chance_gives_the_same_picture_twice():
    body = """<style>@keyframes spin { to { rotate: 1turn } }</style>
        <p id=out style='animation: spin 1s infinite'></p><script>
        const step = () => { out.innerText = [Math.random(), Date.now()];
                             requestAnimationFrame(step) }
        step()</script>"""
    first, second = drawn({"a.html": page(body), "b.html": page(body)}).images
    assert first == second


def test_a_page_reaches_no_server_and_is_not_blamed_for_that():
    with Listener() as listener:
        host = listener.host
        body = f"""<body bgcolor=red><script src=http://{host}/a.js></script><script>
            new WebSocket('ws://{host}'); fetch('/api/items');
            onload = () => location = 'http://{host}/away'</script>"""
        answer = drawn({"a.html": page(body)})
    assert (listener.requests, answer.activity.denied) == ([], {host, "/api/items"})
    assert "no fault of the answer's" in answer.judged_text and colours(*answer.images) == {RED}


@pytest.mark.parametrize(("are_whole", "denied"), [(True, set()), (False, {"/a.png"})])
def test_a_missing_file_is_the_answers_fault_unless_we_may_have_dropped_it(are_whole, denied):
    answer = drawn({"a.html": page("<img src=a.png>")}, are_whole=are_whole)
    assert answer.activity.denied == denied
    assert ("do not exist: /a.png" in answer.judged_text) == are_whole


def test_a_page_that_never_ends_is_stopped(monkeypatch):
    monkeypatch.setattr(conversion, "SECONDS_FOR_A_FILE", 3)
    answer = drawn({"a.html": page("<script>for (;;);</script>")})
    assert "limit of 3 seconds" in answer.judged_text and answer.activity.denied == {A_PICTURE}


def test_a_huge_page_is_cut_and_leaves_an_image_for_the_next():
    answer = drawn({"a.html": page("<p style='margin: 0; height: 9000000px'>"), "b.html": page("")})
    assert [len(each.images) for each in answer.pages] == [3, 1]
    assert "first 4,800 of its 9,000,000 pixels" in answer.pages[0].problem
    assert answer.activity.unreadable_outputs == {"a.html"}
