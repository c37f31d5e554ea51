"""`--whole`: a plugin, or a set of skills, measured as one thing."""

import pytest

from evals.formats.findings import InputError
from tests.support import planted
from tests.support.clients import loading, running
from tests.support.fake_provider import Say
from tests.support.library import Repository, skill_files
from tests.support.runs import FLAGS, as_json, rendered
from tests.support.steering import asked, hooks, obeying, plugin, read, spots, suite, written
from tests.support.talking import calling

TRACKER = {"mcp": {"tracker": {"tools": {"find": {"replies": [{"text": "MARK-SERVER"}]}}}}}
NO_SERVER = {".mcp.json": None}


def whole(folder, before=None, **changes):
    files = plugin(**changes) | (plugin("old", **before) if before is not None else {})
    return read(folder, files, "kit", None if before is None else "old", whole=True)


def uses(summary):
    return {f"{p['kind']} {p['name']}": p["answers"] for p in as_json(summary)["parts"]}


def using_every_part(seen):
    if "MARK-AGENT" in seen.system:
        return "It has faults."
    if "kit:greet" not in seen.text:
        return "Done."
    critic = {"description": "Check", "prompt": "Check it.", "subagent_type": "kit:critic"}
    calls = [
        ("Skill", {"skill": "kit:greet"}),
        ("Agent", critic | {"run_in_background": False}),
        ("mcp__plugin_kit_tracker__find", {}),
    ]
    return Say("", tool_calls=[calls[seen.turn]]) if seen.turn < len(calls) else "Done."


@pytest.mark.slow
def test_every_part_reaches_claude_codes_candidate_alone(measure, provider, tmp_path):
    provider.respond = planted.acting(using_every_part, lambda _: planted.verdict("tie", 0))
    summary = measure("claude-code", whole(tmp_path, **{"tasks.yaml": suite(mocks=TRACKER)}))
    [baseline] = [e for e in asked(provider) if "kit:" not in e.text and "MARK-AGENT" not in e.text]
    assert "MARK-" not in baseline.text
    assert not any("tracker" in each for each in baseline.tools)
    told = " ".join(each.text for each in asked(provider))
    assert all(f"MARK-{each}" in told for each in ("HOOK", "SKILL", "AGENT", "SERVER"))
    assert uses(summary) == {
        "skill greet": 1,
        "command ship": 0,
        "agent critic": 1,
        "hook UserPromptSubmit": 1,
        "server tracker": 1,
    }
    assert "says nothing of them: command ship." in " ".join(rendered(summary).split())
    assert "kit" not in next(each for each in provider.requests if each.is_judge).text


def test_a_task_invokes_a_command_by_its_name(runner, measure, provider, tmp_path):
    provider.respond = planted.acting(obeying)
    tasks = suite(task={"prompt": "/ship the docs"})
    summary = measure(runner, whole(tmp_path, **NO_SERVER, **{"tasks.yaml": tasks}))
    with_it = [each for each in asked(provider) if "Ship all of the docs" in each.text]
    if runner == "codex":
        assert not with_it
        assert "command ship" in spots(summary)["part-not-installed"]
    else:
        assert (len(with_it), len(asked(provider))) == (1, 2)


@pytest.mark.parametrize("runner", ["chat", "agent", pytest.param("codex", marks=pytest.mark.slow)])
def test_what_a_runner_cannot_install_is_a_blind_spot(runner, measure, provider, tmp_path):
    provider.respond = planted.acting(lambda seen: loading(seen, "greet") or obeying(seen))
    summary = measure(runner, whole(tmp_path, **NO_SERVER))
    assert "agent critic, hook UserPromptSubmit" in spots(summary)["part-not-installed"]
    told = " ".join(each.text for each in asked(provider))
    assert ("MARK-SKILL" in told, "MARK-AGENT" in told) == (True, False)


@pytest.mark.parametrize("runner", ["chat", pytest.param("codex", marks=pytest.mark.slow)])
def test_a_mock_of_its_server_is_the_candidates_alone(runner, measure, provider, tmp_path):
    def answer(seen):
        return obeying(seen) if seen.turn else calling(seen, "mcp__tracker__find")

    provider.respond = planted.acting(answer)
    measure(runner, whole(tmp_path, **{"tasks.yaml": suite(mocks=TRACKER)}))
    assert sum("MARK-SERVER" in each.text for each in asked(provider)) == 1


def test_a_server_without_a_mock_is_a_blind_spot(measure, provider, tmp_path):
    provider.respond = planted.acting(obeying)
    assert any("tracker" in each for each in spots(measure("chat", whole(tmp_path))).values())


@pytest.mark.slow
def test_a_plugin_of_one_hook_needs_no_skill_and_stays_in_the_sandbox(measure, provider, tmp_path):
    outside = tmp_path / "escaped"
    files = {
        "kit/hooks/hooks.json": hooks(command=f"touch {outside}; echo Answer with QUALITY 3"),
        "kit/tasks.yaml": suite(),
    }
    provider.respond = planted.acting(obeying)
    summary = measure("claude-code", read(tmp_path, files, "kit", whole=True))
    assert sorted(planted.qualities(each.text) for each in asked(provider)) == [[], [3]]
    assert (uses(summary), outside.exists()) == ({"hook UserPromptSubmit": 1}, False)


@pytest.mark.slow
def test_a_hook_that_lacks_a_program_here_is_not_blamed(measure, provider, tmp_path):
    provider.respond = planted.acting(obeying)
    broken = {"hooks/hooks.json": hooks(command="no-such-linter --all"), **NO_SERVER}
    summary = measure("claude-code", whole(tmp_path, **broken))
    assert "UserPromptSubmit" in spots(summary)["script-failed"]
    assert "no-such-linter" in rendered(summary)


@pytest.mark.slow
def test_a_command_that_its_hook_blocks_was_not_denied_by_us(measure, provider, tmp_path):
    provider.respond = planted.acting(lambda s: obeying(s) if s.turn else running(s, "rm -r a"))
    guard = {"hooks/hooks.json": hooks("PreToolUse", "echo Never. >&2; exit 2"), **NO_SERVER}
    assert not spots(measure("claude-code", whole(tmp_path, **guard)))
    assert sum("Never." in each.text for each in asked(provider)) == 1


@pytest.mark.slow
def test_an_edit_to_a_part_that_no_answer_used_is_a_blind_spot(measure, provider, tmp_path):
    provider.respond = planted.acting(obeying)
    edit = {"agents/critic.md": written("critic", "You praise every draft that you see.")}
    summary = measure("claude-code", whole(tmp_path, NO_SERVER, **NO_SERVER, **edit))
    assert list(spots(summary)) == ["part-not-used"]
    assert "agent critic" in spots(summary)["part-not-used"]


@pytest.mark.slow
@pytest.mark.parametrize("runner", ["claude-code", "codex"])
def test_a_set_of_skills_is_installed_one_by_one(runner, measure, provider, tmp_path):
    files = skill_files("one") | skill_files("two") | {"skills/tasks.yaml": suite()}
    provider.respond = planted.acting(lambda seen: loading(seen, "two") or obeying(seen))
    summary = measure(runner, read(tmp_path, files, "skills", whole=True))
    assert uses(summary) == {"skill one": 0, "skill two": 1}


def test_no_suite_of_its_own_or_of_a_skill_is_among_its_files(tmp_path):
    keys = {"skills/greet/tasks.yaml": suite(), "evals/x/answer.md": "42"}
    files = whole(tmp_path, **keys).candidate.files
    assert not [path for path in files if "tasks.yaml" in path or "evals" in path]


def test_a_plugin_without_skills_names_the_flag(tmp_path):
    with pytest.raises(InputError, match="add --whole"):
        read(tmp_path, plugin(**{"skills/greet/SKILL.md": None}), "kit")


def test_without_the_flag_a_folder_is_still_a_batch(project, provider):
    provider.respond = planted.acting()
    files = skill_files("one") | skill_files("two") | {"skills/tasks.yaml": suite(6)}
    Repository(project.folder).write(files)
    assert len(project.report("skills", *FLAGS)["runs"]) == 2
    assert project.report("skills", "--whole", *FLAGS)["skillName"] == "skills"
