"""What a skill works through is told from what it only mentions, and each fix mends it."""

import pytest
import yaml

from evals.formats.files.bundle import Bundle
from evals.formats.lint import lint_pair
from evals.formats.skills.needs import needs_of
from evals.formats.skills.skill import read_skill
from evals.formats.suites.suite import read_suite
from evals.formats.unmet_needs import Supplies, yaml_that_supplies

GH, HISTORY, USER = "the gh command", "git's history", "a user"
TRACKER = "the tracker MCP server"
PROSE = "Open with the decision, and then give each owner a date.\n" * 120
TASKS = "tasks:\n- {id: one, prompt: Do it.}\n"


def skill(body="Be brief.", header="description: Helps.", files=None):
    texts = {"SKILL.md": f"---\nname: helper\n{header}\n---\n{body}", **(files or {})}
    return read_skill(Bundle.from_uploads([(path, text.encode()) for path, text in texts.items()]))


def codex(name):
    tools = [{"type": "mcp", "value": name}]
    return {"agents/openai.yaml": yaml.safe_dump({"dependencies": {"tools": tools}})}


def suite(text):
    return read_suite(Bundle.from_uploads([("tasks.yaml", text.encode())]))


def lacking(skill, text=TASKS, **setting):
    read = suite(text)
    return Supplies(read.tasks, read.files, **setting).lacking_for(skill)


NEEDY = {
    "an order": (skill("Run `gh pr checks` first."), [GH]),
    "a step's code": (skill("## Step 1\n```bash\nglab mr list\n```"), ["the glab command"]),
    "a prerequisite": (
        skill(f"## Prerequisites\n- AWS CLI\n## Rules\n{PROSE}"),
        ["the aws command"],
    ),
    "a named script": (
        skill("Start scripts/a.py.", files={"scripts/a.py": 'run(["kubectl", "get", "pods"])'}),
        ["the kubectl command"],
    ),
    "a named guide": (skill("Follow a.md.", files={"a.md": "Run `gh issue list`."}), [GH]),
    "a permitted command": (skill(header="allowed-tools: Bash(gh pr view:*)"), [GH]),
    "a permitted tool": (skill(header="allowed-tools: [Read, mcp__tracker__get]"), [TRACKER]),
    "a dependency": (skill(PROSE, files=codex("tracker")), [TRACKER]),
    "a server in words": (skill("Look the issue up with the Tracker MCP server."), [TRACKER]),
    "a server's tool": (skill("1. Start with `Tracker:get_issue`."), [TRACKER]),
    "a log": (skill("Read `git log --oneline` since the last tag."), [HISTORY]),
    "a branch's diff": (skill("Run `git diff main...HEAD`."), [HISTORY]),
    "its subject": (
        skill(f"Run `git log`.\n{PROSE}", "description: Writes changelogs."),
        [HISTORY],
    ),
    "questions": (skill("Ask questions one at a time, then build."), [USER]),
}
MERE_MENTIONS = {
    "a ban": skill("Never run `gh pr merge`. Do not ask the user."),
    "an option": skill("If it is installed, use `gh pr view`."),
    "an example": skill("## Examples\n```bash\nkubectl get pods\n```"),
    "a file that it writes": skill("## Step 1\n```yaml\nkubectl apply -f k8s/\n```"),
    "one line of many": skill(f"Run `gh pr view`.\n{PROSE}"),
    "a script that nothing names": skill(files={"a.sh": "gh pr list"}),
    "a service's name": skill("Write for readers who use AWS, GitHub and Vercel."),
    "building a server": skill("Test with the Inspector MCP.", "description: Builds MCP servers."),
    "a placeholder": skill("Use names like `mcp__server__tool`."),
    "making history": skill("Run `git add -A`, `git diff --cached` and `git commit`."),
    "a question in doubt": skill("If that is unclear, ask the user."),
    "damaged settings": skill(files={"agents/openai.yaml": "dependencies: [{"}),
}


@pytest.mark.parametrize("case", NEEDY)
def test_what_a_skill_works_through_is_found(case):
    needy, expected = NEEDY[case]
    assert list(map(str, needs_of(needy))) == expected


@pytest.mark.parametrize("case", MERE_MENTIONS)
def test_what_it_only_mentions_is_not(case):
    assert needs_of(MERE_MENTIONS[case]) == []


def test_a_server_under_several_names_is_one_with_the_tools_that_the_skill_names():
    body = (
        "Use the Acme Tracker MCP server.\nRead it through the Tracker MCP.\n"
        "Call `get_issue` with its `issue_id`, and then the `save_comment` MCP tool."
    )
    [server] = needs_of(skill(body))
    assert (server.name, server.tools) == ("acme-tracker", ("get_issue", "save_comment"))


ODD_NAMES = ["no", "007", "a: b\n#c", "../../x", "x" * 500, "трекер", "mcp", "-", "{{a}}"]
TO_BE_FIXED = {
    **{case: needy for case, (needy, expected) in NEEDY.items() if expected != [USER]},
    **{f"a server called {name[:9]!r}": skill(files=codex(name)) for name in ODD_NAMES},
    "odd tools": skill(f"Use `mcp__t__null`, `mcp__t__1e3`, `mcp__t__{'x' * 70}` and `mcp__t__*`."),
    "all at once": skill("Run `gh pr view` and `git log`, then call `mcp__tracker__get_issue`."),
}


@pytest.mark.parametrize("case", TO_BE_FIXED)
def test_a_pasted_fix_reads_cleanly_and_supplies_the_need(case):
    needy = TO_BE_FIXED[case]
    needs = lacking(needy)
    text = yaml_that_supplies(needs) + TASKS
    assert needs and not lacking(needy, text) and suite(text).warnings == suite(TASKS).warnings


def test_a_fix_has_the_skills_own_names():
    [task] = suite(yaml_that_supplies(lacking(TO_BE_FIXED["all at once"])) + TASKS).tasks
    assert (list(task.mocks.commands), list(task.mocks.mcp["tracker"].tools)) == (
        ["gh"],
        ["get_issue"],
    )


def second_task(entry):
    return f"{TASKS}- {{id: two, prompt: Go., {entry}}}\n"


@pytest.mark.parametrize(
    ("body", "entry", "is_supplied"),
    [
        ("Run `gh pr view`.", "network: true", True),
        ("Run `gh pr view`.", "environment: {image: tools}", True),
        ("Run `gh pr view`.", "files: [{path: bin/gh, content: echo}]", True),
        ("Run `gh pr view`.", "mocks: {mcp: {github: {tools: {get_pr: {}}}}}", True),
        ("Run `gh pr view`.", "mocks: {commands: {aws: {about: Empty.}}}", False),
        ("Call `mcp__linear__get_issue`.", "mocks: {mcp: {t: {tools: {get_issue: {}}}}}", True),
        ("Call `mcp__linear__get_issue`.", "mocks: {mcp: {t: {tools: {send_mail: {}}}}}", False),
        ("Call `mcp__linear__get_issue`.", "files: [{path: .mcp.json, content: '{}'}]", True),
        ("Call `mcp__linear__get_issue`.", "network: true", False),
        ("Use the Linear MCP.", "mocks: {mcp: {t: {tools: {get_issue: {}}}}}", True),
        ("Read `git log`.", "repository: 'https://example.org/app.git'", True),
        ("Read `git log`.", "setup: sh a.sh, files: [{path: a.sh, content: git commit}]", True),
        ("Read `git log`.", "context: '1a2b3c4 Add a login'", True),
        ("Read `git log`.", "setup: git switch -c fix", False),
    ],
)
def test_one_task_with_a_real_alternative_supplies_a_need(body, entry, is_supplied):
    assert lacking(skill(body)) and bool(lacking(skill(body), second_task(entry))) != is_supplied


def test_only_a_real_client_starts_the_servers_of_a_projects_settings():
    text = second_task("files: [{path: .mcp.json, content: '{}'}]")
    assert lacking(skill("Call `mcp__linear__get_issue`."), text, has_a_client=False)


def test_validate_warns_of_it():
    [warning] = lint_pair(NEEDY["an order"][0], suite(TASKS))
    assert GH in warning.problem and "`mocks`" in warning.fix
