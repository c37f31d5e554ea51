"""A client finds skills in its workspace too, so a copy there would reach the baseline."""

import posixpath
from collections.abc import Mapping, Sequence

from evals.formats.skills.frontmatter import declared_name
from evals.formats.skills.skill import Skill
from judges.tasks import Task


def without_copies(
    task: Task, skills: Sequence[Skill], suite_files: Mapping[str, bytes], *, in_a_client: bool
) -> Task:
    """Drop the starting files that are any version of these skills or instruction files."""
    copies = {path for skill in skills for path in skill.replaced_files}
    members = [each for skill in skills for each in skill.members.values()] * in_a_client
    for name, source in task.files.items():
        folder, file = posixpath.split(name)
        if file.lower() != "skill.md":
            continue
        names = {posixpath.basename(folder), declared_name(suite_files[source])}
        for skill in (each for each in members if each.name in names):
            # At the top, a skill's files lie among the task's own.
            inside = (path for path in task.files if path.startswith(f"{folder}/"))
            copies.update(inside if folder else [name, *skill.files])
    files = {name: source for name, source in task.files.items() if name not in copies}
    return task if files == task.files else task.model_copy(update={"files": files})
