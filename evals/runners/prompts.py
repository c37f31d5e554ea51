"""This module builds each arm's system prompt, and the skill files that go with it."""

import re
from collections.abc import Sequence
from html import escape

from evals.formats.skill import Skill
from evals.sandbox.folders import SKILLS_PATH
from judges.values import Text, Value

NEUTRAL_PROMPT = "You are a helpful assistant."
AGENT_PROMPT = (
    "You are a capable assistant, working on a task in a folder of files: the workspace. Use the"
    " tools to read and change its files, by paths relative to it. Nobody can answer questions"
    " while you work. When the task is done, reply with your final message and call no tool."
)
# Each skill may add this much text from its files, beyond its body.
FILE_BUDGET_CHARACTERS = 100_000


class Arm(Value):
    system: Text
    skill_names: tuple[Text, ...] = ()
    files_given: tuple[Text, ...] = ()
    files_left_out: tuple[Text, ...] = ()

    hashed_at_default = ("skill_names", "files_given", "files_left_out")


def arm_with(skills: Sequence[Skill]) -> Arm:
    """Build a chat arm: the neutral prompt, each skill's body, and the named files that fit."""
    parts = [NEUTRAL_PROMPT]
    given = []
    left_out = []
    for skill in skills:
        parts.append(_body(skill))
        room = FILE_BUDGET_CHARACTERS
        for path, text in skill.named_files().items():
            if len(text) > room:
                left_out.append(path)
                continue
            room -= len(text)
            given.append(path)
            parts.append(f'<skill-file path="{escape(path)}">\n{text.strip()}\n</skill-file>')
    return Arm(
        system="\n\n".join(parts),
        skill_names=tuple(skill.name for skill in skills),
        files_given=tuple(given),
        files_left_out=tuple(left_out),
    )


def agent_arm_with(skills: Sequence[Skill]) -> Arm:
    """Build an agent's arm: its neutral prompt, each skill's body, and where the files are."""
    parts = [AGENT_PROMPT]
    given = []
    for folder, skill in _by_folder(skills).items():
        parts.append(_body(skill))
        if others := sorted(skill.files.keys() - {"SKILL.md"}):
            given += others
            parts.append(
                f"That skill's own files are in {SKILLS_PATH}/{folder}/, which you can read and"
                " list but not change. The paths that it names are relative to that folder."
            )
    names = tuple(skill.name for skill in skills)
    return Arm(system="\n\n".join(parts), skill_names=names, files_given=tuple(given))


def readable_files(skills: Sequence[Skill]) -> dict[str, bytes]:
    """Give the files that an agent finds in the folder of skills, by their paths within it."""
    return {
        f"{folder}/{path}": data
        for folder, skill in _by_folder(skills).items()
        for path, data in skill.files.items()
        if path != "SKILL.md"
    }


def _body(skill: Skill) -> str:
    return f'<skill name="{escape(skill.name)}">\n{skill.body.strip()}\n</skill>'


def _by_folder(skills: Sequence[Skill]) -> dict[str, Skill]:
    """Give each skill a safe folder name. A name may be any text, and two skills may share one."""
    folders: dict[str, Skill] = {}
    for number, skill in enumerate(skills, 1):
        folder = re.sub(r"[^a-z0-9]+", "-", skill.name.lower()).strip("-")[:64] or "skill"
        folders[f"{folder}.{number}" if folder in folders else folder] = skill
    return folders
