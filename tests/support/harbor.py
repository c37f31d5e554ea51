"""A small task in Harbor's format, whose Dockerfile copies its skills in as real ones do."""

from tests.support import planted
from tests.support.containers import BASE

DOCKERFILE = f"""FROM {BASE}
WORKDIR /root
COPY input.txt /root/
COPY skills /root/.claude/skills
"""
SETTINGS = "[environment]\nallow_internet = false\n"
SOLUTION = """#!/bin/bash
# HIDDEN MARK
mkdir /srv/out
test -f /root/.claude/skills/the_greeter/notes.md && echo 2 > /srv/out/answer.txt
"""
TESTS = """#!/bin/bash
# HIDDEN MARK
echo "found $(cat /srv/out/answer.txt)"
if grep -q 2 /srv/out/answer.txt; then reward=1; else reward=0; fi
echo $reward > /logs/verifier/reward.txt
exit 3
"""


def harbor_task(changed=(), name="count"):
    files = {
        "instruction.md": "Write the quality to /srv/out/answer.txt.",
        "task.toml": SETTINGS,
        "environment/Dockerfile": DOCKERFILE,
        "environment/input.txt": "given\n",
        "environment/skills/the_greeter/SKILL.md": planted.skill_text("the-greeter"),
        "environment/skills/the_greeter/notes.md": "These notes belong to the skill alone.\n",
        "tests/test.sh": TESTS,
        "solution/solve.sh": SOLUTION,
    }
    files |= dict(changed)
    return {f"{name}/{path}": text for path, text in files.items() if text is not None}
