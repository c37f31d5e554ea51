"""What an answer did and left in its workspace is added to it, whichever runner gave it."""

from collections.abc import Collection, Mapping, Sequence

from evals.evidence import limits
from evals.evidence.actions import Action
from evals.evidence.activity import activity_of, module_names
from evals.evidence.answer import Answer
from evals.evidence.denials import missing_skills
from evals.evidence.diff import diff
from evals.evidence.masking import masked
from evals.evidence.rendering.renderer import renderings_of
from evals.evidence.skill_paths import SkillPaths
from evals.workspace.interface import Workspace
from judges.pairs import Activity
from judges.values import storable


def with_actions(
    answer: Answer, actions: Sequence[Action], skill_files: Mapping[str, bytes]
) -> Answer:
    stored = tuple(each.abridged() for each in actions)
    for_a_judge = tuple(masked(actions, skill_files))
    return answer.model_copy(update={"actions": stored, "masked_actions": for_a_judge})


def with_evidence(
    answer: Answer,
    workspace: Workspace,
    skill_files: Mapping[str, bytes],
    instructions: str,
    own_skills: Collection[str],
) -> Answer:
    """`answer` has its actions as they happened. Nothing is run, and no file is changed."""
    paths = SkillPaths(workspace, skill_files)
    actions = [each.rewritten(paths.without_aliases) for each in answer.actions or ()]
    changes = workspace.changes(limits.KEPT_BYTES)
    work = changes.work
    made = {path: entry.data for path, entry in work.items() if entry and entry.is_plain}
    renderings = renderings_of(made, workspace.spec.sandbox.kind)
    shown = diff(changes, workspace.home, rendered=[each.path for each in renderings])
    unreadable = [*shown.unreadable, *(each.path for each in renderings if each.problem)]
    activities = [
        answer.activity or Activity(),
        activity_of(
            actions, skill_files, instructions, module_names(workspace.starting_paths, work)
        ),
        Activity(
            unreadable_outputs=frozenset(unreadable),
            refused_hosts=workspace.refused_hosts,
            missing_skills=missing_skills(actions, instructions, own_skills),
        ),
    ]
    return with_actions(answer, actions, skill_files).model_copy(
        update={
            "changes": changes.as_stored(),
            "changes_are_whole": changes.are_whole,
            "renderings": renderings,
            "diff": storable(shown.text),
            "has_only_prepared": shown.is_only_preparation,
            "activity": Activity.combined(activities),
        }
    )
