"""A chat model gets a skill's files as a host gives them."""

import pytest

from tests.support import planted
from tests.support.fake_provider import Say
from tests.support.planted import calling, edit, skill_text
from tests.support.runs import as_json, evaluate, rendered

pytestmark = pytest.mark.django_db(transaction=True)

RULES = "references/rules.md"
READS_ALL = {"SKILL.md": skill_text(body="Read every file in `references/`.")}
READ_RULES = ("read_file", {"path": RULES})


def answers(provider):
    return [seen for seen in provider.requests if not seen.is_judge]


def with_rules(text="QUALITY 1", **skill):
    return planted.comparison(1, files=[(RULES, text.encode())], **skill)


@pytest.mark.parametrize("model", ["claude-sonnet-4-6", "gemini-3.5-flash", "gpt-6-luna"])
def test_an_edit_to_a_file_that_the_model_reads_is_measured(provider, model):
    provider.respond = calling(READ_RULES)
    ruined = edit(READS_ALL | {RULES: "QUALITY 1"}, READS_ALL | {RULES: "QUALITY -2"})
    summary = evaluate(ruined, model=model, judge_orders="one")
    assert (summary.verdict, as_json(summary)["blindSpots"]) == ("hurts", [])


def test_both_arms_get_the_tool_and_only_the_skills_arm_its_files(provider):
    provider.respond = calling(READ_RULES, ("read_file", {"path": "/skills"}))
    evaluate(with_rules("MARK-RULES"))
    assert {tuple(seen.tools) for seen in answers(provider)} == {("read_file",)}
    (told,) = (seen for seen in provider.requests if "MARK-RULES" in seen.text)
    assert "<skill " in told.system and "MARK-RULES" not in told.system


def test_the_judge_sees_only_the_final_message(provider):
    provider.respond = calling(READ_RULES)
    evaluate(with_rules())
    shown = "".join(seen.text for seen in provider.requests if seen.is_judge)
    assert "An answer of QUALITY 3" in shown and "Let me look" not in shown and RULES not in shown


def test_a_skill_that_is_one_file_gets_no_tool(provider):
    provider.respond = planted.acting()
    evaluate(planted.comparison(1))
    assert not any(seen.tools for seen in provider.requests)


def test_a_provider_that_may_drop_tools_gets_the_named_files_pasted(provider, monkeypatch):
    for name, value in provider.env_for("openrouter").items():
        monkeypatch.setenv(name, value)
    provider.respond = planted.acting()
    files = [(RULES, b"MARK-NAMED"), ("other.md", b"MARK-OTHER")]
    summary = evaluate(
        planted.comparison(1, files=files, body=f"See {RULES}."), model="openrouter:m"
    )
    sent = "".join(seen.system for seen in provider.requests)
    assert "MARK-NAMED" in sent and not any(seen.tools for seen in provider.requests)
    assert [spot.detail for spot in summary.blind_spots] == ["The model is not given other.md."]


def test_an_answer_is_reused_only_for_the_same_files(provider):
    provider.respond = calling(READ_RULES)
    evaluate(with_rules())
    assert evaluate(with_rules()).total_use.cost == 0
    assert evaluate(with_rules("QUALITY -5")).scores.avg_diff == -3


@pytest.mark.parametrize(
    "path", ["evals/evals.json", "../../etc/passwd", "/etc/passwd", "workspace/iteration-1/a.md"]
)
def test_the_tool_reads_nothing_but_the_skill(provider, path):
    provider.respond = calling(("read_file", {"path": path}))
    answer_keys = [("evals/evals.json", b"{}"), ("workspace/iteration-1/a.md", b"Answers.")]
    evaluate(planted.comparison(1, files=[(RULES, b"Rules."), *answer_keys]))
    results = [result for seen in answers(provider) for result in seen.tool_results]
    assert len(results) == 2 and all("There is no such" in r or "no files" in r for r in results)


def test_a_model_that_never_stops_reading_is_cut_off(provider):
    again = Say("QUALITY 0", tool_calls=[READ_RULES])
    provider.respond = planted.acting(lambda seen: again)
    summary = evaluate(with_rules())
    assert len(answers(provider)) == 30 and "cut off at 15 turns" in rendered(summary)


@pytest.mark.parametrize(
    ("prompt", "filled"),
    [
        ("/greeter a.txt 'b c'", "All: a.txt 'b c'. Second: b c. In /skills/greeter/x."),
        ("/tools:greeter a b", "All: a b. Second: b. In /skills/greeter/x."),
        ("Greet me.", "All: . Second: $1. In /skills/greeter/x."),
    ],
)
def test_placeholders_are_filled_in_as_a_host_does(provider, prompt, filled):
    provider.respond = planted.acting()
    body = "All: $ARGUMENTS. Second: $1. In ${CLAUDE_SKILL_DIR}/x."
    evaluate(planted.comparison([{"id": "t", "prompt": prompt}], body=body))
    assert sum(filled in seen.system for seen in answers(provider)) == 1
