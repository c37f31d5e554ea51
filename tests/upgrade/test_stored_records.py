"""After an upgrade, the records look as the release showed them. These tests start no run."""

import re
from io import BytesIO
from zipfile import ZipFile

import pytest

from tests.upgrade import views
from tests.upgrade.browser import text_areas
from tests.upgrade.deployment import PASSWORD
from tests.upgrade.differences import PROSE, differences
from tests.upgrade.people import join

# The form that edits a skill asks for these even when it only saves.
ANY_RUN = {"model": "claude-sonnet-4-6", "runs": 1}

ADVICE_PROSE = PROSE | {"reason"}
# The releases looked at its last small run alone.
PROVEN_BY_POOLING = {"default/greeter": "keep"}


@pytest.fixture
def changes_in(deployment, snapshot):
    def compare(view, ignored=PROSE):
        released = snapshot.record["views"][view.__name__]
        assert released
        return differences(released, view(deployment), ignored)

    return compare


def test_every_page_still_opens(deployment, snapshot):
    responses = {
        address: deployment.browser.get(address)
        for address in snapshot.record["views"]["pages_that_open"]
    }
    closed = {
        address: response.status_code
        for address, response in responses.items()
        if not response.is_success or response.url.path == "/sign-in"
    }
    assert closed == {}


def test_every_listed_effect_has_its_scale(deployment):
    effects = re.findall(
        r'class="effect">(.*?)</span>', deployment.browser.open("/runs"), re.DOTALL
    )
    assert effects and all(re.search(r"of (3|100)\s", each) for each in effects)


def test_every_run_and_batch_has_the_same_state_and_exit_code(changes_in):
    assert changes_in(views.details) == []


def test_every_report_has_the_same_figures(changes_in):
    assert changes_in(views.reports) == []


def test_every_spreadsheet_has_the_same_answers_and_scores(changes_in):
    assert changes_in(views.spreadsheets) == []


def test_every_pair_can_be_shown_with_its_answers_and_score(deployment, snapshot):
    for run, rows in snapshot.record["views"]["spreadsheets"].items():
        shown = {(p["taskId"], str(p["round"])): p for p in deployment.listed(f"{run}/pairs")}
        assert len(shown) == len(rows), run
        for row in rows:
            pair = shown[row["task"], row["round"]]
            assert (pair["score"] is None) == (not row["score"]), run
            answer = pair["candidate"]["answer"] or {"text": ""}
            assert answer["text"] in row["candidate_answer"], run
            assert bool(pair["candidate"]["answer"]) >= bool(row["candidate_answer"]), run


@pytest.fixture
def changed_advice(snapshot):
    """A status now pools its runs, so its figures are compared only where there was one."""
    histories = snapshot.record["views"]["histories"]

    def by_skill(entries):
        return {
            f"{entry.get('project', 'default')}/{entry['skill']}": entry
            if len(histories.get(entry["skill"], ())) <= 1
            else entry["advice"]
            for entry in entries
        }

    def compare(released, now):
        return differences(by_skill(released) | PROVEN_BY_POOLING, by_skill(now), ADVICE_PROSE)

    return compare


def test_the_api_lists_the_same_runs_skills_advice_and_alerts(deployment, snapshot, changed_advice):
    released, now = dict(snapshot.record["views"]["lists"]), views.lists(deployment)
    assert changed_advice(released.pop("/portfolio"), now["/portfolio"]) == []
    assert differences(released, now, ADVICE_PROSE) == []


def test_every_history_has_the_same_points(changes_in):
    # A point's `changes` only describe how it differs from the one before, and may be corrected.
    assert changes_in(views.histories, ignored={"changes"}) == []


def test_the_portfolio_gives_the_same_advice(deployment, snapshot, changed_advice):
    assert changed_advice(snapshot.record["views"]["portfolio"], views.portfolio(deployment)) == []


def test_a_watch_keeps_its_schedule(changes_in):
    assert changes_in(views.watches) == []


def test_the_rules_are_kept(changes_in):
    assert changes_in(views.rules) == []


def test_what_was_spent_stays_booked(deployment, snapshot):
    assert set(snapshot.record["views"]["spend"]) <= set(views.spend(deployment))


def test_every_version_keeps_its_number_and_digest(changes_in):
    assert changes_in(views.versions) == []


def test_every_version_keeps_its_files(changes_in):
    assert changes_in(views.downloads) == []


def test_every_suite_has_the_tasks_that_its_digest_was_taken_of(deployment, snapshot):
    pages = [page for page in snapshot.record["views"]["downloads"] if page.startswith("/suites/")]
    changed = [page for page in pages if "no longer the tasks" in deployment.browser.open(page)]
    assert pages and changed == []


def test_saving_a_skill_or_suite_unchanged_makes_no_new_version(deployment, snapshot):
    pages = list(snapshot.record["views"]["downloads"])
    # Saving a draft marks it as reviewed, which is a change.
    reviewed = [page for page in pages if not is_a_draft(deployment.browser, page)]
    assert any(page.startswith("/suites/") for page in reviewed)
    for page in reviewed:
        (text,) = text_areas(deployment.browser.open(f"{page}/edit"))
        deployment.browser.post(f"{page}/edit", text=text, action="save", **ANY_RUN)
    assert views.version_pages(deployment) == pages


def test_every_token_keeps_its_role(deployment, snapshot):
    def statuses(token):
        api = deployment.api_with(token)
        return api.get("/runs").status_code, api.post("/runs/unknown/pause").status_code

    found = {role: statuses(token) for role, token in snapshot.record["access"]["tokens"].items()}
    assert found == {"editor": (200, 404), "viewer": (200, 403), "revoked": (401, 401)}


@pytest.mark.with_accounts
def test_every_member_keeps_their_password_and_role(deployment, snapshot):
    def role_on_signing_in(name):
        browser = deployment.new_browser()
        return role_of(browser) if browser.sign_in(name, PASSWORD) else None

    members = snapshot.record["access"]["members"]
    assert {name: role_on_signing_in(name) for name in members} == members


@pytest.mark.with_accounts
def test_an_open_invitation_still_admits_with_its_role(deployment, snapshot):
    browser = join(deployment, snapshot.record["access"]["editors_invitation"], "ian")
    assert role_of(browser) == "editor"


def is_a_draft(browser, page):
    with ZipFile(BytesIO(browser.get(f"{page}/download").content)) as archive:
        return any(b"unreviewed" in archive.read(name) for name in archive.namelist())


def role_of(browser):
    """Each of these pages takes a role, and the first that opens tells the highest one held."""
    pages = {"administrator": "/team/policy", "editor": "/skills/1/delete", "viewer": "/runs"}
    for role, address in pages.items():
        response = browser.get(address)
        if response.is_success and not response.history:
            return role
    return None
