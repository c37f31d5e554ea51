"""The command line, the API and the pages agree, because they share one service layer."""

import re
import sqlite3
from contextlib import closing

import httpx2
import pytest

from tests.support import planted
from tests.support.commands import wait_for
from tests.support.runs import FLAGS, MODELS
from tests.support.web import signed_in

# These are far above the list prices.
OWN_PRICES = "gpt-6-luna 500 900\ngpt-6.1-terra 700 800"


class WaysIn:
    """One folder's records, reached by the command, by the API and by a browser."""

    def __init__(self, project):
        self.project = project
        self.skill = project.skill()
        self.browser, _ = signed_in(project.serve()[1])
        token = project.run("token", "create", "test").stdout.strip()
        self.api = httpx2.Client(
            base_url=f"{self.browser.base_url}/api/v1",
            headers={"Authorization": f"Bearer {token}"},
            trust_env=False,
        )

    def post_page(self, address, **fields):
        self.browser.get(address)
        fields["csrfmiddlewaretoken"] = self.browser.cookies["csrftoken"]
        return self.browser.post(address, data=fields).raise_for_status()

    def by_page(self, **fields):
        pasted = {"skill_text": planted.skill_text(), "suite_text": planted.suite_text()}
        return self.post_page("/upload", runs="2", **MODELS, **pasted, **fields)

    def by_api(self, **fields):
        files = {
            "skill": ("SKILL.md", planted.skill_text()),
            "suite": ("tasks.yaml", planted.suite_text()),
        }
        return self.api.post("/runs", data={"runs": 2, **MODELS, **fields}, files=files).json()

    def by_command(self, *flags):
        return self.project.report(self.skill, *FLAGS, "--runs", 2, *flags)

    def report_of(self, run_id):
        return wait_for(lambda: self.api.get(f"/runs/{run_id}").json()["report"])


@pytest.fixture
def ways_in(project):
    ways = WaysIn(project)
    ways.post_page("/team/policy", prices=OWN_PRICES)
    return ways


def test_each_way_in_gives_the_same_estimate_at_the_administrators_prices(ways_in):
    by_command = ways_in.by_command("--cost")
    by_api = ways_in.by_api(estimate_only="true")

    assert by_command["estimatedCost"] == by_api["cost"] > 10
    assert f"${by_api['cost']:,.2f}" in by_api["estimate"]
    assert re.search(r"Estimated cost</dt>\s*<dd>\s*(\S+?)\s*<", ways_in.by_page().text)[1] == (
        f"${by_api['cost']:,.2f}"
    )


def test_each_way_in_gives_the_same_result_for_the_same_price(ways_in):
    page = ways_in.by_page(action="start", fresh="on")
    reports = [
        ways_in.report_of(page.url.path.removeprefix("/runs/")),
        ways_in.report_of(ways_in.by_api(fresh="true")["id"]),
        ways_in.by_command("--fresh"),
    ]

    keys = ("verdict", "effect", "results", "gate", "estimatedCost")
    by_page, by_api, by_command = ({key: report[key] for key in keys} for report in reports)
    assert by_page == by_api == by_command


@pytest.mark.parametrize(
    ("flags", "names", "clause"),
    [
        (["--max-tokens", 50], ["token limit"], "the token limit changed"),
        # A judge of an agent's work has other instructions.
        (["--runner", "agent"], ["scoring", "runner"], "the runner changed"),
    ],
)
def test_diff_history_and_the_page_agree_on_what_is_like_for_like(project, flags, names, clause):
    project.report(project.skill(), *FLAGS)
    run_id = project.report("greeter", *FLAGS, *flags)["id"]
    browser, _ = signed_in(project.serve()[1])

    assert (
        f"{clause}."
        in project.run("diff", "greeter").stdout.partition("More than the skill differs")[2]
    )
    assert [point["changes"] for point in project.report("history", "greeter")] == [[], names]
    assert clause in browser.get(f"/runs/{run_id}/compare").text


def test_a_repeated_run_is_never_set_against_its_own_copy(project):
    first = project.report(project.skill(quality=2), *FLAGS)["id"]
    second = project.report(project.skill(quality=-2), *FLAGS)["id"]
    repeat = project.report("greeter", *FLAGS)["id"]
    browser, _ = signed_in(project.serve()[1])

    assert re.findall(r"run (\w{12})\)", project.run("diff", "greeter").stdout) == [first, repeat]
    assert [point["runId"] for point in project.report("history", "greeter")] == [first, second]
    assert f'href="/runs/{first}"' in browser.get(f"/runs/{repeat}/compare").text


def test_a_run_on_main_is_set_against_main_and_not_a_side_branch(project):
    first = project.report(project.skill(quality=1), *FLAGS)["id"]
    project.report(project.skill(quality=2), *FLAGS, "--branch", "topic")
    project.report(project.skill(quality=3), *FLAGS)

    assert f"run {first})" in project.run("diff", "greeter").stdout


def test_the_rebuild_command_restores_the_portfolio(project):
    project.report(project.skill(), *FLAGS)
    before = project.report("portfolio")
    with closing(sqlite3.connect(project.folder / ".skilleval/db.sqlite3")) as records, records:
        records.execute("DELETE FROM evals_skillstatus")

    assert project.run("rebuild").returncode == 0
    assert project.report("portfolio") == before
