import json

from tests.support.library import skill_files
from tests.support.models import FLAGS

QUERIES = {"should": ["read my pdf", "sum these tables"], "should_not": ["tell a joke"]}


def test_triggers_names_the_missed_queries_and_the_rival_that_took_them(project, repository):
    sheets = skill_files("sheets", description="Use for tables.")
    repository.write(skill_files("pdf", **QUERIES) | sheets)
    result = project.run("triggers", "skills/pdf", "--among=skills", "--model=gpt-6-luna")
    text = " ".join(result.stdout.split())
    assert result.returncode == 0 and "among 1 other skill." in text
    assert "sum these tables 0 of 3 sheets (3)" in text and "not the host itself" in text


def test_the_body_and_the_answer_key_reach_only_those_meant_to_see_them(
    project, provider, repository
):
    case = {"id": 1, "prompt": "Go.", "assertions": ["MARK-KEY"], "files": ["SKILL.md"]}
    cases = {"skills/pdf/evals/evals.json": json.dumps({"evals": [case]})}
    repository.write(skill_files("pdf", 0, should=["read my pdf"]) | cases)
    provider.respond = lambda seen: "Done."
    assert "SKILL.md" in project.run("skills/pdf", *FLAGS).stderr
    project.report("triggers", "skills/pdf", "--model=gpt-6-luna")
    choices = [seen for seen in provider.requests if "load_skill" in seen.tools]
    answers = [seen for seen in provider.requests if not seen.is_judge and seen not in choices]
    assert len(choices) == 3 and not any("MARK" in str(seen.body) for seen in choices)
    assert sorted("MARK-BODY" in str(seen.body) for seen in answers) == [False, True]
    assert all(("MARK-KEY" in seen.text) == seen.is_judge for seen in provider.requests)
