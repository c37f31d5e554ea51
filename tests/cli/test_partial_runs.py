"""`--task` and `--tag` run part of a suite, and such a run is no measurement of the skill."""

import json
from urllib.parse import urlsplit

import pytest

from evals.models import Skill
from evals.plans.options import OptionError
from tests.support import planted
from tests.support.library import Repository, outcomes, skill_files
from tests.support.runs import FLAGS, as_json, evaluate

TASKS = [{"id": name, "prompt": f"Do {name}."} for name in ("sum-1", "sum-2", "b", "c", "d", "e")]
TASKS[2]["tags"] = ["smoke"]


@pytest.fixture(autouse=True)
def _acting(provider):
    provider.respond = planted.acting()


@pytest.mark.parametrize("is_on_a_server", [False, True])
def test_only_the_chosen_tasks_run_and_the_report_says_so(is_on_a_server, project):
    flags = ["--task", "sum-*", "--tag", "smoke", *FLAGS]
    if is_on_a_server:
        flags.append(f"--server=http://{urlsplit(project.serve()[1]).netloc}")
        project.env = {"SKILLEVAL_TOKEN": project.run("token", "create", "ci").stdout.strip()}
    report = project.report(project.skill(tasks=TASKS), *flags)
    assert sorted(each["taskId"] for each in report["results"]) == ["b", "sum-1", "sum-2"]
    assert report["headline"].startswith("Partial run, of 3 of 6 tasks.")


def test_it_changes_neither_the_status_nor_the_current_version(transactional_db):
    whole = evaluate(planted.comparison(TASKS, quality=3)).run
    evaluate(planted.comparison(TASKS, quality=-3), task="sum-*, b")
    evaluate(planted.comparison(TASKS, quality=-3, baseline={"quality": 3}), task="sum-*", runs=5)
    skill = Skill.objects.get()
    assert (skill.current.number, skill.status.run, skill.status.advice) == (1, whole, "keep")


def test_the_whole_run_reuses_what_the_partial_one_bought(transactional_db):
    evaluate(planted.comparison(TASKS), tag="smoke")
    assert as_json(evaluate(planted.comparison(TASKS)))["usage"]["reusedCalls"] == 4


def test_a_mistyped_choice_is_refused_with_what_there_is(transactional_db):
    with pytest.raises(OptionError, match="Its tags are smoke"):
        evaluate(planted.comparison(TASKS), task="b", tag="smok")


def test_a_batch_passes_over_the_skills_that_have_no_such_task(project):
    tagged = {"skills/a/tasks.yaml": json.dumps({"tasks": TASKS})}
    Repository(project.folder).write(skill_files("a") | skill_files("b") | tagged)
    report = project.report("skills", "--tag", "smoke", *FLAGS)
    assert outcomes(report) == {"a": "unproven", "b": "not-measured"}
