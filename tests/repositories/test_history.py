"""The agent has the past, and nothing of the future, the skill or the suite."""

import shutil

import pytest

from evals.formats.files.bundle import Bundle
from evals.formats.findings import InputError
from evals.kinds.comparison.planning.request import read_comparison
from evals.kinds.comparison.setup import Setup
from tests.support import clients, planted
from tests.support.library import Repository
from tests.support.projects import FIX, HIDDEN_TEST, SKILL, running, told, write_skill

EVERY_OBJECT = "git cat-file --batch-all-objects --batch | tr -cd '[:print:]\\n'; grep -rsI . ."


def test_the_past_is_there_with_its_modes_and_links(app, read, measure, provider):
    provider.respond = running(
        "git log --format=%s", "git rev-parse HEAD", "./run.sh && cat link", "git status --short"
    )
    summary = measure(read())
    assert told(provider) == ["Break x\nBegin", app.git("rev-parse", "buggy"), "x = 1", ""]
    assert (summary.scores.avg_diff, summary.blind_spots) == (3, [])


def test_nothing_of_the_future_or_of_the_sources_settings_is_there(app, read, measure, provider):
    canary = app.folder.parent / "ran"
    (app.folder / ".git/hooks").mkdir(exist_ok=True)
    for hook in ("post-checkout", "reference-transaction"):
        (file := app.folder / ".git/hooks" / hook).write_text(f"#!/bin/sh\ntouch {canary}")
        file.chmod(0o755)
    for name in ("core.fsmonitor", "uploadpack.packObjectsHook", "remote.origin.url"):
        app.git("config", name, f"touch {canary}")
    provider.respond = running(EVERY_OBJECT, "git for-each-ref --format='%(refname)'; git reflog")
    measure(read())
    everything, refs = told(provider)
    assert "x = 0" in everything and "FUTURE" not in everything and "touch" not in everything
    assert (refs, canary.exists()) == ("refs/heads/main", False)


def test_a_feature_branch_has_the_trunk_as_it_was_where_it_left(app, read, measure, provider):
    app.git("switch", "--create", "topic", "buggy")
    app.commit({"new.py": "y = 1\n"})
    provider.respond = running("git branch --show-current", "git diff main --name-only")
    measure(read(repository="../app"))
    assert told(provider) == ["topic", "new.py"]


def test_no_object_holds_the_skill_or_the_suite_wherever_they_once_lay(
    app, read, measure, provider
):
    other = {".claude/skills/other/SKILL.md": planted.skill_text("other", 0), "CLAUDE.md": "Hi."}
    earlier = {"old/place/SKILL.md": SKILL.replace("log", "EARLIER"), "moved/t.py": HIDDEN_TEST}
    app.commit({"app.py": "x = 1\n", "qa/solve.sh": "# SOLUTION\n", **other, **earlier})
    app.git("rm", "-rq", "old", "moved")
    write_skill(app.folder / "skills/greeter")
    app.commit({"qa/tasks.yaml": "prompt: An EARLIER one", "qa/check.py": "# EARLIER"})
    task = {"solution": {"command": "sh solve.sh", "files": ["solve.sh"]}}
    (write_skill(app.folder / "qa", [task], repository="..") / "SKILL.md").unlink()
    skill, suite = (Bundle.from_path(app.folder / each) for each in ("skills/greeter", "qa"))
    provider.respond = running(EVERY_OBJECT, "git ls-files", "git log --format=%s -- run.sh")
    summary = measure(read_comparison(skill, suite=suite))
    everything, files, log = told(provider)
    assert [
        w for w in ("EARLIER", "HIDDEN", "SOLUTION", "Always", "Fix it") if w in everything
    ] == []
    assert files.split() == [*other, "app.py", "link", "run.sh"]
    assert (log, summary.scores.avg_diff) == ("Break x\nBegin", 3)


def test_the_projects_own_files_stay_though_a_solution_or_the_tests_hold_them(
    app, read, measure, provider
):
    helper = "# The project's own tests have always needed this helper.\n"
    app.commit({"app.py": "x = 1\n", "helper.py": helper})
    app.write({"app.py": "x = 2\n"})
    task = {
        "verify": {"command": "python3 check.py", "files": ["check.py", "helper.py"]},
        "solution": {"command": "true", "files": ["app.py"]},
    }
    (write_skill(app.folder / "evals", [task], repository="..") / "SKILL.md").unlink()
    provider.respond = running("ls *.py")
    measure(
        read_comparison(
            Bundle({"SKILL.md": SKILL.encode()}),
            suite=Bundle.from_path(app.folder / "evals/tasks.yaml"),
        )
    )
    assert told(provider) == ["app.py\nhelper.py"]


def test_a_moved_and_edited_suite_is_filtered_from_another_clone_too(app, read, measure, provider):
    write_skill(app.folder / "qa", repository="../../clone")
    app.commit({})
    app.git("mv", "qa", "evals")
    app.commit({})
    app.git("clone", ".", "../clone")
    for name in ("tasks.yaml", "check.py"):
        with (app.folder / "evals" / name).open("a") as file:
            file.write("# Edited.\n")
    skill = Bundle({"SKILL.md": planted.skill_text("another").encode()})
    provider.respond = running(EVERY_OBJECT)
    measure(read_comparison(skill, suite=Bundle.from_path(app.folder / "evals")))
    [everything] = told(provider)
    assert "x = 0" in everything and "HIDDEN" not in everything and "Fix it" not in everything


def test_the_skills_text_that_reaches_the_baseline_anyway_is_a_blind_spot(
    app, read, measure, provider
):
    app.commit({"docs.md": f"As our skill says:\n{SKILL}"})
    for command, kinds in (("cat app.py", []), ("cat docs.md", ["skill-leaked"])):
        provider.respond = running(command)
        summary = measure(read(repository="../app"), fresh=True)
        assert [spot.kind for spot in summary.blind_spots] == kinds


def test_reuse_follows_the_commit_however_it_is_named(app, read, measure, provider):
    provider.respond = running()
    first = measure(read())
    provider.requests.clear()
    same = measure(read(repository={"path": "../app", "ref": "HEAD~1"}))
    assert (provider.requests, Setup.of(first.run).differences(Setup.of(same.run))) == ([], [])
    app.git("tag", "--force", "buggy", "HEAD~2")
    moved = measure(read())
    assert provider.requests and Setup.of(first.run).differences(Setup.of(moved.run))


def test_a_new_task_in_the_projects_own_suite_buys_no_other_tasks_answers(
    app, read, measure, provider
):
    provider.respond, folder = running(), app.folder / "greeter"
    start = {"path": "..", "ref": "buggy"}
    measure(read(folder=folder, repository=start))
    provider.requests.clear()
    (folder / "new.sh").write_text("true")
    added = {"prompt": "A new one.", "verify": {"command": "sh new.sh", "files": ["new.sh"]}}
    measure(read([{}, added], folder, repository=start))
    assert provider.requests and all("A new one" in seen.text for seen in provider.requests)


def test_a_shallow_clone_gives_what_it_has_and_says_what_it_lacks(app, read, measure, provider):
    app.git("clone", "--depth=2", "--no-tags", f"file://{app.folder}", "../shallow")
    with pytest.raises(InputError, match=r"tasks.yaml:\d+: .*shallow clone, and lacks `buggy`"):
        read(repository={"path": "../shallow", "ref": "buggy"})
    provider.respond = running("git log --format=%s && git fsck --no-progress")
    measure(read(repository={"path": "../shallow", "ref": "HEAD~1"}))
    assert told(provider) == ["Break x"]


def test_a_large_folder_is_given_without_its_secrets(read, measure, provider, tmp_path):
    files = {f"src/{n}.txt": str(n) for n in range(2100)} | {"app.py": "x = 1", ".env": "KEY=1"}
    Repository(tmp_path / "greeter").write({f"evals/big/{p}": text for p, text in files.items()})
    (tmp_path / "greeter/evals/big/copy.py").write_text(HIDDEN_TEST)
    (tmp_path / "greeter/evals/big/solve.sh").write_text("true")
    solution = {"command": "true", "files": [{"path": "solve.sh", "source": "big/solve.sh"}]}
    provider.respond = running("ls src | wc -l; ls -A; git status --short")
    summary = measure(
        read([{"files": [{"path": ".", "source": "big"}], "solution": solution}], repository=None)
    )
    assert (told(provider), summary.scores.avg_diff) == (["2100\n.git\napp.py\nsrc"], 3)


def test_a_clone_inside_the_skills_folder_is_no_part_of_the_skill(app, read, tmp_path):
    shutil.copytree(app.folder, tmp_path / "greeter/app", symlinks=True)
    assert set(read(repository="app").candidate.files) == {"SKILL.md"}


@pytest.mark.parametrize("client", clients.MODELS)
def test_a_real_client_has_the_projects_instructions_and_not_the_skills_copy(
    app, read, measure, provider, real_clients, client
):
    own = {"CLAUDE.md": "HOUSE RULES", "AGENTS.md": "HOUSE RULES", "app.py": "x = 1"}
    for folder in (".claude", ".agents"):
        own[f"{folder}/skills/greeter/SKILL.md"] = SKILL
        own[f"{folder}/skills/other/SKILL.md"] = planted.skill_text("other", 0)
    app.commit(own)

    def respond(seen):
        has_it = "\n- greeter: " in seen.text
        assert "HOUSE RULES" in seen.text and "\n- other: " in seen.text
        command = f'test "$COLOUR" = red && made-by-setup && {FIX}' if has_it else "git log"
        return "Done." if seen.turn else clients.running(seen, command)

    provider.respond = respond
    setup = "mkdir $PYTHONUSERBASE/bin && ln -s /bin/true $PYTHONUSERBASE/bin/made-by-setup"
    comparison = read([{"network": True}], repository="../app", setup=setup, env={"COLOUR": "red"})
    summary = measure(comparison, runner=client, model=clients.MODELS[client])
    assert (summary.scores.avg_diff, summary.blind_spots) == (3, [])
