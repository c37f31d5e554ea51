"""What the pages say of two runs, or of two versions."""

import re

from tests.support import planted, searching
from tests.support.runs import evaluate, work


def test_two_runs_against_one_version_have_the_same_baseline(member):
    with_a_file = {"notes.md": "Be kind."}
    chat, agent = (
        evaluate(planted.edit(with_a_file, {"notes.md": "Be brief."}, tasks=1), runner=runner).run
        for runner in ("chat", "agent")
    )
    page = member.get(f"/runs/{agent.id}/compare", {"with": chat.id}).text
    assert "the runner changed" in page and "the baseline changed" not in page


def test_the_other_run_is_chosen_from_a_list(member):
    first, second, other_skills = (
        evaluate(planted.comparison(1, **skill)).run
        for skill in ({}, {"quality": 1}, {"name": "b"})
    )
    page = member.get(f"/runs/{second.id}/compare", {"with": first.id}).text
    options = re.findall(r'<option value="(\w+)"\s*(selected)?', page)
    assert options == [(first.id, "selected"), (other_skills.id, "")]


def test_an_accepted_trim_and_its_base_lead_to_the_proof(member, provider):
    provider.respond = searching.acting()
    skill = planted.comparison(searching.TASKS, quality=0, body=searching.SECTIONS)
    batch = searching.start("trim", skill)
    work()
    member.post(f"/batches/{batch.id}/accept")
    proof = batch.runs.get(kind="proof")
    for order in ("a=1&b=2", "a=2&b=1"):
        page = member.get(f"/skills/{proof.candidate.skill_id}/compare?{order}").text
        assert f'href="/runs/{proof.id}"' in page and "not been run" not in page


def test_a_skills_first_extra_file_is_no_change_of_runner(member):
    alone = evaluate(planted.comparison(1)).run
    with_a_file = evaluate(planted.comparison(1, files=[("notes.md", b"Be kind.")])).run
    page = member.get(f"/runs/{with_a_file.id}/compare", {"with": alone.id}).text
    assert "tools, commands or sandbox changed" in page
    assert "the runner changed" not in page and "the baseline changed" not in page
