"""No verdict stands against a skill that was given no service, no history or no user."""

import pytest

from evals.formats.files.bundle import Bundle
from evals.kinds.comparison.planning.request import comparison_request, read_comparison
from evals.models import SkillStatus
from evals.plans.options import Options
from evals.plans.rules import Rules
from evals.portfolio.entries import entry_of
from tests.support import planted
from tests.support.fake_provider import Say
from tests.support.runs import MODELS, evaluate, rendered

pytestmark = pytest.mark.django_db(transaction=True)

TRACKS = "Read the issue with `mcp__tracker__get_issue`."
ASKS = "Ask before you build."
QUESTION = "Before I build it, which database do you use?"
ONE_ORDER = {"judge_orders": "one"}


@pytest.fixture(autouse=True)
def _planted(provider):
    provider.respond = planted.acting()


def kinds(summary):
    return [spot.kind for spot in summary.blind_spots]


def advice():
    return entry_of(SkillStatus.objects.get()).advice


def with_suite(text, **skill):
    files = {"SKILL.md": planted.skill_text(**skill), "tasks.yaml": text + planted.suite_text()}
    return read_comparison(Bundle.from_uploads([(p, each.encode()) for p, each in files.items()]))


def foreseen(comparison, **options):
    request = comparison_request(comparison, Options(**MODELS, **options), Rules())
    return request.plan.foreseen_blind_spots()


def asking(seen):
    """With the skill, the model asks once, and then does better than without it."""
    if ASKS in seen.system and len(seen.messages) == 1:
        return QUESTION
    return f"An answer of QUALITY {3 + sum(planted.qualities(seen.system))}."


def judging_a_bare_question_worthless(seen):
    parts = seen.messages[-1][1].split("<answer-B-")
    first, second = (max(planted.qualities(each), default=0) for each in parts)
    return planted.verdict("A" if first > second else "B", min(abs(first - second), 3))


def test_a_skill_that_asks_before_it_builds_is_unproven_until_a_user_answers(provider):
    provider.respond = planted.acting(asking, judging_a_bare_question_worthless)
    summary = evaluate(with_suite("", body=ASKS), gate="block-harm", **ONE_ORDER)
    assert (summary.scores.avg_diff, summary.verdict, summary.exit_code) == (-3, "unproven", 1)
    assert (kinds(summary), advice()) == (["user-missing"], "measure more")
    assert "  user:\n" in rendered(summary)

    with_a_user = with_suite("user: {replies: [Postgres.]}\n", body=ASKS, quality=3)
    answered = evaluate(with_a_user, **ONE_ORDER)
    assert (answered.verdict, kinds(answered)) == ("helps", [])


def test_the_fix_for_an_unanswered_question_gives_every_task_a_simulated_user(provider):
    provider.respond = planted.acting(asking, judging_a_bare_question_worthless)
    [spot] = evaluate(planted.comparison(1, body=ASKS), **ONE_ORDER).blind_spots
    assert all(task.user.knows for task in with_suite(spot.yaml).suite.tasks)


def test_an_agent_that_asks_after_the_last_fixed_reply_is_flagged(provider):
    provider.respond = planted.acting(
        lambda seen: Say(QUESTION if ASKS in seen.system else "QUALITY 3"),
        judging_a_bare_question_worthless,
    )
    tasks = [{"id": "t", "prompt": "Build it.", "user": {"replies": ["Yes."]}}]
    summary = evaluate(planted.comparison(tasks, body=ASKS), runner="agent", **ONE_ORDER)
    assert kinds(summary) == ["user-missing"] and "`replies`" in summary.blind_spots[0].fix
    assert summary.pairs[0].facts.denied == ["candidate"]


@pytest.mark.parametrize("quality", [0, -3])
def test_a_skill_for_a_tracker_that_is_not_there_neither_passes_nor_is_retired(quality):
    comparison = planted.comparison(quality=quality, body=TRACKS)
    summary = evaluate(comparison, runs=4, strict=True, **ONE_ORDER)
    assert (summary.verdict, summary.exit_code) == ("unproven", 1)
    assert (kinds(summary), advice()) == (["service-missing"], "measure more")


def test_automatic_rounds_do_not_chase_a_verdict_that_cannot_be_had():
    summary = evaluate(planted.comparison(quality=-3, body=TRACKS), runs="auto", **ONE_ORDER)
    plain = evaluate(planted.comparison(quality=-3, name="plain"), runs="auto", **ONE_ORDER)
    assert (summary.verdict, summary.scores.rounds) == ("unproven", plain.scores.rounds)


@pytest.mark.parametrize(
    ("baseline", "candidate", "verdict"),
    [
        ({"quality": 0}, {"quality": 3, "body": TRACKS}, "helps"),
        ({"quality": 0, "body": TRACKS}, {"quality": 3}, "unproven"),
        ({"quality": 3, "body": TRACKS}, {"quality": 0, "body": TRACKS}, "hurts"),
    ],
    ids=["a win though denied", "a denied baseline", "both denied alike"],
)
def test_only_a_verdict_against_the_one_denied_arm_is_withdrawn(baseline, candidate, verdict):
    summary = evaluate(planted.comparison(baseline=baseline, **candidate), **ONE_ORDER)
    assert (summary.verdict, kinds(summary)) == (verdict, ["service-missing"])


def test_the_estimate_names_each_need_and_its_pasted_fix_clears_it():
    body = f"{TRACKS} Run `gh pr view` and `git log`."
    spots = foreseen(with_suite("", body=body))
    assert [each.kind for each in spots] == ["service-missing", "history-missing"]
    assert foreseen(with_suite("".join(each.yaml for each in spots), body=body)) == []


def test_the_history_of_the_fix_is_really_there(provider, needs_bubblewrap):
    [spot] = foreseen(with_suite("", body="Read `git log`."))
    provider.respond = planted.calling(("run_command", {"command": "git log --format=%s main.."}))
    evaluate(with_suite(spot.yaml), rules=Rules(allowed_commands=("git",)), **ONE_ORDER)
    assert "Add a note" in next(seen.tool_results[0] for seen in provider.requests if seen.turn)


def test_a_history_that_the_chat_runner_cannot_show_is_denied_too(needs_bubblewrap):
    setup = "setup: git commit --allow-empty -m More\n"
    comparison = with_suite(setup, quality=-3, body="Read `git log`.")
    summary = evaluate(comparison, runner="chat", **ONE_ORDER)
    assert (summary.verdict, kinds(summary)) == ("unproven", ["no-workspace"])
