"""A host fills in a skill's placeholders as it loads the skill, and so does a runner."""

import re
import shlex
from collections.abc import Sequence
from typing import Self

from evals.formats.skills.skill import Skill
from judges.tasks import Task
from judges.values import Text, Value

FOLDER_PLACEHOLDER = re.compile(r"\$\{CLAUDE_SKILL_DIR\}|\{baseDir\}")
_ARGUMENT = re.compile(r"\$ARGUMENTS\[(\d{1,3})\]|\$(\d{1,3})(?!\w)|\$(ARGUMENTS|[^\W\d]\w*)")


class Template(Value):
    """This is a skill's body that takes arguments, which a prompt gives as `/name arguments`."""

    command: Text
    body: Text
    # The frontmatter may name the arguments, in their order.
    names: tuple[Text, ...] = ()

    @classmethod
    def of(cls, skill: Skill, body: str) -> Self:
        declared = skill.frontmatter.get("arguments")
        names = declared.split() if isinstance(declared, str) else declared
        in_order = tuple(map(str, names)) if isinstance(names, list) else ()
        return cls(command=skill.name, body=body, names=in_order)

    def matters_to(self, tasks: Sequence[Task]) -> bool:
        return any(self._with(each) != self.body for each in set(map(self._arguments, tasks)))

    def filled(self, task: Task) -> str:
        return self._with(self._arguments(task))

    def _arguments(self, task: Task) -> str:
        """A skill that no prompt invokes is one that the model loaded, without arguments."""
        for turn in reversed(task.turns):
            arguments = arguments_for(self.command, turn.content)
            if turn.role == "user" and arguments is not None:
                return arguments
        return ""

    def _with(self, arguments: str) -> str:
        """A `$1` that has no argument stays as it is, since it may be a shell's."""
        words = _words(arguments)

        def value(match: re.Match[str]) -> str:
            index, name = match[1] or match[2], match[3]
            if name == "ARGUMENTS":
                return arguments
            if name in self.names:
                return dict(zip(self.names, words, strict=False)).get(name, "")
            return words[int(index)] if index and int(index) < len(words) else match[0]

        return _ARGUMENT.sub(value, self.body)


def arguments_for(skill: str, prompt: str) -> str | None:
    """Give None unless the prompt invokes the skill, as `/skill` or as `/plugin:skill`."""
    first, *rest = prompt.split(maxsplit=1) or [""]
    is_invoked = re.fullmatch(rf"/(?:[\w.-]+:)?{re.escape(skill)}", first)
    return "".join(rest).strip() if is_invoked else None


def _words(arguments: str) -> list[str]:
    try:
        return shlex.split(arguments)
    except ValueError:
        # An apostrophe in prose opens no quotation.
        return arguments.split()
