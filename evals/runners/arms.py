"""What an arm's model is given."""

from collections.abc import Sequence
from html import escape

from evals.formats.skill import Skill
from judges.values import Text, Value

NEUTRAL_PROMPT = "You are a helpful assistant."
# For each skill, beyond its body.
FILE_BUDGET_CHARACTERS = 100_000


class Arm(Value):
    system: Text
    skill_names: tuple[Text, ...] = ()
    files_given: tuple[Text, ...] = ()
    files_left_out: tuple[Text, ...] = ()


def arm_with(skills: Sequence[Skill]) -> Arm:
    """The neutral prompt, then each skill's body and as many of the files it names as fit."""
    parts, given, left_out = [NEUTRAL_PROMPT], [], []
    for skill in skills:
        parts.append(f'<skill name="{escape(skill.name)}">\n{skill.body.strip()}\n</skill>')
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
