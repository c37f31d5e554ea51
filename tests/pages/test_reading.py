"""A page can be understood by somebody who has never used the command line."""

import ast
import re
from pathlib import Path

import evals
from evals.kinds.comparison.planning.request import comparison_request
from evals.plans.options import Options
from evals.plans.rules import Rules
from evals.plans.work import Work
from evals.services import Origin
from evals.workspace.network.hosts import how_to_allow
from skilleval_web.pages.templatetags.wording import PHRASES, in_page_words, with_code
from tests.support import graded, planted
from tests.support.fake_provider import Fail, Say
from tests.support.planted import acting
from tests.support.runs import MODELS, evaluate, start_work, work


def text_of(client, address):
    return " ".join(re.sub(r"<[^>]*>", " ", client.get(address).text).split())


def test_a_hurt_task_opens_on_a_round_that_it_lost(member, provider):
    qualities = iter([1, 1, -3, -3])
    provider.respond = acting(
        lambda s: f"QUALITY {next(qualities) if s.system.count('QUAL') else 0}"
    )
    run = evaluate(planted.comparison(1), runs=4, concurrency=1).run
    opened = re.search(
        r'aria-current="true">\s*Round \d:\s*(\S+)', member.get(f"/runs/{run.id}/tasks/0").text
    )
    assert opened[1] == "-3.00"


def test_a_reason_calls_the_sides_by_name(member, provider):
    provider.respond = acting(judge=lambda _: planted.verdict("A", 2, "A is clearer. " * 40))
    run = evaluate(planted.comparison(1), judge_orders="one").run
    assert re.search(r"The answer with\w* greeter is clearer", text_of(member, f"/runs/{run.id}"))


def test_a_task_that_has_only_a_number_shows_its_prompt(member):
    tasks = [{"id": 1, "prompt": "Sort my mail."}, {"id": "named", "prompt": "Water my plants."}]
    page = text_of(member, f"/runs/{evaluate(planted.comparison(tasks)).run.id}")
    assert "Sort my mail." in page and "Water my plants." not in page


def test_a_list_gives_each_effect_its_scale(member, provider):
    evaluate(planted.comparison(2))
    provider.respond = graded.grading()
    evaluate(graded.graded_comparison())
    assert re.findall(r"\d of (\d+) \(", text_of(member, "/runs")) == ["100", "3"]


def test_advice_names_the_pages_fields_and_a_judges_words_stay_as_they_are(member, provider):
    provider.respond = acting(
        lambda seen: Say(planted.answer(seen), stop="cut-off"),
        lambda _: planted.verdict("A", 2, "Use --runner agent."),
    )
    page = text_of(member, f"/runs/{evaluate(planted.comparison(1), judge_orders='one').run.id}")
    assert "Longest answer in tokens" in page
    assert re.findall(r"--[a-z-]+", page) == ["--runner"]


def texts_of_the_engine():
    """Each module's path with each of its strings, docstrings aside."""
    package = Path(evals.__file__).parent
    for path in package.rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text())))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        for node in set(nodes) - docstrings:
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield path.relative_to(package).as_posix(), node.value


def test_every_phrase_that_is_translated_is_still_written_somewhere():
    source = "\n".join(text for _, text in texts_of_the_engine())
    assert [phrase for phrase in PHRASES if phrase not in source] == []


def test_no_advice_that_reaches_a_page_names_a_flag_or_a_command():
    advising = (
        "batches/plan",
        "engine",
        "kinds/comparison",
        "kinds/triggers",
        "plans",
        "portfolio",
    )
    advice = [text for path, text in texts_of_the_engine() if path.startswith((*advising, "serv"))]
    on_pages = map(in_page_words, [*advice, how_to_allow(["a.example", "b.example:8080"])])
    assert [each for each in on_pages if re.search(r"\s--[a-z]|`skilleval", each)] == []


def test_backticks_make_code_and_nothing_else_makes_markup():
    assert with_code("Run `a <b>` <i>*x*</i> `") == (
        "Run <code>a &lt;b&gt;</code> &lt;i&gt;*x*&lt;/i&gt; `"
    )


def test_a_batch_shows_its_commit_and_why_a_run_is_incomplete_and_retries_it(member, provider):
    provider.respond = acting(lambda s: Fail(400) if "n 2?" in s.text else planted.answer(s))
    requests = [
        comparison_request(planted.comparison(tasks, name=name), Options(**MODELS), Rules())
        for name, tasks in (("whole", 1), ("partial", 2))
    ]
    batch = start_work(Work(requests), Origin(commit="0123abcd", branch="main"))
    work()
    page = text_of(member, f"/batches/{batch.id}")
    assert "on main at 0123abcd" in page and "answer failed" in page
    provider.respond, provider.requests = acting(), []
    member.post(f"/steer/{batch.id}", {"action": "retry"})
    work()
    assert len(provider.requests) == 4
    assert "unscored" not in text_of(member, f"/batches/{batch.id}")
