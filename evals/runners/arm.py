"""An arm is all that differs between two sides: a model, its prompt and its files."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from html import escape

from evals.formats.files.text import as_text
from evals.formats.skills.instructions import with_imports
from evals.formats.skills.kinds import Kind
from evals.formats.skills.plugin_parts import PartKind
from evals.formats.skills.skill import Skill
from evals.runners.placeholders import FOLDER_PLACEHOLDER, Template
from evals.workspace.folders import SKILLS_PATH
from judges.tasks import Task
from judges.values import Text, TextSet, Value

NEUTRAL_PROMPT = "You are a helpful assistant."
_AGENT_PROMPT = (
    "You are a capable assistant, working on a task in a folder of files: the workspace. Use the"
    " tools to read and change its files, by paths relative to it. {questions} When the task is"
    " done, reply with your final message and call no tool."
)
# Each skill may add this much text from its files, beyond its body.
FILE_BUDGET_CHARACTERS = 100_000


class Arm(Value):
    model: str
    system: Text = ""
    skill_names: tuple[Text, ...] = ()
    # The model can open these. They are digests, by their paths in the folder of skills.
    files: dict[str, str] = {}
    # A report names these, by their paths in their skills.
    files_given: tuple[Text, ...] = ()
    files_left_out: tuple[Text, ...] = ()
    # These are the parts of the system prompt that differ from task to task.
    templates: tuple[Template, ...] = ()
    # Its plugins bring these MCP servers, so the mocks that stand in for them are its own.
    servers: TextSet = frozenset()
    # Its plugins bring these skills and commands.
    member_names: TextSet = frozenset()

    @property
    def own_skills(self) -> set[str]:
        """A model may ask for one of its skills by any of these names."""
        names = [*self.skill_names, *sorted(self.member_names)]
        return {*names, *folder_names(names)}

    def system_for(self, task: Task) -> str:
        system = self.system
        for template in self.templates:
            system = system.replace(template.body, template.filled(task), 1)
        return system


def agent_prompt(*, has_a_user: bool) -> str:
    if has_a_user:
        return _AGENT_PROMPT.format(questions="The user can answer questions.")
    return _AGENT_PROMPT.format(questions="Nobody can answer questions while you work.")


def pasted_arm(model: str, skills: Sequence[Skill], tasks: Sequence[Task]) -> Arm:
    """Build an arm with the neutral prompt, each skill's body, and the named files that fit."""
    parts = [NEUTRAL_PROMPT]
    given = []
    left_out = []
    for folder, skill in by_folder(skills).items():
        parts += _texts(skill, folder)
        room = FILE_BUDGET_CHARACTERS
        for path, text in skill.named_files().items() if _on_demand(skill) else ():
            if len(text) > room:
                left_out.append(path)
                continue
            room -= len(text)
            given.append(path)
            parts.append(f'<skill-file path="{escape(path)}">\n{text.strip()}\n</skill-file>')
    return _arm(parts, skills, tasks, model=model, files_given=given, files_left_out=left_out)


def on_demand_arm(
    model: str, prompt: str, skills: Sequence[Skill], tasks: Sequence[Task], files: dict[str, str]
) -> Arm:
    """Build an arm with this prompt, each skill's body, and where its files can be read."""
    parts = [prompt]
    given = []
    for folder, skill in by_folder(skills).items():
        parts += _texts(skill, folder)
        given += sorted(_on_demand(skill))
        if skill.parts:
            parts.append(
                f"Those skills' own files are in {SKILLS_PATH}/{folder}/, which you can read and"
                " list but not change. The paths that each one names are relative to its folder."
            )
        elif _on_demand(skill):
            parts.append(
                f"That skill's own files are in {SKILLS_PATH}/{folder}/, which you can read and"
                " list but not change. The paths that it names are relative to that folder."
            )
    return _arm(parts, skills, tasks, model=model, files=files, files_given=given)


def readable_files(skills: Sequence[Skill]) -> dict[str, bytes]:
    """Give the files that a model finds in the folder of skills, by their paths within it."""
    return {
        f"{folder}/{path}": installed(skill, folder, path)
        for folder, skill in by_folder(skills).items()
        for path in _on_demand(skill)
    }


def installed(skill: Skill, folder: str, path: str) -> bytes:
    """Give one of its files, with the paths at which it finds its plugin's."""
    data = skill.files[path]
    if not path.endswith(".md") or (text := as_text(data)) is None:
        return data
    located = skill.installed_at(f"{SKILLS_PATH}/{folder}", text, path)
    return data if located == text else located.encode()


def servers_of(skills: Sequence[Skill]) -> frozenset[str]:
    parts = (part for skill in skills for part in skill.parts)
    return frozenset(each.name for each in parts if each.kind is PartKind.SERVER)


def member_names_of(skills: Sequence[Skill]) -> frozenset[str]:
    plugins = (skill for skill in skills if skill.parts)
    return frozenset(each.name for plugin in plugins for each in plugin.members.values())


def by_folder(skills: Sequence[Skill]) -> dict[str, Skill]:
    return dict(zip(folder_names(skill.name for skill in skills), skills, strict=True))


def folder_names(names: Iterable[str]) -> list[str]:
    """Give each skill a safe folder name. A name may be any text, and two skills may share one."""
    folders: list[str] = []
    for number, name in enumerate(names, 1):
        folder = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:64] or "skill"
        folders.append(f"{folder}.{number}" if folder in folders else folder)
    return folders


def _arm(
    parts: Sequence[str], skills: Sequence[Skill], tasks: Sequence[Task], **fields: object
) -> Arm:
    templates = (
        Template.of(member, _body(skill, folder, path))
        for folder, skill in by_folder(skills).items()
        for path, member in skill.members.items()
    )
    return Arm.model_validate(
        {
            "system": "\n\n".join(parts),
            "skill_names": [skill.name for skill in skills],
            "templates": [each for each in templates if each.matters_to(tasks)],
            "servers": servers_of(skills),
            "member_names": member_names_of(skills),
            **fields,
        }
    )


def _on_demand(skill: Skill) -> list[str]:
    """An instruction file's imports are in the prompt, and only a client runs hooks and agents."""
    if skill.kind is Kind.INSTRUCTIONS:
        return []
    of_parts = {path for each in skill.parts for path in (each.path, *each.code)}
    return [path for path in skill.supporting_files if path not in of_parts]


def _texts(skill: Skill, folder: str) -> list[str]:
    if skill.kind is not Kind.INSTRUCTIONS:
        return [_body(skill, folder, path) for path in skill.members]
    texts = (
        (p, as_text(data or b"")) for p, data in with_imports(skill.main, skill.files.get).items()
    )
    return [
        f'<project-instructions file="{escape(path)}">\n{text.strip()}\n</project-instructions>'
        for path, text in texts
        if text
    ]


def _body(skill: Skill, folder: str, path: str) -> str:
    member, home = skill.members[path], f"{SKILLS_PATH}/{folder}"
    own = posixpath.dirname(f"{home}/{path}")
    body = FOLDER_PLACEHOLDER.sub(own, skill.installed_at(home, member.body.strip(), path))
    place = f' folder="{escape(own)}"' if skill.parts else ""
    return f'<skill name="{escape(member.name)}"{place}>\n{body}\n</skill>'
