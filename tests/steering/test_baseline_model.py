"""`--baseline-model`: does a small model with the skill match a large one without it?"""

import pytest

from evals.models import Policy, Run, Skill
from evals.plans.options import OptionError
from tests.support import planted
from tests.support.api import Api, problem
from tests.support.runs import FLAGS, MODELS, as_json, evaluate, rendered
from tests.support.steering import asked, obeying

SMALL, LARGE = MODELS["model"], "gpt-6.1-sol"


def by_size(seen):
    """The large model is at 2 by itself, and the small one is as good as its skill."""
    return "An answer of QUALITY 2." if seen.model == LARGE else planted.answer(seen)


@pytest.fixture
def against_the_large(transactional_db, provider):
    provider.respond = planted.acting(by_size)
    return lambda quality, tasks=20, **options: evaluate(
        planted.comparison(tasks, quality=quality), baseline_model=LARGE, **options
    )


@pytest.mark.parametrize(
    ("quality", "tasks", "claim", "passed"),
    [
        (2, 20, "{} matches {}", True),
        (3, 20, "{} beats {}", True),
        (0, 20, "{} is worse than {}", False),
        (2, 2, "still open whether {} matches {}", False),
    ],
)
def test_prove_safe_decides_it(quality, tasks, claim, passed, against_the_large):
    report = as_json(against_the_large(quality, tasks, max_rounds=4))
    assert claim.format(f"{SMALL} with greeter", f"{LARGE} with no skill") in report["headline"]
    assert (report["gate"]["passed"], report["baselineModel"]) == (passed, LARGE)


def test_the_report_leads_with_quality_and_cost(against_the_large):
    summary = against_the_large(2, 2, runs=1)
    costs = as_json(summary)["costOfAnAnswer"]
    assert 0 < costs["candidate"] < costs["baseline"]
    headline = as_json(summary)["headline"]
    assert f"at {100 * costs['candidate'] / costs['baseline']:.0f}% of the cost: " in headline
    assert "Cost of 1,000 answers" in rendered(summary)
    assert not summary.blind_spots and "More than one model" not in rendered(summary)


def test_it_sets_no_status_and_is_no_part_of_the_history(against_the_large):
    run = against_the_large(0, 6).run
    status = Skill.objects.get().status
    assert (run.verdict, run.counts_for_status, status.run) == ("hurts", False, None)


def test_each_arm_is_answered_by_its_own_model(runner, measure, provider):
    provider.respond = planted.acting(obeying)
    large = "claude-opus-4-6" if runner == "claude-code" else LARGE
    measure(runner, options={"baseline_model": large, "runs": 1})
    has_the_skill = {each.model == large: "greeter" in each.text for each in asked(provider)}
    assert has_the_skill == {True: False, False: True}


def test_the_baselines_answers_from_a_run_on_the_large_model_are_reused(
    against_the_large, provider
):
    evaluate(planted.comparison(2), model=LARGE)
    provider.requests.clear()
    against_the_large(2, 2, runs=1)
    assert {each.model for each in asked(provider)} == {SMALL}


@pytest.mark.slow
def test_a_model_that_the_client_cannot_use_is_refused(measure):
    with pytest.raises(OptionError, match="works only with") as caught:
        measure("claude-code", options={"baseline_model": LARGE})
    assert caught.value.field == "baseline_model"


def test_a_server_holds_it_to_the_allowed_models(transactional_db, provider):
    Policy.objects.create(pk=1, allowed_models=[f"openai:{each}" for each in MODELS.values()])
    assert problem(Api().submit(baseline_model=LARGE))[1] == "baseline_model"
    assert not Run.objects.exists()


def test_the_command_exits_with_1_unless_it_matches(project, provider):
    provider.respond = planted.acting(by_size)
    result = project.run(project.skill(quality=0), *FLAGS, "--baseline-model", LARGE)
    assert (result.returncode, f"{LARGE} answers for the baseline" in result.stderr) == (1, True)
