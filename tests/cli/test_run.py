import json
import os
import pty

import pytest

from tests.support.fake_provider import Fail
from tests.support.runs import FLAGS


def test_the_starter_runs_as_it_is_and_is_never_overwritten(project):
    assert project.run("--init", "My Skill").returncode == 0
    (entry,) = project.report("validate", "My Skill")
    assert (entry["name"], len(entry["tasks"]), entry["errors"]) == ("my-skill", 5, [])
    assert project.report("My Skill")["pairs"] == {"scored": 5, "unscored": 0}

    (project.folder / "My Skill/SKILL.md").write_text("mine")
    assert project.run("My Skill", "--init").returncode == 2
    assert (project.folder / "My Skill/SKILL.md").read_text() == "mine"


def test_the_report_opens_with_the_verdict_and_is_saved(project):
    result = project.run(project.skill(), *FLAGS, "--runs", 2)
    assert result.returncode == 0
    assert result.stdout.startswith(
        "greeter helps on this suite: its answer was better in 12 of 12"
    )
    for expected in ("won 2 of 2", "Clearer.", "Cost: $"):
        assert expected in result.stdout
    assert "48/48 steps, spent $" in result.stderr
    (saved,) = (project.folder / ".skilleval/history").iterdir()
    assert json.loads(saved.read_text())["verdict"] == "helps"


def test_a_gate_comes_from_the_config_file_and_flags_override_it(project):
    skill = project.skill(quality=-1)
    (project.folder / "skilleval.config.json").write_text('{"failBelow": 0, "failIfHurtPct": 50}')
    assert len(project.report(skill, *FLAGS, exit_code=1)["gate"]["reasons"]) == 2
    lenient = ("--fail-below", -1, "--fail-if-hurt-pct", 100)
    assert project.report(skill, *FLAGS, *lenient)["gate"]["passed"]


def test_an_incomplete_run_exits_2_whatever_the_gate(project, provider):
    provider.respond = lambda seen: Fail(400, "too-long")
    report = project.report(project.skill(), *FLAGS, "--fail-below", -3, exit_code=2)
    assert (report["verdict"], report["avgDiff"]) == ("incomplete", None)


def test_compare_scores_the_second_against_the_first(project):
    old, new = project.skill("old", quality=3), project.skill("new", quality=1)
    assert project.report("compare", old, new, *FLAGS)["avgDiff"] == -2
    assert project.report(old, "--compare", new, *FLAGS)["avgDiff"] == -2


def test_diff_shows_what_changed_since_the_run_before(project):
    project.report(project.skill(quality=2), *FLAGS)
    assert "Not enough history" in project.run("diff", "greeter").stdout
    project.report(project.skill(quality=1, tasks=7), *FLAGS)
    lines = [" ".join(line.split()) for line in project.run("diff", "greeter").stdout.splitlines()]
    assert "t1 +2.00 +1.00 -1.00 undecided" in lines
    assert "t7 n/a +1.00 n/a new" in lines
    assert "More than the skill differs: the tasks changed." in lines


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent"], "absent: there is no such file or folder"),
        (["greeter", "--runs", "0"], "--runs: "),
        (["greeter", "--fail-below", "nan"], "--fail-below: "),
        (["greeter", "--judge-provider", "bing"], "--judge-provider: "),
        (["greeter", "-t", "broken.yaml"], "broken.yaml:2"),
        (["greeter", "-m", "claude-sonnet-4-6"], "ANTHROPIC_API_KEY"),
        (["greeter", "--format", "junit=absent/out.xml"], "--format: Cannot write"),
        (["resume"], "Nothing has run here"),
    ],
)
def test_bad_input_exits_2_before_any_call(project, provider, arguments, message):
    project.skill()
    project.env["ANTHROPIC_API_KEY"] = ""
    (project.folder / "broken.yaml").write_text("tasks:\n  - id: lonely\n")
    result = project.run(*arguments)
    assert (result.returncode, result.stdout, provider.requests) == (2, "", [])
    assert message in result.stderr and "Traceback" not in result.stderr
    assert not (project.folder / ".skilleval").exists()


def test_no_history_leaves_nothing_on_disk(project):
    project.env["TMPDIR"] = str(project.folder)
    assert project.report(project.skill(), *FLAGS, "--no-history")["avgDiff"] == 2
    assert [path.name for path in project.folder.iterdir()] == ["greeter"]


def test_with_no_terminal_cost_only_estimates_from_the_content(project, provider):
    small = project.report(project.skill("small"), "--cost")
    large = project.report(project.skill("large", body="word " * 4000), "--cost")
    assert large["inputTokens"] - small["inputTokens"] == pytest.approx(6 * 5000, rel=0.01)
    assert large["estimatedCost"] > small["estimatedCost"] > 0
    assert (small["calls"], provider.requests) == (24, [])


@pytest.mark.parametrize(("reply", "calls"), [(b"y\n", 24), (b"\n", 0)])
def test_on_a_terminal_cost_asks_first(project, provider, reply, calls):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, reply)
    result = project.run(project.skill(), *FLAGS, "--cost", stdin=terminal)
    os.close(keyboard), os.close(terminal)
    assert "Estimated cost: $" in result.stderr
    assert (result.returncode, len(provider.requests)) == (0, calls)


def test_validate_reports_each_path(project):
    (project.folder / "bad.yaml").write_text("tasks: 3")
    good, bad = project.report("validate", project.skill(), "bad.yaml", exit_code=2)
    assert (good["ok"], good["description"]) == (True, "Greets.")
    assert (bad["ok"], bad["path"]) == (False, "bad.yaml") and "bad.yaml:1" in bad["errors"][0]


@pytest.mark.parametrize("arguments", [["--help"], ["validate", "greeter"]])
def test_help_and_validate_import_no_sdk(project, arguments):
    project.skill()
    project.env["PYTHONPROFILEIMPORTTIME"] = "1"
    imported = {line.split("|")[-1].strip() for line in project.run(*arguments).stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"anthropic", "openai", "google.genai", "scipy"}


def test_each_repeated_format_goes_to_its_own_file(project):
    forms = ("--format", "junit=out.xml", "--format", "markdown=out.md")
    assert project.report(project.skill(), *FLAGS, *forms)["avgDiff"] == 2
    assert (project.folder / "out.xml").read_text().count("<testcase") == 6
    assert (project.folder / "out.md").read_text().startswith("### ")


def test_a_skill_of_another_project_is_found_by_naming_that(project):
    project.report(project.skill(tasks=1), *FLAGS, "--project", "web")
    assert "--project: Name the project of greeter: web" in project.run("history", "greeter").stderr
    assert len(project.report("history", "greeter", "--project", "web")) == 1
