"""This script prints all that a tree offers to users and their scripts, one item to a line.

python -m tests.upgrade.interface [TREE]
"""

import json
import re
import subprocess
import sys
from pathlib import Path

import yaml

from tests.upgrade.deployment import CHECKOUT, deployed, environment_for
from tests.upgrade.key_paths import paths_in_schema, paths_in_value
from tests.upgrade.user_files import skill, suite
from tests.upgrade.views import spreadsheets

INTROSPECTION = Path(__file__).with_name("introspection.py")
FILES = {"greeter/SKILL.md": skill("greeter", 2), "greeter/tasks.yaml": suite("greetings")}
MEASURE = "greeter --judge-provider claude"


def interface_of(tree):
    lines = {
        *_python(tree, INTROSPECTION).splitlines(),
        *_report_keys(tree),
        *_action(tree),
        *_settings_in_the_code(tree),
        *_entry_points(tree),
    }
    with deployed(tree, "sqlite", FILES) as deployment:
        deployment.set_clock("2026-06-15T09:00Z")
        deployment.run(MEASURE)
        deployment.serve(deployment.run("token create interface").stdout.strip())
        lines |= {
            *_flags_read_by_hand(deployment),
            *_printed_keys(deployment),
            *_api(deployment.get("/openapi.json")),
            *(
                f"csv column: {name}"
                for rows in spreadsheets(deployment).values()
                for name in rows[0]
            ),
        }
    return sorted(lines)


def _python(tree, *arguments):
    command = [sys.executable, *arguments]
    return subprocess.check_output(command, env=environment_for(tree), encoding="utf-8")


def _report_keys(tree):
    schema = json.loads(_python(tree, "-m", "evals.reports.schema"))
    return (f"report: {path}" for path in paths_in_schema(schema, schema))


def _action(tree):
    action = yaml.safe_load((tree / "action.yml").read_text("utf-8"))
    return (f"action {part}: {name}" for part in ("input", "output") for name in action[f"{part}s"])


def _settings_in_the_code(tree):
    """A few variables are read where they are used, so `Deployment` does not list them."""
    for package in tree.glob("*/__init__.py"):
        for path in package.parent.rglob("*.py"):
            for name in re.findall(r'"(SKILLEVAL_[A-Z_]+)"', path.read_text("utf-8")):
                yield f"setting: {name}"


def _entry_points(tree):
    for path in (tree / "README.md", tree / "action.yml", *tree.glob("docs/**/*.md")):
        pattern = r'python"? (?:-I )?-m ([a-z_]+(?:\.[a-z_]+)+)'
        yield from (f"python -m: {name}" for name in re.findall(pattern, path.read_text("utf-8")))


def _flags_read_by_hand(deployment):
    """The parser does not list these flags, so the command itself is asked."""
    for flag in ("--version", "--help", "-h"):
        deployment.run(flag)
        yield f"command: skilleval {flag}"
    for flag in re.findall(r"--[\w-]+", deployment.run("init", exit_code=2).stderr):
        yield f"command: skilleval init {flag}"


def _printed_keys(deployment):
    for name, command in {
        "validate": "validate greeter",
        "history": "history greeter",
        "portfolio": "portfolio",
        "--cost": f"{MEASURE} --cost",
    }.items():
        yield from (f"{name} --json: {path}" for path in paths_in_value(deployment.json(command)))


def _api(document):
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            name = f"api: {method.upper()} {re.sub(r'{[^}]*}', '{}', path)}"
            yield name
            yield from (f"{name} {part}" for part in _request_parts(operation, document))
            for part in _response_parts(operation, document):
                # The routes that steer a run repeat its whole report, which one listing covers.
                if method == "get" or ".report(" not in part:
                    yield f"{name} {part}"


def _request_parts(operation, document):
    for parameter in operation.get("parameters", ()):
        if parameter["in"] != "path":
            name = f"{parameter['in']} {parameter['name']}"
            yield name
            yield from paths_in_schema(parameter["schema"], document, name)
    for media_type, content in operation.get("requestBody", {}).get("content", {}).items():
        yield from paths_in_schema(content["schema"], document, f"{media_type} ")


def _response_parts(operation, document):
    """All refusals have one shape, so they are listed together."""
    for status, response in operation["responses"].items():
        name = "answers 4xx" if status.startswith("4") else f"answers {status}"
        yield name
        for content in response.get("content", {}).values():
            yield from paths_in_schema(content["schema"], document, f"{name} ")


if __name__ == "__main__":
    print("\n".join(interface_of(Path(sys.argv[1]).resolve() if sys.argv[1:] else CHECKOUT)))
