"""Earlier runs show what a plan's calls will use, which are stored, and how long it will go on."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

from evals.plans.plan import JUDGE, ExpectedCall, Part, Plan
from evals.providers.messages import Usage
from judges.pairs import Side

# In simulation, automatic rounds find a clear effect in about this many pairs, and show that there
# is none in about this many. An edit seldom has a clear effect, and a whole skill often has.
PAIRS_FOR_A_CLEAR_EFFECT = 35
PAIRS_FOR_NO_EFFECT = 100
# A run that cannot be settled gives up after about this share of its rounds, extra pairs included.
SHARE_OF_THE_ROUNDS = 0.9
# By chance, a run takes about this share more rounds or fewer.
SPREAD_OF_THE_ROUNDS = 0.5

# Given a model and a purpose, this gives the tokens of a usual reply, if they have been measured.
ReplyLengths = Callable[[str, str], int | None]


class Use(NamedTuple):
    """This is what one party's calls for one pair came to."""

    calls: int
    # These are the sums of each field of `Usage`.
    tokens: Mapping[str, int]
    largest_input: int


class EarlierPair(NamedTuple):
    task_index: int
    round: int
    by_party: Mapping[str, Use]
    is_reusable: bool
    # Its answers are stored even if its judge failed.
    was_judged: bool


@dataclass(frozen=True)
class EarlierRun:
    plan: Plan
    pairs: Sequence[EarlierPair]
    # A run whose automatic rounds ended by themselves has its number of pairs.
    pairs_to_end: int | None = None
    # This is its effect, where 1 is a clear one.
    lift: float | None = None


class Forecast(NamedTuple):
    """A part is likely to make each of these calls so many times for one pair."""

    calls: Sequence[ExpectedCall]
    times: float = 1
    # It is 0 unless the calls are taken from a record.
    largest_input: int = 0


@dataclass
class _Tally:
    pairs: int = 0
    calls: int = 0
    tokens: Counter[str] = field(default_factory=Counter)
    largest_input: int = 0
    # This sums the size that was assumed, which shows how much larger another prompt is.
    assumed_sizes: int = 0

    def add(self, use: Use | None, assumed_size: int) -> None:
        self.pairs += 1
        self.assumed_sizes += assumed_size
        if use:
            self.calls += use.calls
            self.tokens.update(use.tokens)
            self.largest_input = max(self.largest_input, use.largest_input)

    def forecast(self, assumed: Sequence[ExpectedCall]) -> Forecast:
        if not self.calls:
            return Forecast(())
        mean = {name: total / self.calls for name, total in self.tokens.items()}
        growth = _size_of(assumed) - self.assumed_sizes / self.pairs
        # What the prompt has gained is cached in the same share as the rest.
        scale = max(1 + growth / mean["input_tokens"], 0.1)
        usage = {name: round(scale * tokens) for name, tokens in mean.items()}
        usage["output_tokens"] = min(round(mean["output_tokens"]), assumed[0].max_tokens)
        call = assumed[0]._replace(usage=Usage(**usage))
        return Forecast([call], self.calls / self.pairs, round(self.largest_input + growth))


class Precedents:
    def __init__(
        self, runs: Sequence[EarlierRun] = (), reply_lengths: ReplyLengths = lambda *_: None
    ) -> None:
        """The newest run comes first."""
        self.reply_lengths = reply_lengths
        self._runs: dict[tuple[str, str], list[EarlierRun]] = defaultdict(list)
        self._tallies: dict[object, _Tally] = {}
        self._stored_rounds: dict[str, set[int]] = defaultdict(set)
        for run in runs:
            self._runs[run.plan.subject, run.plan.kind].append(run)
            for likeness, tally in self._tallied(run).items():
                self._tallies.setdefault(likeness, tally)

    def forecast(self, plan: Plan, assumed: Sequence[ExpectedCall]) -> Forecast | None:
        """Go by the most alike part on record, and suppose that an edit reaches it."""
        likenesses = _likenesses(plan, assumed[0])
        tally = next((self._tallies[each] for each in likenesses if each in self._tallies), None)
        return tally.forecast(assumed) if tally else None

    def forecast_by_reach(self, plan: Plan, assumed: Sequence[ExpectedCall]) -> Forecast | None:
        """An earlier edit to the same files shows how often this one reaches the task."""
        tally = self._tallies.get(_likeness_in_reach(plan, assumed[0]))
        return tally.forecast(assumed) if tally else None

    def stored_rounds(self, plan: Plan, part: Part | None) -> set[int]:
        if part is None or plan.options.fresh:
            return set()
        return self._stored_rounds.get(part.inputs, set())

    def likely_rounds(self, plan: Plan) -> Sequence[float]:
        """Give numbers that are equally likely. Extra pairs count as a share of a round.

        Their mean would not do, as the first rounds may be stored and only the later ones bought.
        """
        if not plan.options.is_auto or not plan.tasks:
            return [plan.options.most_rounds]
        tasks, limit = len(plan.tasks), plan.options.most_rounds
        most = limit + plan.most_extra_pairs / tasks
        runs = [
            run
            for run in self._runs.get((plan.subject, plan.kind), ())
            if run.plan.has_a_rival == plan.has_a_rival
        ]
        ended = [r for r in runs if r.pairs_to_end and r.plan.options.gate == plan.options.gate]
        if ended and not plan.options.fresh:
            # A repeat takes the same replies, and so stops where they did.
            inputs = plan.input_hash()
            if same := next((run for run in ended if run.plan.input_hash() == inputs), None):
                return [min((same.pairs_to_end or 0) / tasks, most)]
        if ended:
            return _around(fmean(run.pairs_to_end or 0 for run in ended) / tasks, most)
        # What one edit did says nothing of the next.
        lifts = (abs(run.lift) for run in runs if run.lift is not None)
        lift = 0 if plan.has_a_rival else next(lifts, 1)
        pairs = min(PAIRS_FOR_A_CLEAR_EFFECT / max(lift, 0.1) ** 2, PAIRS_FOR_NO_EFFECT)
        return _around(min(pairs / tasks, SHARE_OF_THE_ROUNDS * limit), most)

    def _tallied(self, run: EarlierRun) -> dict[object, _Tally]:
        tallies: dict[object, _Tally] = defaultdict(_Tally)
        by_task = defaultdict(list)
        for pair in run.pairs:
            by_task[pair.task_index].append(pair)
        for assumed in parts_of(run.plan):
            if (part := assumed[0].part) is None:
                continue
            likenesses, size = list(_likenesses(run.plan, assumed[0])), _size_of(assumed)
            for pair in by_task[part.task_index]:
                if part.party == JUDGE and not pair.was_judged:
                    continue
                use = pair.by_party.get(part.party)
                if pair.is_reusable:
                    self._stored_rounds[part.inputs].add(pair.round)
                if part.edit:
                    tallies[_likeness_in_reach(run.plan, assumed[0])].add(use, size)
                # A candidate that followed the baseline made only the last of an answer's calls.
                if not part.edit or (use and part.party == JUDGE):
                    for likeness in likenesses:
                        tallies[likeness].add(use, size)
        return tallies


def parts_of(plan: Plan) -> list[list[ExpectedCall]]:
    """Group the calls that are assumed for one round. One that names no part is alone."""
    groups = defaultdict(list)
    for number, call in enumerate(plan.expected_calls()):
        groups[call.part or number].append(call)
    return list(groups.values())


def _around(rounds: float, most: float) -> list[float]:
    mean = max(1, min(rounds, most))
    spread = min(SPREAD_OF_THE_ROUNDS * mean, mean - 1, most - mean)
    return [mean - spread, mean + spread]


def _likenesses(plan: Plan, call: ExpectedCall) -> Iterator[object]:
    """Give what a part on record may have in common with this call's, the most telling first."""
    if (part := call.part) is None:
        return
    sort = call.model, call.purpose, "answer" if part.party in tuple(Side) else part.party
    yield sort, plan.subject, part.has_a_skill, plan.tasks[part.task_index].id
    yield sort, plan.subject, part.has_a_skill
    yield sort, plan.subject
    yield sort, part.has_a_skill


def _likeness_in_reach(plan: Plan, call: ExpectedCall) -> object:
    return call.part and (next(_likenesses(plan, call)), call.part.edit)


def _size_of(assumed: Sequence[ExpectedCall]) -> int:
    return max(call.usage.input_tokens for call in assumed)
