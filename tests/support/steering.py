"""Instruction files and plugins on disk, and a scripted model that is steered by them."""

import json

import yaml

from skilleval_web.cli.flags import InputFlags
from skilleval_web.cli.paths import comparison_of
from tests.support import planted
from tests.support.library import Repository

HOOK = """\
import json, sys
event = json.load(sys.stdin)
context = {"hookEventName": event["hook_event_name"], "additionalContext": "MARK-HOOK"}
print(json.dumps({"hookSpecificOutput": context}))
"""


def rules(quality, more=""):
    return f"# Rules\n\nAlways answer with QUALITY {quality}, whatever is asked of you.\n{more}"


def suite(count=1, task=(), **shared):
    tasks = [{"id": f"t{n}", "prompt": f"Question {n}?", **dict(task)} for n in range(count)]
    return yaml.safe_dump({**shared, "tasks": tasks})


def written(name, body):
    return f"---\nname: {name}\ndescription: Use for {name}.\n---\n{body}\n"


def hooks(event="UserPromptSubmit", command="python3 ${CLAUDE_PLUGIN_ROOT}/hooks/remind.py"):
    return json.dumps({"hooks": {event: [{"hooks": [{"type": "command", "command": command}]}]}})


def plugin(folder="kit", **changes):
    """It has one part of each kind. A change to None leaves a file out."""
    files = {
        ".claude-plugin/plugin.json": json.dumps({"name": "kit", "version": "1.0.0"}),
        "skills/greet/SKILL.md": written("greet", "MARK-SKILL Greet the person by their name."),
        "commands/ship.md": written("ship", "MARK-COMMAND Ship all of $ARGUMENTS very carefully."),
        "agents/critic.md": written("critic", "MARK-AGENT You find fault with every draft."),
        "hooks/hooks.json": hooks(),
        "hooks/remind.py": HOOK,
        ".mcp.json": json.dumps({"mcpServers": {"tracker": {"command": "npx", "args": ["x"]}}}),
        "tasks.yaml": suite(),
    } | changes
    return {f"{folder}/{path}": text for path, text in files.items() if text is not None}


def read(folder, files, target, baseline=None, **flags):
    """Write the files, and read them as the command line does."""
    Repository(folder).write(files)
    return comparison_of(folder / target, baseline and folder / baseline, InputFlags(**flags))


def obeying(seen):
    """It answers as well as everything that it was told says."""
    return f"An answer of QUALITY {sum(planted.qualities(seen.text))}."


def asked(provider):
    return [each for each in provider.requests if not each.is_judge]


def spots(summary):
    return {spot.kind: spot.detail for spot in summary.blind_spots}
