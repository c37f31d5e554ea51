from tests.support.library import skill_files

QUERIES = {"should": ["read my pdf", "sum these tables"], "should_not": ["tell a joke"]}


def test_triggers_names_the_missed_queries_and_the_rival_that_took_them(project, repository):
    sheets = skill_files("sheets", description="Use for tables.")
    repository.write(skill_files("pdf", **QUERIES) | sheets)
    result = project.run("triggers", "skills/pdf", "--among=skills", "--model=gpt-6-luna")
    text = " ".join(result.stdout.split())
    assert result.returncode == 0 and "among 1 other skill." in text
    assert "sum these tables 0 of 3 sheets (3)" in text and "not the host itself" in text
