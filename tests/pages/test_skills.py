import io
import json
import re
from zipfile import ZipFile

from evals.engine.runs.submission import Origin
from evals.models import Run, Skill, SuiteVersion, Watch
from tests.support import library, planted
from tests.support.planted import acting, comparison
from tests.support.runs import MODELS, evaluate, work


def listed(client, query=""):
    return re.findall(r'href="/skills/\d+">([^<]*)', client.get(f"/{query}").text)


def test_the_portfolio_leads_with_trouble_and_each_view_has_an_address(member):
    for name, quality in (("alpha", 3), ("beta", -3), ("gamma", 1)):
        run = evaluate(comparison(name=name, quality=quality)).run
    assert listed(member) == ["beta", "gamma", "alpha"]
    assert listed(member, "?sort=effect") == ["alpha", "gamma", "beta"]
    assert listed(member, "?show=keep") == listed(member, "?q=ALP") == ["alpha"]
    member.post(f"/skills/{run.candidate.skill_id}/archive")
    assert (listed(member), listed(member, "?show=archived")) == (["beta", "alpha"], ["gamma"])


def test_only_a_main_branch_against_no_skill_sets_the_standing_and_the_history(member):
    skill_id = evaluate(runs=2).run.candidate.skill_id
    evaluate(comparison(baseline={}, body="Reworded."), runs=10)
    evaluate(comparison(quality=-3), origin=Origin(branch="try"))
    assert re.findall(r'class="badge[^>]*>([^<]*)', member.get("/").text) == ["Helps"]
    evaluate(model="gpt-6.1-terra")
    page = member.get(f"/skills/{skill_id}").text
    points = json.loads(re.search(r'id="history"[^>]*>(.*?)</script>', page)[1])["points"]
    assert [(point["mean"], point["changes"]) for point in points] == [(2, []), (2, ["model"])]
    assert "No different" in page and "No real effect" not in page


def test_the_grid_shows_which_task_regressed_and_the_suite_which_is_blind(member, provider):
    def answer(seen):
        is_lost = "n 5?" in seen.text and "Reworded" in seen.system
        return "An answer of QUALITY 0." if is_lost or "n 1?" in seen.text else planted.answer(seen)

    provider.respond = acting(answer)
    enough_to_prove_a_drop = {"runs": 5, "judge_orders": "one"}
    evaluate(**enough_to_prove_a_drop)
    run = evaluate(comparison(body="Reworded."), **enough_to_prove_a_drop).run
    rows = member.get(f"/skills/{run.candidate.skill_id}").text.split('<th scope="row">')
    assert [row[:2] for row in rows if "Regressed" in row] == ["t5"] == [rows[1][:2]]
    assert re.findall(r"<h2>\s*(\w+)\s+<span", member.get(f"/suites/{run.suite_id}").text) == ["t1"]


def test_an_edit_keeps_the_other_files_and_any_version_can_be_downloaded(member):
    run = evaluate(comparison(files=[("references/a.md", b"Notes")])).run
    versions = f"/skills/{run.candidate.skill_id}/versions"
    edit = MODELS | {"runs": 1, "action": "save"}
    renamed = member.post(f"{versions}/1/edit", edit | {"text": planted.skill_text("other")})
    assert "another skill" in renamed.text and "name: other" in renamed.text
    member.post(f"{versions}/1/edit", edit | {"text": planted.skill_text(quality=1)})
    for number, quality in ((1, 2), (2, 1)):
        archive = ZipFile(io.BytesIO(member.get(f"{versions}/{number}/download").content))
        assert archive.read("greeter/SKILL.md").decode() == planted.skill_text(quality=quality)
        assert archive.read("greeter/references/a.md") == b"Notes"


def test_a_drafts_page_says_what_was_left_out_and_its_suite_has_the_rest(member, provider):
    skill_id = evaluate().run.candidate.skill_id
    provider.respond = lambda seen: library.draft(seen, file_exists=["out.xlsx", "/tmp/a"])
    fields = MODELS | {"kind": "auto", "count": 1, "action": "start"}
    page = member.post(f"/skills/{skill_id}/draft", fields).url
    work()
    assert "The task d0 lacks the check" in member.get(page).text
    suite_page = member.get(f"/suites/{SuiteVersion.objects.get(unreviewed=True).pk}").text
    assert "Must leave a file <code>out.xlsx</code>" in suite_page


def test_a_draft_is_unreviewed_until_someone_saves_it(member, provider):
    skill_id = evaluate().run.candidate.skill_id
    provider.respond = library.acting
    member.post(f"/skills/{skill_id}/draft", MODELS | {"kind": "chat", "action": "start"})
    work()
    draft = SuiteVersion.objects.get(unreviewed=True)
    assert draft.task_count == 20
    broken = member.post(f"/suites/{draft.pk}/edit", {"text": "tasks: [mine"})
    assert broken.status_code == 400 and "tasks: [mine" in broken.text
    member.post(f"/suites/{draft.pk}/edit", {"text": draft.files()["tasks.yaml"].decode()})
    assert [each.unreviewed for each in draft.suite.versions.order_by("number")] == [True, False]


def test_triggers_are_checked_among_the_teams_other_skills(member, provider):
    evaluate(comparison(name="another"))
    skill_id = evaluate().run.candidate.skill_id
    provider.respond = library.acting
    fields = MODELS | {"queries": library.queries_text(["He Greets"]), "action": "start"}
    address = member.post(f"/skills/{skill_id}/triggers", fields).url
    work()
    assert "another (3)" in member.get(address).text
    assert "He Greets" in member.get(f"/skills/{skill_id}/triggers").text


def test_one_action_measures_the_portfolio_on_a_new_model(member):
    for name in ("alpha", "beta"):
        evaluate(comparison(name=name))
    member.post("/portfolio/remeasure", {"model": "gpt-6.1-terra", "runs": 1, "action": "start"})
    work()
    grid = member.get("/portfolio/models").text
    assert re.findall(r'data-label="([^"]*)', grid) == ["gpt-6-luna", "gpt-6.1-terra"] * 2


def test_a_watch_shows_its_monthly_cost_first(member):
    address = f"/skills/{evaluate().run.candidate.skill_id}/watch"
    assert "Every week: about $" in member.get(address).text
    assert not Watch.objects.exists()
    member.post(address, {"every": "7"})
    assert Watch.objects.get().every_days == 7
    member.post(address, {"stop": ""})
    assert not Watch.objects.exists()


def test_deleting_asks_first(member):
    address = f"/skills/{evaluate().run.candidate.skill_id}/delete"
    assert "1 run." in member.get(address).text and Run.objects.exists()
    assert "greeter is deleted" in member.post(address, follow=True).text
    assert not Skill.objects.exists() and not Run.objects.exists()


def test_the_exported_portfolio_loads_nothing_and_keeps_names_as_text(member):
    evaluate(comparison(name="a<img src=x>"))
    page = member.get("/portfolio/export").text
    assert "a&lt;img src=x&gt;" in page and "<img" not in page
    assert not re.search(r"<(script|link|img)|url\(|@import", page)
