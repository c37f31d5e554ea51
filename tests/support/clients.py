"""The real clients in pinned versions, and how a scripted model uses their tools."""

import json
from functools import cache

from tests.support.npm import installed
from tests.support.protocols import Say

VERSIONS = {"claude-code": "2.1.358", "codex": "0.177.3"}
MODELS = {"claude-code": "claude-sonnet-4-6", "codex": "gpt-6-luna"}
_PACKAGES = {"claude-code": "@anthropic-ai/claude-code", "codex": "@openai/codex"}


@cache
def installed_clients():
    pinned = [f"{package}@{VERSIONS[name]}" for name, package in _PACKAGES.items()]
    return installed("-".join(VERSIONS.values()), *pinned) / ".bin"


def folder_of(seen, skill):
    home = "/opt/client-home" if "/opt/client-home/" in seen.text else "/home/agent"
    return f"{home}/{'.claude' if seen.provider == 'anthropic' else '.agents'}/skills/{skill}"


def running(seen, *commands):
    if seen.provider == "anthropic":
        return Say("", tool_calls=[("Bash", {"command": each}) for each in commands])
    calls = (f"text(await tools.exec_command({json.dumps({'cmd': each})}));" for each in commands)
    return Say("", tool_calls=[("exec", "\n".join(calls))])


def loading(seen, skill):
    """Give the first turn of a model that loads the skill, if its client lists it."""
    if seen.turn or f"\n- {skill}: " not in seen.text:
        return None
    if seen.provider == "anthropic":
        return Say("", tool_calls=[("Skill", {"skill": skill})])
    return running(seen, f"cat {folder_of(seen, skill)}/SKILL.md")
