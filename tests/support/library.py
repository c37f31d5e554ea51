"""A git repository of skills with planted effects, and a model that also picks and drafts."""

import json
import re
import subprocess

from tests.support import planted
from tests.support.fake_provider import Say

# Of sixty skills. Six pairs settle a quality of 3 or -3, and leave 0 unproven.
SIXTY = {"helpful": 20, "harmful": 10, "neutral": 15, "mapped": 5, "bare": 8, "broken": 2}
QUALITIES = {"harmful": -3, "neutral": 0}


def skill_text(name, quality=3, description=None):
    """No two are alike enough to pass for a rename."""
    words = " ".join(f"{name}-{number}" for number in range(12))
    text = planted.skill_text(name, quality, f"MARK-BODY {words}\n")
    return text.replace("Greets.", description or f"Use for {name}.")


def suite_text(name, tasks=6):
    return planted.suite_text(
        [{"id": f"t{n}", "prompt": f"Question {n} on {name}?"} for n in range(1, tasks + 1)]
    )


def queries_text(should=(), should_not=()):
    return json.dumps([{"query": q, "should_trigger": q in should} for q in (*should, *should_not)])


def skill_files(name, tasks=6, should=(), should_not=(), **skill):
    files = {"SKILL.md": skill_text(name, **skill)}
    if tasks:
        files["tasks.yaml"] = suite_text(name, tasks)
    if should or should_not:
        files["evals/eval_queries.json"] = queries_text(should, should_not)
    return {f"skills/{name}/{path}": text for path, text in files.items()}


def sixty_skills():
    files, suites = {}, {}
    for kind, count in SIXTY.items():
        for name in (f"{kind}-{number}" for number in range(count)):
            tasks = 0 if kind in ("mapped", "bare") else 6
            files |= skill_files(name, tasks, quality=QUALITIES.get(kind, 3))
            if kind == "mapped":
                suites[name] = f"qa/{name}.yaml"
                files[suites[name]] = suite_text(name)
            if kind == "broken":
                files[f"skills/{name}/tasks.yaml"] = "tasks: 3"
    return files | {"skilleval.config.json": json.dumps({"suites": suites})}


class Repository:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(exist_ok=True)

    def git(self, *arguments):
        identity = ("-c", "user.name=T", "-c", "user.email=t@example.com", "-c", "commit.gpgsign=0")
        command = ["git", *identity, *map(str, arguments)]
        result = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    def write(self, files):
        for path, text in files.items():
            (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / path).write_text(text, "utf-8")

    def commit(self, files, message="Change"):
        if not (self.folder / ".git").exists():
            self.git("init", "--initial-branch=main")
        self.write(files)
        self.git("add", "--all")
        self.git("commit", f"--message={message}")
        return self.git("rev-parse", "HEAD")


def choice(seen):
    """It loads the first skill whose description has the query's last word."""
    word = seen.messages[-1][1].split()[-1]
    for name, text in re.findall(r"<name>(.*)</name>\n<description>(.*)</", seen.system):
        if word in re.findall(r"[\w-]+", text):
            return Say("", tool_calls=[("load_skill", {"name": name})])
    return "No skill is needed."


def draft(seen, **changes):
    count = int(re.search(r"exactly (\d+)", seen.system)[1])
    coding = {"files": [{"path": "src/app.py", "content": "x = 1\n"}], "correctness": "It runs."}
    rest = coding if "coding agent" in seen.system else {"context": ""}
    tasks = [{"id": f"d{n}", "prompt": f"Do job {n}.", **rest, **changes} for n in range(count)]
    return json.dumps({"tasks": tasks})


def acting(seen):
    if "load_skill" in seen.tools:
        return choice(seen)
    if "You write requests" in seen.system:
        return json.dumps(
            {"should_load": ["He\nGreets", "Both"], "should_not_load": ["No", "Both"]}
        )
    return draft(seen) if "You write tasks" in seen.system else planted.acting()(seen)


def outcomes(report):
    """Of a batch: each skill's verdict, or why it got no run."""
    compared = {r["skillName"]: r["verdict"] for r in report["runs"] if r["kind"] == "comparison"}
    return compared | {each["skill"]: each["status"] for each in report["notRun"]}
