"""Advice is a control, and what a control does can be undone beside its message."""

import pytest
from django.contrib.messages import get_messages

from evals.engine.runs import control
from evals.engine.storage.versions import store_skill, store_suite
from evals.formats.files.bundle import Bundle
from evals.formats.skills.kinds import Identity, Kind
from evals.formats.skills.skill import read_skill
from evals.formats.suites.suite import read_suite
from evals.kinds.comparison.planning.request import Comparison
from evals.models import Alert, Policy, Skill, SkillStatus
from judges.pairs import Side
from skilleval_web.accounts.models import Role
from skilleval_web.pages.controls import controls_in
from skilleval_web.pages.next_steps import next_steps
from tests.support.fake_provider import Fail
from tests.support.forms import fields_on
from tests.support.planted import comparison, skill_text
from tests.support.runs import evaluate, start
from tests.support.stored_suite import stored_suite


def next_control():
    (step,) = next_steps(SkillStatus.objects.all())
    return step.control


def press(member, pressed):
    return member.post(pressed.address, pressed.fields, follow=True)


def undo_on(response):
    *_, message = get_messages(response.wsgi_request)
    assert ">Undo</button>" in response.text
    return controls_in(message.extra_tags)[0]


def suite(name, prompt):
    return read_suite(Bundle({name: f"tasks:\n- id: a\n  prompt: {prompt}\n".encode()}))


def test_the_next_step_follows_a_skill_from_no_tasks_to_a_verdict(member):
    whole, labels = comparison(quality=3), []
    skill = store_skill(whole.candidate).skill
    for change in (
        lambda: None,
        lambda: store_suite(skill, whole.suite),
        lambda: start(whole),
        lambda: control.pause(skill.current.runs.get(), "It was interrupted."),
        lambda: evaluate(whole),
        lambda: store_skill(comparison(body="New.").candidate),
    ):
        change()
        labels.append(next_control().label)
        assert member.get(next_control().address).status_code == 200
    assert labels == [
        *("Draft tasks", "Measure v1", "Follow it"),
        *("See why it stopped", "Watch…", "Measure v2"),
    ]


def test_the_advice_to_retire_archives_the_skill_and_that_can_be_undone(member):
    evaluate(comparison(quality=-3))
    assert "Archive it" in member.get("/").text
    archived = press(member, next_control())
    assert next_control().label == "Restore"
    press(member, undo_on(archived))
    assert Skill.objects.get().archived_at is None


def test_a_version_that_lost_offers_the_way_back(member):
    store_skill(comparison(quality=3).candidate)
    evaluate(comparison(quality=-3, baseline={"quality": 3}))
    press(member, next_control())
    assert Skill.objects.get().current.number == 1


def test_a_skill_that_the_teams_model_has_not_seen_is_measured_on_it(member):
    Policy(pk=1, main_model="openai:gpt-6-sol").save()
    evaluate(comparison(quality=-3))
    assert "gpt-6-sol" in fields_on(member.get(next_control().address)).values()


def test_a_run_that_came_to_nothing_is_the_next_thing_to_see(member, provider):
    provider.respond = lambda seen: Fail(400, "too-long")
    run = evaluate(comparison(1)).run
    assert next_control().address == f"/runs/{run.id}"


def test_a_viewer_is_offered_nothing_that_takes_an_editor(member):
    skill = stored_suite().suite.skill
    member.user.role = Role.VIEWER
    member.user.save()
    assert not any("/measure" in member.get(each).text for each in ("/", f"/skills/{skill.pk}"))


@pytest.mark.parametrize(("is_overtaken", "current"), [(False, 2), (True, 3)])
def test_an_undo_restores_the_version_unless_another_came_since(member, is_overtaken, current):
    first, _ = (store_skill(comparison(body=body).candidate) for body in "12")
    undo = undo_on(member.post(f"/skills/{first.skill_id}/versions/1/make-current", follow=True))
    if is_overtaken:
        store_skill(comparison(body="Theirs.").candidate)
    pages = [press(member, undo).text for _ in range(2)]
    assert ["Nothing was changed" in page for page in pages] == [is_overtaken] * 2
    assert Skill.objects.get().current.number == current


def test_undoing_a_save_restores_its_suite_and_the_one_that_runs_took(member):
    skill = store_skill(comparison().candidate).skill
    spare, usual = (store_suite(skill, suite(f"{name}.yaml", name)) for name in ("spare", "usual"))
    text = "tasks:\n- id: a\n  prompt: New\n"
    press(member, undo_on(member.post(f"/suites/{spare.pk}/edit", {"text": text}, follow=True)))
    assert list(skill.suite_versions()[:2]) == [usual, spare]


def test_a_dismissed_alert_can_be_brought_back(member):
    run = evaluate(comparison(1)).run
    runs = {"before": run, "after": run, "rematches": dict.fromkeys(Side, run.id)}
    alert = Alert.objects.create(skill=run.candidate.skill, message="It fell.", **runs)
    dismissed = member.post(f"/alerts/{alert.pk}/dismiss", follow=True)
    assert "It fell." not in dismissed.text
    assert "It fell." in press(member, undo_on(dismissed)).text


def test_the_project_is_named_once_two_skills_share_a_name(member):
    address = f"/skills/{store_skill(comparison().candidate).skill_id}/delete"
    assert "in default" not in member.get("/").text
    store_skill(comparison().candidate, "shop")
    assert all(f"in {project}" in member.get("/").text for project in ("default", "shop"))
    assert "Delete greeter in the project default?" in member.get(address).text
    assert "greeter in the project default is deleted" in member.post(address, follow=True).text


def test_a_description_and_a_task_are_rendered_and_stay_text(member):
    text = skill_text().replace("Greets.", "Uses `git` <i>well</i>.")
    skill = store_skill(read_skill(Bundle({"SKILL.md": text.encode()}))).skill
    tasks = store_suite(skill, suite("tasks.yaml", "Fix **all** of __init__.py <i>now</i>"))
    assert "<code>git</code> &lt;i&gt;well" in member.get(f"/skills/{skill.pk}").text
    assert "<strong>all</strong> of __init__.py &lt;i&gt;" in member.get(f"/suites/{tasks.pk}").text


def test_a_list_does_not_call_an_instruction_file_a_skill(member):
    identity = Identity(kind=Kind.INSTRUCTIONS, name="AGENTS.md", main="AGENTS.md")
    rules = read_skill(Bundle({"AGENTS.md": b"Be brief.", **identity.as_file()}))
    start(Comparison(rules, comparison().suite))
    assert "against no instruction file" in member.get("/runs").text
