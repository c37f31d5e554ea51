"""A folder of skills, through the real command."""

import itertools
import json
import signal
import threading
from collections import Counter
from xml.etree import ElementTree

from tests.support.commands import wait_for
from tests.support.fake_provider import Say
from tests.support.library import SIXTY, acting, outcomes, sixty_skills, skill_files
from tests.support.models import FLAGS, MODELS

PLANTED = {
    "helpful": ("helps", "keep"),
    "mapped": ("helps", "keep"),
    "harmful": ("hurts", "retire"),
    "neutral": ("unproven", "measure more"),
    "bare": ("not-measured", "measure more"),
    "broken": ("invalid", None),
}


def test_sixty_skills_get_one_estimate_one_report_and_their_planted_verdicts(
    project, provider, repository
):
    repository.commit(sixty_skills())
    kinds = {f"{kind}-{n}": kind for kind, count in SIXTY.items() for n in range(count)}
    checked = project.report("validate", "skills", exit_code=2)
    assert [each["path"] for each in checked if not each["ok"]] == [
        "skills/broken-0",
        "skills/broken-1",
    ]
    assert (len(checked), sum("tasks" in each for each in checked)) == (60, 50)

    files = ("--format=json=r.json", "--format=junit=r.xml", "--format=markdown=r.md")
    result = project.run("run", "skills", *FLAGS, "--judge-orders=one", "--concurrency=4", *files)
    headline = "60 skills: 10 hurt, 2 invalid, 15 unproven, 25 help, 8 not measured."
    assert result.returncode == 2 and result.stdout.startswith(headline)
    assert result.stderr.count("Estimated cost") == 1 and "(900 calls" in result.stderr
    assert len(provider.requests) == 900 and provider.peak_in_flight <= 4
    report = json.loads((project.folder / "r.json").read_text())
    assert outcomes(report) == {name: PLANTED[kind][0] for name, kind in kinds.items()}
    assert report["gate"]["reasons"] == ["broken-0 is invalid", "broken-1 is invalid"]
    assert (project.folder / "r.md").read_text().startswith(f"### {headline}")
    cases = ElementTree.parse(project.folder / "r.xml").iter("testcase")
    results = Counter(tag for c in cases for tag in [e.tag for e in c if "system" not in e.tag])
    assert results == {"skipped": 8, "error": 2}

    advice = {each["skill"]: each["advice"] for each in project.report("portfolio")}
    assert advice == {name: PLANTED[kind][1] for name, kind in kinds.items() if PLANTED[kind][1]}


def test_a_batch_stopped_by_its_limit_and_by_ctrl_c_pays_for_nothing_twice(
    project, provider, repository
):
    repository.write(skill_files("a") | skill_files("b") | skill_files("c") | skill_files("d", 0))
    dear = {"input_tokens": 100, "output_tokens": 2000}
    provider.respond = lambda seen: Say(acting(seen), **dear)
    limited = project.run("skills", *FLAGS, "--concurrency=2", "--max-cost=0.2", "--json")
    assert limited.returncode == 2 and "--max-cost USD" in limited.stderr
    paid = len(provider.requests)
    assert 0 < paid < 60

    numbers, go_on = itertools.count(), threading.Event()
    provider.respond = lambda seen: (next(numbers) < 4 or go_on.wait(60)) and acting(seen)
    process = project.start("resume", "--max-cost=5")
    wait_for(lambda: len(provider.requests) == paid + 4 + 2)
    process.send_signal(signal.SIGINT)
    assert any("Waiting to keep 2 calls" in line for line in process.stderr)
    go_on.set()
    assert process.wait(60) == 130

    report = project.report("resume")
    assert outcomes(report) == {"a": "helps", "b": "helps", "c": "helps", "d": "not-measured"}
    assert len(provider.requests) == 3 * 24


def test_models_make_a_grid_and_a_new_one_remeasures_the_portfolio(project, provider, repository):
    repository.write(skill_files("pdf"))
    provider.respond = lambda s: "QUALITY 0" if s.model == "gpt-6-sol" else acting(s)
    grid = project.run("skills", "-m", "gpt-6-sol", *FLAGS, "--gate=prove-help")
    assert grid.returncode == 1
    assert "Gate failed: pdf on gpt-6-sol failed its gate." in grid.stdout
    header, row = (line.split() for line in grid.stdout.splitlines()[3:5])
    assert (header, row[:2], row[6]) == (
        ["Skill", "gpt-6-sol", "gpt-6-luna"],
        ["pdf", "unproven"],
        "helps",
    )

    (run,) = project.report("remeasure", "--model=gpt-6-sol")["runs"]
    assert (run["verdict"], run["report"]["judgeModel"]) == ("no-effect", MODELS["judge_model"])
    history = project.report("history", "skills/pdf")
    assert [(p["verdict"], p["changes"]) for p in history] == [
        ("no-effect", []),
        ("helps", ["model"]),
    ]
