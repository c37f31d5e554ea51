"""A comparison tests each task by itself, to find one that the candidate has broken."""

from evals.plans.scores import Scores, TaskResult
from judges import broken_tasks
from judges.broken_tasks import Tally
from judges.pairs import Side
from judges.verdicts import Verdict

# With fixed rounds, chance alone makes a task a suspect at most about this often.
FALSE_SUSPICION = 0.01
# One unscored pair may be anybody's bad luck.
FEWEST_SPOILT_PAIRS = 2


def broken(scores: Scores) -> list[str]:
    tallies = {each.task.id: each.tally_doubting(Side.BASELINE) for each in scores.tasks}
    return broken_tasks.broken(tallies)


def extra_pairs(scores: Scores) -> list[int]:
    bought = sum(len(task.extra_pairs) for task in scores.tasks)
    return broken_tasks.extra_pairs(_at_worst(scores), bought) if _is_worth_checking(scores) else []


def undecided(scores: Scores, *, was_followed_up: bool) -> list[TaskResult]:
    """Most tasks look a little suspect after a few rounds. So a run that could buy no extra pairs
    names only those that stand out from the rest."""
    if not _is_worth_checking(scores):
        return []
    tallies, confirmed = _at_worst(scores), broken(scores)
    suspects = {index for index, tally in tallies.items() if tally.wins_to_clear}
    if not was_followed_up:
        suspects &= set(broken_tasks.lost_beyond_chance(tallies, FALSE_SUSPICION))
    return [
        task
        for task in scores.tasks_worst_first
        if (task.index in suspects or _is_often_spoilt(task)) and task.task.id not in confirmed
    ]


def _at_worst(scores: Scores) -> dict[int, Tally]:
    return {t.index: t.tally_doubting(Side.CANDIDATE, for_a_claim=False) for t in scores.tasks}


def _is_often_spoilt(task: TaskResult) -> bool:
    pairs = len(task.pairs) + len(task.extra_pairs)
    return task.spoilt_pairs >= max(FEWEST_SPOILT_PAIRS, pairs / 2)


def _is_worth_checking(scores: Scores) -> bool:
    if scores.verdict is Verdict.INCOMPLETE:
        return False
    by_task = [task.pair_scores for task in scores.tasks]
    return not (scores.assessment.shows_harm and broken_tasks.is_widespread(by_task, scores.scale))
