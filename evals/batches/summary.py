"""The summary of a batch. It reads only the runs' rows, and none of their pairs."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal

from django.utils.functional import cached_property

from evals import documents
from evals.engine.runs.delays import Delays
from evals.kinds.comparison.plan import ComparisonPlan
from evals.kinds.generation.plan import DraftPlan
from evals.kinds.triggers.plan import TriggersPlan
from evals.models import Batch, Run
from evals.models.runs import least_finished
from evals.numbers import counted
from evals.plans.blind_spots import BlindSpot, named
from evals.plans.results import GATE_FAILED, NO_VERDICT, GateResult
from evals.plans.work import SkippedSkill
from evals.providers.registry import display_name
from evals.reports.usage import progress
from judges.verdicts import Verdict

_ORDER = ["hurts", "incomplete", "invalid", "unproven", "no-effect", "helps"]


@dataclass(frozen=True)
class BatchSummary:
    batch: Batch

    @cached_property
    def runs(self) -> list[Run]:
        runs = self.batch.all_runs().with_names()
        return list(runs.order_by("candidate__skill__name", "created_at"))

    @property
    def comparisons(self) -> list[Run]:
        return [run for run in self.runs if is_comparison(run)]

    @cached_property
    def models(self) -> list[str]:
        return list(dict.fromkeys(run.model for run in self.runs))

    @cached_property
    def client(self) -> str:
        """Only its first run's plan is read, as reading them all would be slow."""
        with suppress(documents.UnreadableDocumentError):
            return str(self.runs[0].plan.client or "") if self.runs else ""
        return ""

    @cached_property
    def skipped(self) -> list[SkippedSkill]:
        return [documents.load(SkippedSkill, each) for each in self.batch.skipped]

    @property
    def status(self) -> str:
        return least_finished(run.status for run in self.runs)

    @property
    def is_active(self) -> bool:
        return self.status in Run.ACTIVE

    @property
    def is_undecided(self) -> bool:
        """Its paused runs may yet pass, and nothing else has gone wrong."""
        paused = sum(run.status == Run.Status.PAUSED for run in self.runs)
        return 0 < paused == len(self.problems)

    @cached_property
    def delays(self) -> Delays:
        return Delays()

    def cause_of(self, run: Run) -> str:
        """Say why the run has stopped short, if it has."""
        return "" if run.is_active or run.has_report else self.delays.cause_of(run)

    def label_of(self, run: Run) -> str:
        """Name its skill, and the project too if another has a skill of that name."""
        is_shared = self._projects_by_name[run.skill_name] > 1
        return f"{run.skill_name} in {run.project}" if is_shared else run.skill_name

    @cached_property
    def _projects_by_name(self) -> Counter[str]:
        return Counter(name for name, _ in {(run.skill_name, run.project) for run in self.runs})

    @cached_property
    def mixes_scales(self) -> bool:
        return len({run.effect_scale for run in self.comparisons if run.effect}) > 1

    @cached_property
    def spent(self) -> Decimal | None:
        """What it has surely paid."""
        booked = progress(self.batch.all_runs()).spent
        return booked and booked - sum(run.unanswered_cost for run in self.runs)

    @cached_property
    def problems(self) -> list[tuple[int, str]]:
        """The things that are wrong, each with the exit code that it calls for."""
        invalid = (each for each in self.skipped if each.status == "invalid")
        found = [(NO_VERDICT, f"{each.skill} is invalid") for each in invalid]
        for run in self.runs:
            if code := exit_code_of(run):
                what = "failed its gate" if code == GATE_FAILED else "has no verdict"
                on = f" on {display_name(run.model)}" if len(self.models) > 1 else ""
                found.append((code, f"{name_of(run)}{on} {what}"))
        if self.batch.fails_on_blind_spots:
            unseen = (each for each in self.skipped if each.blind_spots)
            found += [(GATE_FAILED, f"{each.skill} is not measured") for each in unseen]
        return found

    @cached_property
    def blind_spots(self) -> list[BlindSpot]:
        found = [(run.skill_name, run.blind_spots) for run in self.runs]
        found += [(each.skill, list(each.blind_spots)) for each in self.skipped]
        return list(dict.fromkeys(spot.of_skill(name) for name, spots in found for spot in spots))

    @property
    def broken_tasks(self) -> list[str]:
        found = (f"{run.skill_name}/{task}" for run in self.runs for task in run.broken_tasks)
        return list(dict.fromkeys(found))

    @cached_property
    def _trigger_checks(self) -> dict[tuple[int | None, str], Run]:
        checks = (run for run in self.runs if run.kind == TriggersPlan.kind)
        return {(run.candidate_id, run.model): run for run in checks}

    @property
    def lost_recall(self) -> list[str]:
        checks = self._trigger_checks.values()
        return [run.skill_name for run in checks if run.verdict == Verdict.HURTS]

    def state_of(self, run: Run) -> str:
        """A change is only as good as its trigger check, whatever its answers show."""
        state = run.verdict or (Verdict.INCOMPLETE if run.exit_code == NO_VERDICT else run.status)
        check = self._trigger_checks.get((run.candidate_id, run.model))
        if check and run.verdict and check.verdict == Verdict.HURTS:
            return Verdict.HURTS
        is_unseen = check and check.blind_spots and state == Verdict.NO_EFFECT
        return Verdict.UNPROVEN if is_unseen else state

    @property
    def verdict(self) -> str | None:
        """The worst of its comparisons' verdicts. What went unmeasured is unproven."""
        verdicts = {
            self.state_of(run) if run.verdict else Verdict.INCOMPLETE for run in self.comparisons
        }
        if any(code == NO_VERDICT for code, _ in self.problems):
            verdicts.add(Verdict.INCOMPLETE)
        if any(each.blind_spots for each in self.skipped):
            verdicts.add(Verdict.UNPROVEN)
        return min(verdicts, key=rank, default=None)

    @property
    def gate(self) -> GateResult:
        has_failed = any(code == GATE_FAILED for code, _ in self.problems)
        reasons = list(dict.fromkeys(reason for _, reason in self.problems))
        return GateResult(self.batch.has_gate or has_failed, reasons, list(self._reservations()))

    def _reservations(self) -> Iterator[str]:
        if self.broken_tasks:
            yield f"it breaks {named(self.broken_tasks)}"
        for run in self.runs:
            if run.verdict == Verdict.HURTS and not is_comparison(run):
                yield f"{name_of(run)} does worse than before"
        if self.blind_spots:
            yield f"it has {counted(len(self.blind_spots), 'blind spot')}"

    @property
    def headline(self) -> str:
        states = [
            "with drafted tasks" if run.kind == DraftPlan.kind and run.suite else self.state_of(run)
            for run in self.comparisons or self.runs
        ]
        counts = Counter([*states, *(each.status for each in self.skipped)])
        ordered = sorted(counts, key=rank)
        told = ", ".join(_counted_state(counts[state], state) for state in ordered)
        # Two skills may share a name, in two projects or in one repository.
        measured = {(run.candidate_id, run.suite_id) for run in self.comparisons or self.runs}
        skills = len(measured) + len(self.skipped)
        on = f" on {len(self.models)} models" if len(self.models) > 1 else ""
        broken = f"Broken: {named(self.broken_tasks)}. " if self.broken_tasks else ""
        lost = f"Loaded less often: {named(self.lost_recall)}. " if self.lost_recall else ""
        return f"{broken}{lost}{counted(skills, 'skill')}{on}: {told or 'nothing to do'}."


def is_comparison(run: Run) -> bool:
    return run.kind == ComparisonPlan.kind


def exit_code_of(run: Run) -> int:
    return NO_VERDICT if run.exit_code is None else run.exit_code


def name_of(run: Run) -> str:
    return run.skill_name if is_comparison(run) else f"{run.skill_name} ({run.kind})"


def rank(state: str) -> int:
    """Give a state's place in the report: the worst first, and any that is not listed last."""
    return _ORDER.index(state) if state in _ORDER else len(_ORDER)


def _counted_state(count: int, state: str) -> str:
    if state in (Verdict.HELPS, Verdict.HURTS):
        return f"{count} {state if count == 1 else state.removesuffix('s')}"
    return f"{count} {'with ' if state == Verdict.NO_EFFECT else ''}{state.replace('-', ' ')}"
