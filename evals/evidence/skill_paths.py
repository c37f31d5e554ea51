"""A skill names its files relative to its own folder, and an agent works in another.

Links in the workspace would show in its listings and give the arm away, so paths are rewritten.
"""

import posixpath
import re
from collections.abc import Collection
from dataclasses import dataclass

from evals.evidence.shell import statements_in
from evals.workspace.folders import SKILLS_PATH, WORKSPACE_PATH
from evals.workspace.interface import Workspace


@dataclass(frozen=True)
class SkillPaths:
    workspace: Workspace
    skill_files: Collection[str]

    def of_file(self, path: str, folder: str = WORKSPACE_PATH) -> str:
        """Give the full path of the skill's file that is meant. The workspace's own comes first."""
        wanted = posixpath.normpath(path)
        found = next((each for each in self.skill_files if each.partition("/")[2] == wanted), None)
        here = posixpath.normpath(posixpath.join(folder, wanted))
        if not found or self.workspace.has(here.removeprefix(f"{WORKSPACE_PATH}/")):
            return path
        return f"{SKILLS_PATH}/{found}"

    def in_command(self, command: str) -> str:
        """Only what is run or plainly read is looked for, so nothing is written to the skill."""
        done, end = "", 0
        for statement in statements_in(command):
            text = statement.text
            for each in statement.invocations:
                is_a_reading = statement.only_reads and each.program != "echo"
                for word in each.words[1:] if is_a_reading else each.executed:
                    text = _with_word_replaced(text, word, self.of_file(word, each.folder))
            done += command[end : statement.start] + text
            end = statement.start + len(statement.text)
        return done + command[end:]

    def without_aliases(self, text: str) -> str:
        """Write any other path at which skills are found as the one that is masked."""
        for alias, usual in self.workspace.skill_aliases.items():
            text = re.sub(rf"{re.escape(alias)}(?![\w-])", usual, text)
        return text


def _with_word_replaced(text: str, word: str, new: str) -> str:
    if new == word:
        return text
    return re.sub(rf"(?<![\w./-]){re.escape(word)}(?![\w./-])", lambda _: new, text, count=1)
