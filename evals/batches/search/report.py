"""The report of a search: a diff with its evidence and its cost, or why there is none."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from django.utils.functional import cached_property

from evals.batches.search.state import SearchState, Tried
from evals.batches.summary import BatchSummary
from evals.formats.editing import diff_of_an_edit, text_of
from evals.kinds.comparison.reporting import wording
from evals.kinds.comparison.reporting.outlook import outlook
from evals.kinds.comparison.reporting.usage_change import USES, usage_change
from evals.kinds.generation.report import diagnosis_table
from evals.kinds.trial.report import TrialSummary
from evals.models import Run
from evals.numbers import counted, dollars, percent, point_range, points
from evals.plans.results import NO_VERDICT, PASSED
from evals.providers.registry import display_name
from evals.reports import schema
from evals.reports.report import Case, Column, Report, Result, Row, Table
from evals.reports.wording import unanswered_sentence
from judges.choosing import Goal

UNEXERCISED = "A section that this suite never exercises may still matter. Read what is left out."
_COLUMNS = (Column("Candidate", "quoted"), Column("Effect"))


@dataclass(frozen=True)
class SearchSummary:
    batch: BatchSummary
    state: SearchState

    @property
    def goal(self) -> Goal:
        return self.state.search.goal

    @cached_property
    def proof(self) -> TrialSummary | None:
        """This is the held-out test, once it has ended."""
        tried = self.state.proof
        return TrialSummary.of(tried.run) if tried and tried.run.has_report else None

    @property
    def is_complete(self) -> bool:
        is_untold = self.state.proof and not self.proof
        has_ended = self.batch.status == Run.Status.DONE and self.state.search.has_chosen
        return has_ended and not (self.state.is_held_up or is_untold)

    @property
    def headline(self) -> str:
        version = self.state.version
        if self.batch.is_active:
            return f"Looking for an edit of {version}: {self._stage}."
        if not self.is_complete:
            status = self.batch.status
            why = "it failed" if status == Run.Status.FAILED else f"it is {status}"
            if status == Run.Status.DONE:
                why = "too many calls failed" if self.state.is_held_up else "it was cut short"
            return f"The search for an edit of {version} has no result, as {why}."
        if self.state.proposal is None:
            return f"No proven edit of {version}. {self._why_none}"
        assert self.proof and self.proof.run.effect
        effect = self.proof.run.effect
        tasks = f"{counted(len(self.proof.plan.tasks), 'task')} that had no part in choosing it"
        figures = f"effect {points(effect.mean)} (95% interval {point_range(effect)})"
        if self.goal is Goal.IMPROVE:
            return f"This edit beats {version} on {tasks}: {figures}."
        shorter = 1 - len(self.state.proposal.text) / len(self._original)
        return f"This cut of {percent(shorter)} from {version} is safe on {tasks}: {figures}."

    @cached_property
    def diff(self) -> str:
        if (edit := self.state.proposal) is None:
            return ""
        return diff_of_an_edit(self.state.version.read(), edit.text)

    @cached_property
    def saving(self) -> schema.Saving | None:
        is_a_cut = self.goal is Goal.TRIM and self.state.proposal
        if not (is_a_cut and self.proof and (change := usage_change(self.proof))):
            return None
        return schema.Saving(
            input_tokens=-USES * change.input_tokens,
            output_tokens=-USES * change.output_tokens,
            cost=None if change.cost is None else -USES * change.cost or 0,
        )

    def notes(self) -> Iterator[str]:
        if not self.is_complete:
            return
        if attempt := self.state.attempt:
            yield f"This is attempt {attempt} on these held-out tasks." + (
                " The error rate holds for one attempt, and grows with each. Add new tasks."
                * (attempt > 1)
            )
        if self.state.search.earlier_proof:
            yield "This candidate had been tested on them before, and that result stands."
        if earlier := self.state.supersedes:
            yield f"This is another edit than the one that search {earlier} proposed."
        if self.state.proposal is None:
            yield self._what_would_settle_it
        elif self.goal is Goal.TRIM:
            yield UNEXERCISED

    @cached_property
    def _original(self) -> str:
        return text_of(self.state.version.read())

    @property
    def _stage(self) -> str:
        state = self.state
        if state.proof:
            return "testing the chosen one on the held-out tasks"
        if state.trials:
            return f"trying {counted(len(state.trials), 'candidate')}"
        return "writing edits" if state.writer else "finding where it is weak"

    @property
    def _why_none(self) -> str:
        if self.proof:
            is_in_doubt = self.proof.run.exit_code == PASSED and not self.proof.run.broken_tasks
            doubt = " But that run has a blind spot." * is_in_doubt
            return f"On the held-out tasks: {wording.headline(self.proof)}{doubt}"
        if not self.state.trials:
            return "No edit that was written was fit to be tried."
        if self.goal is Goal.TRIM:
            return "Each section that was left out was missed."
        return "None did better on the tasks for choosing, so none was put to the test."

    @property
    def _what_would_settle_it(self) -> str:
        if self.proof is None:
            return "The held-out tasks are still unused. More varied tasks would show more."
        if self.proof.blind_spots:
            return "Mend its blind spots, and ask again."
        if found := outlook(self.proof):
            return f"{found} For more rounds, ask again with a higher --max-rounds."
        return "More rounds would not change that. Only another candidate could."


def search_report(summary: SearchSummary, json: Callable[[], str]) -> Report:
    state, proof = summary.state, summary.proof
    seen = len((state.survey or state.trials[0].run).plan.tasks)
    result: Result = "passed" if state.proposal else "skipped"
    return Report(
        subject=state.version.skill.name,
        headline=summary.headline,
        tone="good" if state.proposal else "",
        setup=f"Answered by {display_name(state.runs[0].model)}, and chosen on "
        f"{counted(seen, 'task')}.",
        blind_spots=proof.blind_spots if proof else (),
        figures=list(_figures(summary)),
        diff=summary.diff,
        tables=list(_tables(summary)),
        notes=list(summary.notes()),
        show_command=f"skilleval show {proof.run.id}" if proof else "",
        cost=f"Cost in all: {dollars(summary.batch.spent)}.{unanswered_sentence(state.runs)}",
        cases=[
            Case(
                summary.goal,
                result if summary.is_complete else "error",
                summary.headline,
                summary.diff,
            )
        ],
        exit_code=PASSED if summary.is_complete else NO_VERDICT,
        json=json,
    )


def own_json(summary: SearchSummary) -> dict[str, object]:
    """Give the keys in which its JSON report differs from another batch's."""
    state, proof = summary.state, summary.proof
    edit = state.proposal
    return {
        "kind": summary.goal.value,
        "skill_name": state.version.skill.name,
        "headline": summary.headline,
        "verdict": proof and proof.verdict,
        "broken_tasks": proof.run.broken_tasks if proof else [],
        "blind_spots": [spot.as_published() for spot in (proof.blind_spots if proof else ())],
        "gate": {"passed": bool(edit), "reasons": [] if edit else ["there is no proven edit"]},
        "notes": list(summary.notes()),
        "proposal": edit
        and {"files": {state.version.identity.main: edit.text}, "diff": summary.diff},
        "proof": state.proof and state.proof.run.id,
        "attempt": state.attempt,
        "supersedes": state.supersedes,
        "saving": summary.saving,
    }


def _figures(summary: SearchSummary) -> Iterator[tuple[str, str]]:
    if saving := summary.saving:
        tokens = f"{saving.input_tokens:,} tokens in and {saving.output_tokens:,} out"
        yield f"Saved in {USES:,} uses", f"{tokens}, {dollars(saving.cost)}"
    elif summary.state.proposal and summary.proof and (change := usage_change(summary.proof)):
        tokens = f"{change.input_tokens:+,} tokens in and {change.output_tokens:+,} out"
        yield "Added to each answer", tokens
        if change.cost is not None:
            yield f"Added to {USES:,} uses", dollars(USES * change.cost)


def _tables(summary: SearchSummary) -> Iterator[Table]:
    state = summary.state
    if state.proof:
        yield Table("On the held-out tasks", _COLUMNS, [_row(state.proof, with_interval=True)])
    if state.trials:
        rows = [_row(each, with_interval=False) for each in state.trials]
        remark = "The best of several always looks good, so these figures prove nothing."
        yield Table("On the tasks for choosing", _COLUMNS, rows, [remark])
    if state.written:
        yield replace(diagnosis_table(state.written), title="Diagnosis")


def _row(tried: Tried, *, with_interval: bool) -> Row:
    run = tried.run
    result = run.verdict or run.status
    if tried.effect is not None and run.effect:
        result = points(tried.effect) + f" ({point_range(run.effect)})" * with_interval
    return Row([tried.edit.summary, result], run_id=run.id)
