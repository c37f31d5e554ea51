"""A step offers a model skills by name and description, as hosts do, and sees which it loads."""

from collections.abc import Sequence
from html import escape, unescape
from typing import Self

from pydantic import ValidationError

from evals.formats.skills import hosts
from evals.formats.skills.skill import Skill
from evals.providers.messages import Reply, Tool
from evals.runners.arm import NEUTRAL_PROMPT, Arm
from judges.questions import CutOffError, UnusableReplyError
from judges.values import Text, Value

INSTRUCTIONS = (
    f"{NEUTRAL_PROMPT}\n\nSkills hold instructions for particular kinds of work. When a request is "
    "of the kind that a skill's description covers, call load_skill before doing anything else. "
    "Otherwise answer without one."
)
LOAD_SKILL = Tool(
    name="load_skill",
    description="Load the full instructions of one of the available skills.",
    parameters={
        "type": "object",
        "properties": {"name": {"type": "string", "description": "The skill's name."}},
        "required": ["name"],
        "additionalProperties": False,
    },
)


class SkillListing(Value):
    name: Text
    # This is all that a host lists for it. A skill that has none is not offered.
    description: Text
    # These queries should trigger the skill. The model is never shown them in the listing.
    queries: tuple[Text, ...] = ()
    # With these patterns, it is offered only in work on a file that matches one.
    paths: tuple[Text, ...] = ()

    @classmethod
    def of(cls, skill: Skill, queries: Sequence[str] = ()) -> Self:
        paths = hosts.path_patterns(skill.frontmatter)
        return cls(name=skill.name, description=skill.listing, queries=queries, paths=paths)


class Choice(Value):
    loaded: tuple[Text, ...]


class _Arguments(Value):
    name: Text


def arm_offering(model: str, skills: Sequence[SkillListing]) -> Arm:
    entries = (
        f"<skill>\n<name>{escape(skill.name, quote=False)}</name>\n"
        f"<description>{escape(skill.description, quote=False)}</description>\n</skill>"
        for skill in sorted(skills, key=lambda skill: skill.name)
        if skill.description
    )
    listed = "\n".join(["<available_skills>", *entries, "</available_skills>"])
    return Arm(model=model, system=f"{INSTRUCTIONS}\n\n{listed}")


def read_choice(reply: Reply) -> Choice:
    calls = [call for call in reply.tool_calls if call.name == LOAD_SKILL.name]
    try:
        names = [unescape(_Arguments.model_validate_json(call.arguments).name) for call in calls]
    except ValidationError as error:
        raise UnusableReplyError("it called load_skill without a name") from error
    if reply.stop == "cut-off" and not (names or reply.text.strip()):
        raise CutOffError("it was cut off before it chose")
    return Choice(loaded=tuple(dict.fromkeys(name.strip() for name in names)))
