"""What an answer did in its workspace is added to it here, whichever runner gave it."""

from collections.abc import Sequence

from evals.runners.agent.actions import actions_of
from evals.runners.agent.activity import ToolUse, activity_of
from evals.runners.agent.changes import is_work
from evals.runners.agent.workspace import Workspace
from evals.runners.answers import Answer
from evals.runners.rendering.renderer import renderings_of
from evals.runners.rules import Rules
from judges.values import storable


def with_work(
    found: Answer, workspace: Workspace, uses: Sequence[ToolUse], rules: Rules, instructions: str
) -> Answer:
    workspace.finish()
    uses = [use.rewritten(workspace.with_usual_paths) for use in uses]
    work = {
        "actions": tuple(actions_of(uses, workspace.skill_files)),
        "changes": workspace.net_changes(is_work),
        "git_changes": workspace.net_changes(lambda path: path.startswith(".git/")),
    }
    found = found.model_copy(update=work)
    found = found.model_copy(update={"renderings": renderings_of(found.files, rules)})
    return workspace.tested(with_diff(found, workspace, uses, instructions))


def with_diff(
    found: Answer, workspace: Workspace, uses: Sequence[ToolUse], instructions: str
) -> Answer:
    changes = workspace.diff(rendered=[each.path for each in found.renderings])
    unreadable = [*changes.unreadable, *(each.path for each in found.renderings if each.problem)]
    activity = activity_of(uses, workspace.skill_files, unreadable, instructions)
    return found.model_copy(update={"diff": storable(changes.text), "activity": activity})
