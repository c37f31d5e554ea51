"""A comparison tests each task by itself, to find one that the candidate has broken."""

from evals.plans.scores import Scores, TaskResult
from judges import broken_tasks
from judges.verdicts import Verdict

# With fixed rounds, chance alone makes a task a suspect at most about this often.
FALSE_SUSPICION = 0.01


def broken(scores: Scores) -> list[str]:
    return [scores.tasks[index].task.id for index in broken_tasks.broken(scores.tallies)]


def extra_pairs(scores: Scores) -> list[int]:
    bought = sum(len(task.extra_pairs) for task in scores.tasks)
    return broken_tasks.extra_pairs(scores.tallies, bought) if _is_worth_checking(scores) else []


def undecided(scores: Scores, *, was_followed_up: bool) -> list[TaskResult]:
    """Most tasks look a little suspect after a few rounds. So a run that could buy no extra pairs
    names only those that stand out from the rest."""
    if not _is_worth_checking(scores):
        return []
    suspects = list(broken_tasks.suspects(scores.tallies))
    if not was_followed_up:
        standing_out = broken_tasks.lost_beyond_chance(scores.tallies, FALSE_SUSPICION)
        suspects = [index for index in suspects if index in standing_out]
    return [scores.tasks[index] for index in suspects]


def _is_worth_checking(scores: Scores) -> bool:
    if scores.verdict is Verdict.HURTS:
        return not broken_tasks.is_widespread(
            [task.pair_scores for task in scores.tasks], scores.scale
        )
    return scores.verdict is not Verdict.INCOMPLETE
