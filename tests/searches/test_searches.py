"""An edit is handed over only with proof, from tasks that had no part in choosing it."""

from datetime import timedelta

import pytest
from django.db.models import F

from evals import services
from evals.engine.runs import control
from evals.formats.files.bundle import Bundle
from evals.kinds.comparison.planning.request import read_comparison
from evals.models import Call, Policy, Run, Skill, SkillStatus, run_ended
from evals.plans.options import OptionError
from judges.choosing import is_held_out
from tests.support import planted, searching
from tests.support.clients import loading
from tests.support.fake_provider import Fail, Say
from tests.support.runs import work
from tests.support.searching import HELD_OUT, SECTIONS, SEEN, TASKS, acting, appending, search

pytestmark = pytest.mark.django_db(transaction=True)

BETTER, WORSE = appending("Add QUALITY 2."), appending("Add QUALITY -1.")


@pytest.fixture(autouse=True)
def _planted(provider):
    provider.respond = acting(WORSE, BETTER)


def is_about(seen, task_ids):
    return any(f"Question {each}?" in seen.text for each in task_ids)


def better_only_on(task_ids, otherwise=0):
    def answer(seen):
        is_edited = "Add QUALITY 2" in seen.system
        return f"QUALITY {(2 if is_about(seen, task_ids) else otherwise) * is_edited}"

    return answer


def kinds(report):
    return sorted(run["kind"] for run in report["runs"])


def test_the_better_edit_is_proposed_and_clutters_nothing():
    report = search()
    assert report["proposal"]["files"] == {
        "SKILL.md": planted.skill_text(quality=0, body="\nAdd QUALITY 2.\n")
    }
    assert "+Add QUALITY 2." in report["proposal"]["diff"]
    assert (report["verdict"], report["attempt"]) == ("helps", 1)
    status = SkillStatus.objects.get()
    assert (Skill.objects.get().versions.count(), status.run, status.trend) == (1, None, [])


def test_nothing_of_a_held_out_task_is_sent_before_the_choice_is_made(provider):
    search()
    sent = provider.requests
    first = next(index for index, seen in enumerate(sent) if is_about(seen, HELD_OUT))
    assert not any(searching.is_writer(seen) or is_about(seen, SEEN) for seen in sent[first:])
    (writer,) = filter(searching.is_writer, sent)
    assert is_about(writer, SEEN) and "Clearer." in writer.text


def test_an_edit_that_only_won_the_choice_is_not_proposed(provider):
    provider.respond = acting(BETTER, answer=better_only_on(SEEN))
    report = search()
    assert report["proposal"] is None and report["headline"].startswith("No proven edit")
    assert "proof" in kinds(report)


def test_an_edit_that_helps_on_average_but_breaks_a_task_is_not_proposed(provider):
    provider.respond = acting(BETTER, answer=better_only_on(SEEN + HELD_OUT[1:], otherwise=-2))
    report = search()
    assert (report["verdict"], report["brokenTasks"]) == ("helps", HELD_OUT[:1])
    assert report["proposal"] is None


def test_the_held_out_tasks_are_not_spent_when_no_edit_looks_better(provider):
    provider.respond = acting(WORSE)
    assert search()["proposal"] is None
    assert not any(is_about(seen, HELD_OUT) for seen in provider.requests)


def test_asking_again_once_the_replies_are_gone_rolls_no_new_test_but_another_edit_is_counted(
    provider,
):
    first = search()
    Call.objects.update(key="")
    provider.requests.clear()
    again = search()
    assert (again["proof"], again["attempt"]) == (first["proof"], 1)
    assert again["proposal"] == first["proposal"]
    assert not any(is_about(seen, HELD_OUT) for seen in provider.requests)

    Call.objects.update(key="")
    provider.respond = acting(appending("Add QUALITY 3."))
    other = search()
    assert (other["attempt"], other["supersedes"], again["supersedes"]) == (2, again["id"], None)


def test_the_estimate_covers_every_stage(provider):
    provider.respond = acting(*(appending(f"Add QUALITY 0, {n} times.") for n in range(4)), BETTER)
    likely = services.preview(searching.planned(max_rounds=1)).estimate
    search(max_rounds=1)
    assert len(provider.requests) <= likely.calls


def test_a_batch_has_ended_only_once_its_last_stage_has():
    batch, statuses = searching.start(), []

    def note(**_):
        statuses.append(batch.status)

    run_ended.connect(note)
    try:
        work()
    finally:
        run_ended.disconnect(note)
    assert statuses.count("done") == 1 and statuses[-1] == "done"


def test_the_cost_limit_holds_over_the_stages_and_a_higher_one_carries_on(provider):
    Policy(
        pk=1, prices={"openai:gpt-6-luna": ["0", "100"], "openai:gpt-6.1-terra": ["0", "0"]}
    ).save()
    batch = searching.start(max_cost=0.06, max_tokens=20)
    work()
    assert batch.status == "paused" and sum(run.cost for run in batch.all_runs()) <= 0.06
    services.resume(batch, max_cost=5)
    work()
    assert searching.report_of(batch)["proposal"]
    assert Call.objects.values("key", "sample").distinct().count() == len(provider.requests)


def test_a_search_that_is_paused_during_a_stages_last_call_starts_no_further_one(provider):
    def pausing(seen):
        if searching.is_writer(seen):
            control.pause(batch, "Somebody paused it.")
        return respond(seen)

    respond, provider.respond = provider.respond, pausing
    batch = searching.start()
    work()
    assert batch.status == "paused" and searching.is_writer(provider.requests[-1])
    services.resume(batch)
    work()
    assert searching.report_of(batch)["proposal"]


def test_a_failed_stage_gives_no_result_until_it_is_retried(provider):
    respond = provider.respond
    provider.respond = lambda s: Fail(400, "too-long") if searching.is_writer(s) else respond(s)
    batch = searching.start()
    work()
    assert "has no result" in searching.report_of(batch)["headline"]
    provider.respond = respond
    services.retry_unscored(batch)
    work()
    assert searching.report_of(batch)["proposal"]


def test_a_model_that_is_forbidden_between_two_stages_is_not_called_again(provider):
    batch = searching.start()
    Policy(pk=1, allowed_models=["openai:gpt-6-sol"]).save()
    work()
    assert "is not allowed" in batch.all_runs().get(status="failed").cause
    assert not any(map(searching.is_writer, provider.requests))


def test_trimming_keeps_the_section_that_does_the_work():
    report = search("trim", planted.comparison(TASKS, quality=0, body=SECTIONS))
    assert report["proposal"]["files"]["SKILL.md"] == planted.skill_text(
        quality=0, body="\n## Method\nAdd QUALITY 2.\n"
    )
    assert any("never exercises" in note for note in report["notes"])


def test_a_cut_says_what_it_saves_in_a_thousand_uses(provider):
    def answer(seen):
        return Say(planted.answer(seen), input_tokens=100 + 40 * ("Be kind" in seen.system))

    Policy(pk=1, prices={"openai:gpt-6-luna": ["2", "10"]}).save()
    provider.respond = acting(answer=answer)
    saving = search("trim", planted.comparison(TASKS, quality=0, body=SECTIONS))["saving"]
    assert saving == {"inputTokens": 40_000, "outputTokens": 0, "cost": pytest.approx(0.08)}


def test_a_skill_that_a_real_client_never_loads_gets_a_new_description(provider, real_clients):
    def answer(seen):
        load = "Greets anybody" in seen.text and loading(seen, "greeter")
        return load or f"QUALITY {sum(planted.qualities(seen.text))}"

    Policy(pk=1, allows_clients=True).save()
    edit = {"summary": "", "changes": [{"old": "Greets.", "new": "Greets anybody who asks."}]}
    provider.respond = acting(edit, answer=answer)
    skill = planted.comparison(TASKS, quality=3)
    report = search(comparison=skill, runner="claude-code", model="claude-sonnet-4-6")
    assert "+description: Greets anybody" in report["proposal"]["diff"]
    assert "did not always load" in next(filter(searching.is_writer, provider.requests)).text


def test_of_two_sections_that_say_the_same_one_is_kept(provider):
    provider.respond = acting(answer=lambda seen: f"QUALITY {2 * ('Be brief' in seen.system)}")
    body = "## One\nBe brief.\n\n## Two\nBe brief, as was said.\n"
    report = search("trim", planted.comparison(TASKS, body=body))
    assert report["proposal"]["files"]["SKILL.md"].count("Be brief") == 1


def test_a_suite_that_is_too_small_is_refused_with_the_way_to_more():
    with pytest.raises(OptionError, match=r"about 14 tasks in all.*eval generate .* --count 4"):
        searching.planned(comparison=planted.comparison(TASKS[:-1]))
    assert not Run.objects.exists()


def test_an_edit_that_may_break_several_tasks_is_not_proposed(provider):
    held_out = [each for each in (f"t{n}" for n in range(1, 40)) if is_held_out(each)][:12]
    tasks = [{"id": each, "prompt": f"Question {each}?"} for each in SEEN + held_out]
    provider.respond = acting(BETTER, answer=better_only_on(SEEN + held_out[5:], otherwise=-1))
    report = search(comparison=planted.comparison(tasks, quality=0))
    assert (report["verdict"], report["brokenTasks"], report["proposal"]) == ("helps", [], None)


def test_a_cut_that_was_safe_does_not_pass_for_an_improvement(provider):
    skill = planted.comparison(TASKS, body="## One\nKeep QUALITY 2.\n\n## Two\nSpare.\n")
    cut = search("trim", skill)["proposal"]["files"]["SKILL.md"]
    assert "Spare" not in cut
    removal = {"summary": "", "changes": [{"old": "\n## Two\nSpare.\n", "new": ""}]}

    def answer(seen):
        return f"QUALITY {2 * (is_about(seen, SEEN) and 'Spare' not in seen.system)}"

    Call.objects.update(key="")
    provider.respond = acting(removal, answer=answer)
    report = search(comparison=skill)
    assert report["proof"] and report["proposal"] is None


def test_an_earlier_test_hands_over_todays_text():
    first = search()
    licensed = planted.skill_text(quality=0).replace("Greets.", "Greets.\nlicense: MIT")
    files = {"SKILL.md": licensed, "tasks.yaml": planted.suite_text(TASKS)}
    again = search(comparison=read_comparison(Bundle({p: t.encode() for p, t in files.items()})))
    assert again["proof"] == first["proof"]
    assert "license: MIT" in again["proposal"]["files"]["SKILL.md"]


def test_renaming_the_held_out_tasks_is_a_further_attempt():
    search()
    names = iter(each for each in (f"new-{n}" for n in range(99)) if is_held_out(each))
    renamed = [task | {"id": next(names)} if task["id"] in HELD_OUT else task for task in TASKS]
    assert search(comparison=planted.comparison(renamed, quality=0))["attempt"] == 2


def test_a_copy_of_a_held_out_tasks_hidden_test_is_kept_from_the_first_stage():
    tested = TASKS[-1] | {"verify": {"command": "python3 check.py", "files": ["check.py"]}}
    skill = Bundle({"SKILL.md": planted.skill_text().encode(), "references/copy.py": b"key"})
    suite = {"tasks.yaml": planted.suite_text([*TASKS[:-1], tested]).encode(), "check.py": b"key"}
    given = read_comparison(skill, suite=Bundle(suite))
    (survey,) = searching.planned(comparison=given, runner="agent").plans
    assert "copy.py" not in survey.model_dump_json()


def test_a_retry_that_is_cancelled_half_way_gives_no_false_result(provider):
    respond = provider.respond

    def failing(seen):
        is_hit = "Add QUALITY" in seen.system and is_about(seen, SEEN[:1])
        return Fail(400, "too-long") if is_hit else respond(seen)

    provider.respond, batch = failing, searching.start()
    work()
    provider.respond = respond
    services.retry_unscored(batch)
    control.pause(batch.all_runs().active().first(), "It is slow.")
    work()
    control.cancel(batch, "Somebody cancelled it.")
    assert "has no result" in searching.report_of(batch)["headline"]


def test_a_cut_never_leaves_a_skill_without_instructions():
    text = "---\nname: greeter\ndescription: Greets.\n---\n## One\nBe kind.\n\n## Two\nBe brief.\n"
    files = {"SKILL.md": text.encode(), "tasks.yaml": planted.suite_text(TASKS).encode()}
    assert "Be " in search("trim", read_comparison(Bundle(files)))["proposal"]["files"]["SKILL.md"]


@pytest.fixture
def refused_midway(provider):
    """The rules come to forbid the search's models once it has begun."""
    batch = searching.start()
    Policy(pk=1, allowed_models=["openai:another"]).save()
    work()
    return batch


def test_a_refused_stage_stops_the_search_and_not_the_run_that_had_finished(refused_midway):
    survey, writer = refused_midway.all_runs().order_by("created_at")
    assert (survey.status, survey.exit_code, refused_midway.status) == ("done", 0, "failed")
    assert "is not allowed on this server" in writer.cause and not writer.cost


def test_a_search_whose_stage_was_refused_goes_on_once_it_is_allowed(refused_midway):
    Policy.objects.update(allowed_models=[])
    services.resume(refused_midway)
    work()
    assert searching.report_of(refused_midway)["verdict"] == "helps"


def test_an_edit_that_leaves_a_held_out_task_unanswered_is_not_proposed(provider):
    def answer(seen):
        is_silenced = "Add QUALITY 2" in seen.system and is_about(seen, many[-1:])
        return Say("", stop="cut-off") if is_silenced else planted.answer(seen)

    many = [each for each in (f"t{number}" for number in range(99)) if is_held_out(each)][:20]
    tasks = [{"id": each, "prompt": f"Question {each}?"} for each in SEEN + many]
    provider.respond = acting(BETTER, answer=answer)
    report = search(comparison=planted.comparison(tasks, quality=0), judge_orders="one")
    assert (report["verdict"], report["proposal"]) == ("helps", None)


def test_a_search_that_is_repeated_later_proposes_the_edit_that_was_read(provider):
    first = search()
    for records in (Call.objects, Run.objects):
        records.update(created_at=F("created_at") - timedelta(days=8))
    provider.respond = acting(appending("Add QUALITY 3."))
    provider.requests.clear()
    assert (search()["proposal"], provider.requests) == (first["proposal"], [])
