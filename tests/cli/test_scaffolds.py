import pytest
from typer.testing import CliRunner

from evals.formats.validate import validate
from skilleval_web.cli.app import app
from skilleval_web.cli.authoring.scaffold import RUNTIMES
from skilleval_web.cli.output.console import CommandError


@pytest.fixture
def new(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda kind, *rest: CliRunner().invoke(app, [kind, "new", *rest], catch_exceptions=False)


def test_the_real_command_writes_what_validates(project):
    assert project.run("skill", "new", "my_skill").returncode == 0
    assert project.run("eval", "new", "first").returncode == 0
    assert project.run("validate", "skills/my_skill", "evals/first").returncode == 0


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", "small, tested changes"),
        ("--mode advanced", "references/checklist.md"),
        ("--mode rails", "app/services"),
        ("--mode rails --template concern", "ActiveSupport::Concern"),
        ("--template active_record_model", "ApplicationRecord"),
    ],
)
def test_every_skill_validates_without_a_warning(new, tmp_path, options, expected):
    assert new("skill", "2024", *options.split()).exit_code == 0
    found = validate(tmp_path / "skills/2024")
    assert (found.ok, found.warnings, found.skill.name) == (True, (), "2024")
    assert expected in found.skill.description + found.skill.body


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_every_task_validates(new, tmp_path, runtime):
    assert new("eval", "first", "--runtime", runtime).exit_code == 0
    found = validate(tmp_path / "evals/first")
    assert found.ok
    assert all("too few" in warning.problem for warning in found.warnings)
    assert "$" not in found.suite.tasks[0].model_dump_json()


@pytest.mark.parametrize(("kind", "file"), [("skill", "SKILL.md"), ("eval", "criteria.json")])
def test_nothing_is_overwritten(new, tmp_path, kind, file):
    mine = tmp_path / f"{kind}s/taken" / file
    mine.parent.mkdir(parents=True)
    mine.write_text("mine")
    with pytest.raises(CommandError, match="Nothing was written"):
        new(kind, "taken")
    assert (list(mine.parent.iterdir()), mine.read_text()) == ([mine], "mine")


@pytest.mark.parametrize("kind", ["skill", "eval"])
@pytest.mark.parametrize("name", ["..", "../out", "a/b", "a\\b", "", ".", "a\n", "x" * 65, "link"])
def test_a_name_cannot_leave_the_folder(new, tmp_path, kind, name):
    (tmp_path / f"{kind}s").mkdir()
    (tmp_path / f"{kind}s/link").symlink_to(tmp_path)
    with pytest.raises(CommandError):
        new(kind, name)
    assert [path.name for path in tmp_path.iterdir()] == [f"{kind}s"]


def test_a_template_needs_the_rails_mode(new):
    with pytest.raises(CommandError, match="--mode rails"):
        new("skill", "a", "--mode", "simple", "--template", "concern")
