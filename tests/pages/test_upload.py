import re
from tempfile import gettempdir

from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from evals.formats.files.archive import zip_files
from evals.models import Batch, Policy, Run, SkillVersion, SuiteVersion
from tests.support import library, planted
from tests.support.forms import fields_on
from tests.support.runs import MODELS, work

HTMX = {"HX-Request": "true"}
PASTED = {"skill_text": planted.skill_text(), "suite_text": planted.suite_text()}


def upload(client, headers=None, **fields):
    return client.post("/upload", MODELS | {"runs": "auto"} | fields, headers=headers)


def test_a_preview_stores_nothing_and_shows_what_validate_would(member):
    skill = planted.skill_text(body="See [more](references/gone.md).")
    preview = upload(member, HTMX, **PASTED | {"skill_text": skill}).text
    assert "greeter (to be v1)" in preview and "Estimated cost" in preview
    assert "SKILL.md:6" in preview and "references/gone.md" in preview
    assert not SkillVersion.objects.exists()


def test_the_same_content_makes_no_new_version_even_with_a_browsers_line_ends(member):
    upload(member, action="save", **PASTED)
    again = {name: text.replace("\n", "\r\n") for name, text in PASTED.items()}
    assert "the same as v1" in upload(member, HTMX, **again).text
    upload(member, action="start", **again)
    assert (SkillVersion.objects.count(), SuiteVersion.objects.count()) == (1, 1)
    assert Run.objects.get().started_by == "lead"


def test_saving_an_old_text_says_what_it_displaces_and_can_be_undone(member):
    upload(member, action="save", **PASTED)
    member.get(upload(member, action="save", skill_text=planted.skill_text(quality=5)).url)
    assert "takes the place of v2" in upload(member, HTMX, **PASTED).text
    page = member.get(upload(member, action="save", **PASTED).url).text
    assert "greeter v1 is the current version" in page and "Undo" in page


def test_editing_an_old_version_says_what_it_displaces(member):
    upload(member, action="save", **PASTED)
    page = upload(member, action="save", skill_text=planted.skill_text(quality=5)).url
    old, current = (member.get(f"{page}/versions/{number}/edit").text for number in (1, 2))
    assert "in the place of v2" in old and "in the place of" not in current


def test_without_scripts_an_error_keeps_what_was_typed(member):
    response = upload(member, action="start", **PASTED | {"suite_text": "tasks: <b>mine"})
    assert response.status_code == 400
    assert "tasks: &lt;b&gt;mine" in response.text and "Answer with QUALITY 2" in response.text
    assert not Run.objects.exists()


def test_a_model_that_is_not_allowed_is_refused_by_its_field(member):
    Policy.objects.create(pk=1, allowed_models=["openai:gpt-6.1-terra"])
    assert "Model: gpt-6-luna is not allowed" in upload(member, action="start", **PASTED).text
    assert not Run.objects.exists()


def test_a_new_version_takes_the_stored_suite_and_can_face_the_one_before(member):
    upload(member, action="save", **PASTED)
    upload(member, action="start", skill_text=planted.skill_text(quality=5), against="previous")
    work()
    assert Run.objects.get().headline.startswith("greeter v2 beats greeter v1")


def test_a_repositorys_zip_is_one_batch_and_its_bare_skills_can_get_drafts(member, provider):
    provider.respond = library.acting
    files = library.skill_files("good") | library.skill_files("bad", quality=-3)
    files |= library.skill_files("bare", tasks=0)
    zipped = zip_files({f"repo/{path}": text.encode() for path, text in files.items()})

    response = upload(member, action="start", skill=SimpleUploadedFile("repo.zip", zipped))
    assert response.url == f"/batches/{Batch.objects.get().id}"
    assert 'id="poll"' in member.get(response.url).text
    work()
    page = member.get(response.url, headers=HTMX).text
    assert "3 skills: 1 hurts, 1 helps, 1 not measured." in page and 'id="poll"' not in page
    assert ">bare</a>" in member.get("/?show=measure-more").text

    upload(member, action="start", draft="on", skill=SimpleUploadedFile("repo.zip", zipped))
    work()
    assert SuiteVersion.objects.get(unreviewed=True).suite.skill.name == "bare"


def test_one_broken_suite_keeps_no_other_skill_from_being_saved(member):
    files = library.skill_files("good") | library.skill_files("bad")
    files["skills/bad/tasks.yaml"] = "tasks: ["
    zipped = zip_files({f"repo/{path}": text.encode() for path, text in files.items()})
    response = upload(member, action="save", skill=SimpleUploadedFile("repo.zip", zipped))
    assert [each.skill.name for each in SkillVersion.objects.all()] == ["good"]
    assert re.search(r"bad is not saved\. \S*bad/tasks.yaml", member.get(response.url).text)


def test_a_repository_of_one_skill_has_its_warnings_under_the_uploads_name(member):
    links = " ".join(f"[more](references/{number}.md)" for number in range(7))
    files = {"SKILL.md": planted.skill_text(body=links), "tasks.yaml": planted.suite_text()}
    files = {f"repo/skills/greeter/{path}": text.encode() for path, text in files.items()}
    zipped = zip_files(files | {"repo/README.md": b"Skills"})
    preview = upload(member, HTMX, skill=SimpleUploadedFile("repo.zip", zipped)).text
    assert preview.count("</b> repo.zip/repo/skills/greeter/SKILL.md:6") == 7
    assert gettempdir() not in preview and "more</summary>" in preview


def test_a_suite_alone_asks_for_its_skill(member):
    assert "Add the skill" in upload(member, HTMX, suite_text=planted.suite_text()).text


def unasked(client, **fields):
    preview = upload(client, HTMX, **fields).text
    return set(re.search(r'data-needless="(.*?)"', preview)[1].split())


def test_the_form_asks_for_more_than_the_skill_only_once_that_matters(member):
    assert {"model", "suite", "buttons"} <= unasked(member)
    assert unasked(member, **PASTED) == {"name", "against", "whole", "draft"}
    assert "name" not in unasked(member, **PASTED | {"skill_text": "Be brief."})
    upload(member, action="save", **PASTED)
    assert "against" not in unasked(member, skill_text=planted.skill_text(quality=5))


def test_further_models_each_get_a_run(member):
    upload(member, action="start", more_models="gpt-6.1-terra,", **PASTED)
    assert sorted(Run.objects.values_list("model", flat=True)) == [
        "openai:gpt-6-luna",
        "openai:gpt-6.1-terra",
    ]


def test_an_unrelated_text_under_a_stored_name_is_pointed_out(member):
    upload(member, action="save", **PASTED)
    edited, other = (
        planted.skill_text(quality=5),
        "---\nname: greeter\n---\nDeploy on Fridays only.",
    )
    assert "little of its text" not in upload(member, HTMX, skill_text=edited).text
    assert "little of its text" in upload(member, HTMX, skill_text=other).text


def test_a_cost_limit_may_have_commas_for_thousands(member):
    upload(member, action="start", max_cost="$1,000", **PASTED)
    assert Run.objects.get().max_cost == 1000


def test_the_model_that_drafted_the_tasks_is_offered_for_the_run(member, provider):
    provider.respond = library.acting
    upload(member, action="start", skill_text=planted.skill_text())
    work()
    measure = member.get(f"/skills/{SkillVersion.objects.get().skill_id}/versions/1/measure")
    assert fields_on(measure)["model"] == MODELS["model"]


def test_going_back_shows_the_text_that_was_pasted(visit, page):
    visit("/upload")
    page.locator("[data-drop=skill] summary").click()
    page.locator("[name=skill_text]").fill(planted.skill_text())
    page.get_by_role("link", name="Runs").click()
    page.go_back()
    expect(page.locator("[name=skill_text]")).to_be_visible()
    expect(page.get_by_role("button", name="Draft tasks")).to_be_visible()
