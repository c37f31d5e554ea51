"""Goes back through a history until enough of its commits are proven."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from textwrap import indent

from evals.kinds.generation.from_git.commits import Commit, PassedOver
from evals.kinds.generation.from_git.plan import ProvenCommit, wording_of
from evals.kinds.generation.from_git.proving import Prover
from evals.numbers import counted

# A wrong command, or a set-up that older commits do not fit, would fail on all the rest too.
MOST_FAILURES_IN_A_ROW = 8
LINES_OF_A_FAILURE = 8
_FAILURES = (PassedOver.FAILS_AFTER, PassedOver.NOT_TRIED)


@dataclass
class Walk:
    prover: Prover
    wanted: int
    globs: Sequence[str]
    # These tasks are in the suite, or were once.
    added_ids: Collection[str]
    proven: list[ProvenCommit] = field(default_factory=list)
    passed_over: Counter[PassedOver] = field(default_factory=Counter)
    _failures_in_a_row: int = 0

    @property
    def has_given_up(self) -> bool:
        return self._failures_in_a_row >= MOST_FAILURES_IN_A_ROW

    def go_through(self, commits: Iterable[Commit]) -> None:
        for commit in commits:
            reason = commit.why_unfit(self.globs)
            if reason is None:
                is_added = commit.task_id in self.added_ids
                reason = PassedOver.IN_THE_SUITE if is_added else self._try(commit)
            if reason:
                self.passed_over[reason] += 1
            if len(self.proven) >= self.wanted or self.has_given_up:
                return

    def notes(self) -> list[str]:
        others = self.passed_over.total()
        reasons = ", ".join(f"{count:,} {why}" for why, count in self.passed_over.most_common())
        tally = f"Proved {len(self.proven):,} of {counted(len(self.proven) + others, 'commit')}."
        stopped = (
            f"The walk stopped where the tests of {MOST_FAILURES_IN_A_ROW} commits in a row did "
            "not pass. Check the test command, the set-up and the allowed hosts against them."
        )
        return [tally + f" Passed over: {reasons}." * bool(others), *[stopped] * self.has_given_up]

    def _try(self, commit: Commit) -> PassedOver | None:
        wording = wording_of(commit)
        proof = self.prover.prove(commit, wording.names)
        if proof.reason not in _FAILURES:
            self._failures_in_a_row = 0
        elif not proof.was_known:
            self._failures_in_a_row += 1
        if proof.reason is None:
            self.proven.append(ProvenCommit(commit, wording))
            self.prover.say(f"✓ {commit.task_id}: proven, {len(self.proven)} of {self.wanted}")
        elif not proof.was_known:
            problem, *output = proof.detail.splitlines()
            ending = output[-LINES_OF_A_FAILURE:] if proof.reason in _FAILURES else []
            lines = [f"✗ {commit.task_id}: {problem}", *(indent(each, "    ") for each in ending)]
            self.prover.say("\n".join(lines))
        return proof.reason
