import pytest

from tests.formats.samples import SKILL, TASKS, refused, said, skill_of, suite_of


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("tasks.yaml", f"```yaml\n{TASKS}```", "code fence"),
        ("tasks.yaml", TASKS.replace("  ", "\t"), "not tabs"),
        ("tasks.yaml", TASKS.replace("id: ", "id:\xa0"), "no-break spaces"),
        ("evals.json", "```json\n{}\n```", "code fence"),
        ("evals.json", '{"evals": [],\n}', "comma after the last item"),
        ("evals.json", "// Mine\n{}", "Remove the comment"),
        ("evals.json", "{“evals”: []}", "straight double quotes"),
        ("evals.json", "", "empty"),
    ],
)
def test_a_syntax_error_names_its_likely_cause(name, text, cause):
    assert cause in refused(suite_of, {name: text})


def test_frontmatter_pasted_from_a_web_page_loads_with_a_warning():
    skill = skill_of({"SKILL.md": SKILL.replace("description: ", "description:\xa0")})
    assert skill.description == "Tidies notes."
    assert "an ordinary space" in said(skill.warnings)
