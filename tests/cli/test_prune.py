from tests.support.bulk import prose
from tests.support.planted import acting, answer
from tests.support.runs import FLAGS


def test_prune_asks_first_and_then_gives_the_space_back(project, provider):
    provider.respond = acting(lambda seen: f"{prose(50_000, seen.text)} {answer(seen)}")
    report = project.report(project.skill(), *FLAGS)
    database = project.folder / ".skilleval" / "db.sqlite3"
    before = database.stat().st_size

    assert "nothing to prune" in project.run("prune", "--yes").stderr
    assert "Nothing was dropped" in project.run("prune", "--older-than", 0).stderr
    assert database.stat().st_size >= before

    assert "Pruned 1 run" in project.run("prune", "--older-than", 0, "--yes").stderr
    assert database.stat().st_size < before - 300_000
    assert project.report("resume", report["id"]) == report
