"""Two repositories may each have a skill of one name."""

from evals.batches.report import build_report
from evals.models import Batch, SkillStatus, Spend
from tests.support import planted
from tests.support.runs import work


def items(api, address):
    return api.get(f"/api/v1/{address}").json()["items"]


def test_each_project_has_its_own_versions_advice_and_spend(api):
    api.submit(runs=5)
    api.submit(runs=5, project="web", files={"skill": ("SKILL.md", planted.skill_text(quality=-3))})
    work()
    assert [(e["project"], e["verdict"]) for e in items(api, "portfolio")] == [
        ("web", "hurts"),
        ("default", "helps"),
    ]
    for address in ("portfolio", "runs", "skills", "skills/greeter/versions"):
        assert len(items(api, f"{address}?project=web")) == 1, address
    assert set(Spend.objects.values_list("project", flat=True)) == {"default", "web"}


def test_the_same_content_is_a_point_in_the_history_of_both(api):
    for project in ("one", "two"):
        api.submit(project=project)
        work()
    assert [len(status.trend) for status in SkillStatus.objects.all()] == [1, 1]


def test_remeasuring_every_project_keeps_each_skill_in_its_own(api):
    api.submit(project="web")
    work()
    api.start("portfolio/remeasure", model="gpt-6-sol", runs=1)
    listed = [*items(api, "runs"), *items(api, "skills")]
    assert [each["project"] for each in listed] == ["web"] * 3


def test_two_skills_of_one_name_are_counted_and_named_apart(api):
    for project in ("one", "two"):
        api.submit(project=project, runs=1)
    work()
    api.start("portfolio/remeasure", model="gpt-6-sol", runs=1)
    report = build_report(Batch.objects.get())
    assert report.headline.startswith("2 skills: 2 ")
    assert {row.cells[0] for row in report.tables[0].rows} == {"greeter in one", "greeter in two"}
