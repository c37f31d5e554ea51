"""A small project with a past and a future, and suites that start from it."""

import yaml

from tests.support import planted
from tests.support.fake_provider import Say
from tests.support.library import Repository

SKILL = planted.skill_text(body="Always read the log before you change a single line of it.\n")
HIDDEN_TEST = "import app\nassert app.x == 2, 'the HIDDEN test wants x to be two'\n"
FIX = "echo 'x = 2' > app.py"


def project_with_a_bug(folder):
    """The tag `buggy` is on its second commit. The third mends it."""
    app = Repository(folder)
    app.commit({"app.py": "x = 0\n", "run.sh": "true\n"}, message="Begin")
    (folder / "run.sh").chmod(0o755)
    (folder / "link").symlink_to("app.py")
    app.commit({"app.py": "x = 1\n"}, message="Break x")
    app.git("tag", "buggy")
    app.commit({"app.py": "x = 2  # FUTURE\n"}, message="Mend the FUTURE")
    return app


def write_skill(folder, tasks=({},), **shared):
    """Each task is given by what it adds to a usual one."""
    usual = {"prompt": "Fix it.", "verify": {"command": "python3 check.py", "files": ["check.py"]}}
    listed = [{"id": f"t{n}", **usual, **each} for n, each in enumerate(tasks, 1)]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "SKILL.md").write_text(SKILL)
    (folder / "check.py").write_text(HIDDEN_TEST)
    (folder / "tasks.yaml").write_text(yaml.safe_dump({**shared, "tasks": listed}))
    return folder


def running(*commands):
    """Our agent's model runs these, and with the skill it also mends the project."""

    def respond(seen):
        own = [*commands, *[FIX] * ("QUALITY" in seen.system)]
        calls = [] if seen.turn else [("run_command", {"command": each}) for each in own]
        return Say("Done.", tool_calls=calls)

    return respond


def told(provider):
    """Give what the baseline's commands printed, without their exit codes."""
    seen = next(each for each in provider.requests if each.turn and "QUALITY" not in each.system)
    return [result.partition("\n")[2].strip() for result in seen.tool_results]
