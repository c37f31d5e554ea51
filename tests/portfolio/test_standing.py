"""A status rests on the current version's distinct pairs, and a small run cannot sway it."""

from dataclasses import replace

import pytest

from evals import services
from evals.engine.storage.versions import store_skill, store_suite
from evals.formats.files.bundle import Bundle
from evals.formats.skills.skill import read_skill
from evals.models import Skill, SkillStatus
from evals.plans.options import Options
from evals.plans.rules import Rules
from evals.portfolio.history import history_of, measured_runs
from evals.portfolio.refresh import refresh_status
from evals.portfolio.remeasure import on_other_models
from evals.portfolio.task_history import task_grid
from evals.portfolio.watches import check_work
from tests.support import planted
from tests.support.runs import evaluate


def measure(tasks=12, *, suite_name=None, baseline=None, body="", quality=2, **options):
    comparison = planted.comparison(tasks, baseline, quality=quality, body=body)
    if suite_name:
        comparison = replace(comparison, suite=replace(comparison.suite, name=suite_name))
    return evaluate(comparison, judge_orders="one", **options).run


def status():
    return SkillStatus.objects.get()


def first_task_at(quality):
    def answer(seen):
        usual = sum(planted.qualities(seen.system))
        return f"QUALITY {quality if usual and 'Question 1?' in seen.text else usual}"

    return planted.acting(answer)


def marks():
    grid = task_grid(history_of(measured_runs(Skill.objects.get())), 10)
    return [
        (task, n) for task, cells in grid.items() for n, c in enumerate(cells) if c.has_regressed
    ]


@pytest.mark.parametrize("suite_name", ["scratch", None])
def test_trying_two_tasks_leaves_a_proven_skill_as_it_is(suite_name):
    proof = measure()
    measure(2, suite_name=suite_name, fresh=True)
    assert (status().advice, status().run) == ("keep", proof)


@pytest.mark.parametrize("suite_name", ["scratch", None])
def test_a_scratch_file_does_not_become_the_current_suite(suite_name):
    proof = measure()
    measure([{"id": "t1", "prompt": "Reworded?"}], suite_name=suite_name)
    assert Skill.objects.get().suite_versions().first() == proof.suite


def test_a_suite_that_is_renamed_and_loses_a_task_still_counts():
    measure()
    measure(11, suite_name="evals", quality=-2)
    assert status().finding.verdict == "hurts"


def test_fresh_runs_prove_together_what_none_does_alone():
    runs = [measure(6, quality=1, fresh=True) for _ in range(3)]
    assert {run.verdict for run in runs} == {"unproven"}
    assert (status().advice, status().finding.pairs) == ("keep", 18)


def test_a_repeated_run_adds_no_pair():
    for _ in range(3):
        measure(6, quality=1)
    assert (status().advice, status().finding.pairs) == ("measure-more", 6)


def test_a_smaller_run_that_proves_the_opposite_displaces_a_larger(provider):
    measure(runs=4)
    provider.respond = planted.acting(lambda seen: f"QUALITY {-3 * ('QUALITY' in seen.system)}")
    later = measure(fresh=True)
    assert (status().finding.verdict, status().run) == ("hurts", later)


def test_a_broken_task_stands_until_it_is_cleared(provider):
    provider.respond = first_task_at(-3)
    assert measure(runs="auto").broken_tasks == ["t1"]
    provider.respond = first_task_at(0)
    measure(fresh=True)
    assert status().advice == "fix" and "It breaks t1." in status().reason
    provider.respond = first_task_at(3)
    measure(1, suite_name="scratch", runs=5, fresh=True)
    assert status().advice == "keep"


def test_earlier_wins_do_not_clear_a_task_that_has_since_broken(provider):
    measure(6, runs=5)
    provider.respond = first_task_at(-3)
    measure(6, runs="auto", fresh=True)
    assert status().finding.broken_tasks == ("t1",)


def test_a_broken_task_outlasts_a_change_of_settings_but_not_its_removal(provider):
    provider.respond = first_task_at(-3)
    measure(runs="auto")
    measure(max_tokens=3000)
    assert status().finding.broken_tasks == ("t1",)
    measure([{"id": f"t{n}", "prompt": f"Question {n}?"} for n in range(2, 13)])
    assert status().advice == "keep"


def test_a_new_description_inherits_the_loss_of_the_instructions_that_it_keeps():
    measure(quality=1, runs=2)
    measure(quality=1, baseline={"quality": 3})
    text = planted.skill_text(quality=1).replace("Greets.", "Greets people.")
    refresh_status(store_skill(read_skill(Bundle({"SKILL.md": text.encode()}))).skill)
    assert status().advice == "fix" and "has the instructions of v1" in status().reason


def test_an_old_versions_proof_does_not_keep_a_later_one():
    measure()
    measure(quality=-1, baseline={"quality": 2})
    measure(quality=-1, body="Please.", baseline={"quality": -1})
    assert status().advice == "measure-more" and "v3, is not measured" in status().reason


def test_only_a_proven_drop_is_marked(provider):
    measure()
    provider.respond = first_task_at(-3)
    measure(body="One round cannot tell.")
    assert marks() == []
    for _ in range(2):
        measure(body="One round cannot tell.", runs="auto", fresh=True)
    assert marks() == [("t1", 2)]


def test_whatever_measures_a_skill_again_takes_its_current_version_and_suite():
    measure(2)
    edited = planted.comparison(3, quality=3)
    skill = store_skill(edited.candidate).skill
    store_suite(skill, edited.suite)
    remeasuring = on_other_models(Skill.objects.all(), [Options(model="gpt-6.1-terra")], Rules())
    for work in (check_work(Skill.objects.get()), remeasuring):
        [request] = work.requests
        assert (request.candidate.digest, len(request.plan.tasks)) == (edited.candidate.digest, 3)
    assert (
        "It measures greeter v2 on the suite “tasks” (revision 2)."
        in services.preview(remeasuring).models
    )
