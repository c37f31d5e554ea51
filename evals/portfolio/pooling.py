"""All that one version's runs on one model have shown, put together as one finding."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from statistics import fmean

from evals.engine.storage.records import StoredRun
from evals.engine.storage.versions import LARGEST_PART
from evals.kinds.comparison import task_checks
from evals.kinds.comparison.stats import Stats
from evals.models import Run, Step
from evals.models.derived import Finding
from evals.plans.plan import SIMULATING
from evals.plans.results import PairResult, StepKind
from evals.plans.scores import Scores
from judges.broken_tasks import Tally
from judges.drift import has_dropped
from judges.pairs import Side
from judges.statistics import Sample
from judges.verdicts import Verdict

Measured = tuple[Run, Stats]


def finding_of(version: int, measured: Sequence[Measured]) -> Finding | None:
    """`measured` has the newest run first. A run of a part of the suite gives no finding alone."""
    groups: list[list[Measured]] = []
    for run, stats in measured:
        if not run.is_of_a_part:
            alike = (each for each in groups if not each[0][1].setup.differences(stats.setup))
            if group := next(alike, None):
                group.append((run, stats))
            else:
                groups.append([(run, stats)])
    if not groups:
        return None
    pooled = [(_pooled(version, group, measured), group[0][1]) for group in reversed(groups)]
    finding, stats = reduce(_the_stronger, pooled)
    # A task that has since been removed or rewritten is held against the skill no longer.
    names = {task.definition: name for name, task in groups[0][0][1].tasks.items()}

    def still_there(task_ids: Sequence[str]) -> list[str]:
        return [names[key] for each in task_ids if (key := stats.tasks[each].definition) in names]

    uncleared = [names[key] for key in _broken_and_not_cleared(measured) if key in names]
    tasks = {
        "broken_tasks": tuple(dict.fromkeys([*uncleared, *still_there(finding.broken_tasks)])),
        "worse_tasks": tuple(still_there(finding.worse_tasks)),
    }
    return finding.model_copy(update=tasks)


def displaces(verdict: str, earlier_verdict: str, *, is_as_large: bool) -> bool:
    """A smaller sample displaces an earlier one only by proving something else."""
    return is_as_large or verdict not in (Verdict.UNPROVEN, earlier_verdict)


def _the_stronger(
    earlier: tuple[Finding, Stats], later: tuple[Finding, Stats]
) -> tuple[Finding, Stats]:
    (old, old_stats), (new, new_stats) = earlier, later
    is_as_wide = len(new_stats.tasks) > LARGEST_PART * len(old_stats.tasks)
    is_as_large = is_as_wide and new.pairs >= old.pairs
    return later if displaces(new.verdict, old.verdict, is_as_large=is_as_large) else earlier


def _broken_and_not_cleared(measured: Sequence[Measured]) -> list[str]:
    """Give their definitions. Only later pairs clear a task, whatever their judge or limits."""
    since_it_broke: dict[str, Tally] = {}
    for _, stats in reversed(measured):
        for task in stats.tasks.values():
            if task.record.is_broken:
                since_it_broke[task.definition] = task.tally
            elif task.definition in since_it_broke:
                since_it_broke[task.definition] += task.tally
                if not since_it_broke[task.definition].wins_to_clear:
                    del since_it_broke[task.definition]
    return list(since_it_broke)


def _pooled(version: int, group: Sequence[Measured], measured: Sequence[Measured]) -> Finding:
    agreeing = list(_since_the_last_change(group))
    largest, stats = max(agreeing, key=lambda each: (each[1].sample.size, each[0].created_at))
    others = [
        each
        for each in measured
        if each not in group and each[1].setup.is_alike_but_for_its_suite(stats.setup)
    ]
    scores = _scores(largest, stats, agreeing, others)
    found = scores.assessment
    verdict, effect = found.verdict, found.effect
    # What one run has proven stands until the others prove something else.
    is_weaker = verdict is Verdict.UNPROVEN and largest.verdict != verdict
    is_pooled = scores.rounds > largest.rounds and not (is_weaker or verdict is Verdict.INCOMPLETE)
    if not is_pooled:
        verdict, effect = Verdict(largest.verdict), largest.effect
    assert effect
    return Finding(
        run_id=largest.id,
        version=version,
        verdict=verdict,
        effect=effect,
        scale=stats.scale,
        pairs=found.scored if is_pooled else stats.sample.size,
        runs=len(agreeing) if is_pooled else 1,
        blind_spots=len(largest.stored_blind_spots),
        broken_tasks=tuple(task_checks.broken(scores)),
        worse_tasks=tuple(each.task.id for each in scores.tasks if each.direction == "worse"),
        wins_some_task=any(each.record.mostly_won for each in scores.tasks),
    )


def _since_the_last_change(group: Sequence[Measured]) -> Iterator[Measured]:
    """A model may change under its name, so a run that later ones contradict ends the pool."""
    later: list[Sample] = []
    for run, stats in group:
        if later:
            pool, scale = _merged(later), run.scored_plan.scale
            if has_dropped(stats.sample, pool, scale) or has_dropped(pool, stats.sample, scale):
                return
        later.append(stats.sample)
        yield run, stats


def _merged(samples: Sequence[Sample]) -> Sample:
    sizes = [each.size for each in samples]
    mean = fmean([each.mean for each in samples], sizes)
    squares = sum(each.sum_of_squares + each.size * (each.mean - mean) ** 2 for each in samples)
    return Sample(sum(sizes), mean, squares)


def _scores(
    largest: Run, stats: Stats, alike: Sequence[Measured], others: Sequence[Measured]
) -> Scores:
    """Whole rounds of new pairs count towards the effect. Other new pairs bear on their tasks."""
    places = {task.definition: task.index for task in stats.tasks.values()}
    in_rounds: list[PairResult] = []
    extra: list[PairResult] = []
    seen: set[object] = set()
    rest = [each for each in alike if each[0] != largest]
    for run, own in [(largest, stats), *rest, *others]:
        indices = {task.index: places.get(task.definition) for task in own.tasks.values()}
        answers = _answers_of(run) if rest or others else {}
        by_round = defaultdict(list)
        records = StoredRun(run)
        for pair in (*records.pairs, *records.extra_pairs):
            index, answer = indices[pair.task_index], answers.get(pair.id) or (run.id, str(pair))
            if index is not None and answer not in seen:
                seen.add(answer)
                by_round[pair.round].append(replace(pair, task_index=index))
        for number, pairs in by_round.items():
            is_whole = number <= run.rounds and len(pairs) == len(places)
            (in_rounds if is_whole and (run, own) not in others else extra).extend(pairs)
    scores = largest.scored_plan.scores(in_rounds, len(in_rounds) // len(places), extra)
    return scores.with_findings(largest.blind_spots, ())


def _answers_of(run: Run) -> dict[int | None, frozenset[object]]:
    """A pair is known by the calls of its candidate's answer, which runs may have shared."""
    links = Step.calls.through.objects.filter(
        step__run=run, step__kind=StepKind.ANSWER, step__side=Side.CANDIDATE, call__usable=True
    ).exclude(call__purpose=SIMULATING)
    calls = defaultdict(set)
    for pair_id, call_id in links.values_list("step__pair", "call"):
        calls[pair_id].add(call_id)
    return {pair_id: frozenset(ids) for pair_id, ids in calls.items()}
