"""A history, a current version and advice stay true through any sequence of runs."""

import pytest

from evals.engine.storage.versions import set_current
from evals.models import Skill, SkillStatus
from evals.portfolio.history import history_of, measured_runs, points_of
from evals.portfolio.refresh import choose_main_model
from evals.portfolio.task_history import task_grid
from evals.services import Origin
from tests.support import planted
from tests.support.planted import acting, comparison
from tests.support.runs import evaluate

OTHER = "gpt-6-sol"
ROUNDS_TO_PROVE_A_DROP = 5


@pytest.fixture(autouse=True)
def _planted(_records, provider):
    """A skill breaks the tasks that its text names, and does nothing for the other model."""

    def answer(seen):
        is_broken = any(f"Breaks {n}" in seen.system and f"n {n}?" in seen.text for n in range(9))
        is_idle = is_broken or seen.model == OTHER
        return "An answer of QUALITY 0." if is_idle else planted.answer(seen)

    provider.respond = acting(answer)


def measure(body="", tasks=6, **options):
    return evaluate(comparison(tasks, body=body), judge_orders="one", **options).run


def history():
    return history_of(measured_runs(Skill.objects.get()))


def regressions():
    grid = task_grid(history(), shown=10)
    return [
        (task, cell.run.candidate.number)
        for task, cells in grid.items()
        for cell in cells
        if cell.has_regressed
    ]


def advice():
    status = SkillStatus.objects.get()
    return status.advice, status.reason


def test_measuring_old_versions_again_leaves_the_history_as_it_was():
    for body in ("", "Breaks 2", "Mended.", "Longer."):
        measure(body, runs=ROUNDS_TO_PROVE_A_DROP if body in ("", "Breaks 2") else 1)
    before = points_of(history())
    for body in ("Mended.", ""):
        measure(body)
    assert points_of(history()) == before
    assert regressions() == [("t2", 2)]


def test_a_task_is_set_against_its_last_result_across_another_model_and_a_new_task():
    measure(runs=ROUNDS_TO_PROVE_A_DROP)
    measure(model="gpt-6.1-terra")
    measure("Breaks 3", tasks=7, runs=ROUNDS_TO_PROVE_A_DROP)
    assert regressions() == [("t3", 2)]
    assert [point.changes for point in points_of(history())] == [(), ("model",), ("suite",)]


def test_a_task_whose_checks_changed_has_no_earlier_result_to_drop_from():
    task = {"id": "t", "prompt": "Question 1?"}
    checked = task | {"assertions": {"min_length": 1}}
    measure(tasks=[task], runs=ROUNDS_TO_PROVE_A_DROP)
    measure("Breaks 1", tasks=[checked], runs=ROUNDS_TO_PROVE_A_DROP)
    assert regressions() == []


def test_a_side_branch_brings_no_current_version_until_it_is_run_on_main():
    measure()
    side = measure("Edited.", tasks=7, origin=Origin(branch="pr-7"))
    skill = Skill.objects.get()
    assert (skill.current.number, skill.suite_versions()[0].number) == (1, 1)
    measure("Edited.", tasks=7, origin=Origin(branch="main"))
    assert (skill.current, skill.suite_versions()[0]) == (side.candidate, side.suite)


def test_advice_goes_back_with_the_version_that_is_made_current():
    good = measure(runs=3)
    evaluate(comparison(quality=-3), runs=2)
    assert advice()[0] == "retire"
    set_current(good.candidate)
    assert advice() == ("keep", "It helps on its suite. That is v1 on gpt-6-luna.")


def test_a_second_model_is_named_but_decides_only_once_the_team_chooses_it():
    measure(runs=3)
    measure(model=OTHER, runs="auto")
    word, reason = advice()
    assert word == "keep" and "Models disagree: it makes no real difference on gpt-6-sol" in reason
    choose_main_model(f"openai:{OTHER}")
    word, reason = advice()
    assert word == "retire" and "v1 on gpt-6-sol. Models disagree: it helps on gpt-6-luna" in reason


def test_a_skill_is_not_retired_on_the_evidence_of_an_older_version():
    evaluate(comparison(quality=-3), runs=2)
    evaluate(comparison(quality=2, baseline={"quality": -3}), runs=2)
    word, reason = advice()
    assert word == "measure-more" and "The current version, v2, is not measured" in reason


def test_a_current_version_that_lost_to_the_one_before_needs_fixing():
    measure(runs=3)
    evaluate(comparison(quality=-1, baseline={}), runs=2)
    assert advice() == ("fix", "The current version, v2, is worse than v1 on gpt-6-luna.")
