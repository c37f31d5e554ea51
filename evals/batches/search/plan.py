"""What a search is asked to do, and the runs that each of its stages needs."""

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from evals.formats.editing import edited_skill, text_of
from evals.formats.skills.kinds import Kind
from evals.formats.skills.sections import Section, sections_of, without_sections
from evals.formats.skills.skill import Skill
from evals.formats.suites.suite import Suite
from evals.kinds.comparison.planning.request import Comparison, comparison_request
from evals.kinds.generation.plan import edits_request
from evals.kinds.generation.weak_spots import LONGEST_TEXT, MOST_TASKS
from evals.kinds.trial.plan import Edit, ProofPlan, TrialPlan, trial_request, why_unmeasurable
from evals.numbers import counted
from evals.plans.options import AUTO, OptionError, Options
from evals.plans.plan import Plan
from evals.plans.rules import Rules
from evals.plans.work import RunRequest, Work
from evals.providers.registry import is_local
from judges import choosing
from judges.choosing import Cut, Goal
from judges.tasks import Task
from judges.values import Value

MOST_SECTIONS = 12
# A search sets its own rounds and gate, and never samples anew.
CHOICES = (
    *("model", "max_tokens", "effort", "runner", "scoring", "skill_target", "simulator_model"),
    *("judge_model", "judge_provider", "judge_max_tokens", "judge_effort"),
    *("max_rounds", "max_cost", "concurrency"),
)


class TooFewTasksError(OptionError):
    def __init__(self, seen: int, held_out: int, more: int) -> None:
        self._more = more
        self.problem = (
            f"The suite is too small. Of its {counted(seen + held_out, 'task')}, {seen} would be "
            f"for choosing an edit and {held_out} for testing it, where at least "
            f"{choosing.FEWEST_TO_CHOOSE_ON} and {choosing.FEWEST_HELD_OUT} are needed. That takes "
            f"about {seen + held_out + more} tasks in all."
        )
        super().__init__("tasks", self.with_a_command_for("SKILL"))

    def with_a_command_for(self, path: str) -> str:
        command = f"skilleval eval generate {shlex.quote(path)} --name more --count {self._more}"
        return f"{self.problem} Draft more, and copy them into it: `{command}`"


class Search(Value):
    """A batch stores this, to plan its later stages by."""

    goal: Goal
    options: Options
    rules: Rules
    # These are set once the choice is made, even if no candidate was worth a test.
    has_chosen: bool = False
    chosen: Edit | None = None
    # If an earlier batch has tested the same candidate on the same tasks, this is that run.
    earlier_proof: str = ""


@dataclass(frozen=True)
class Planner:
    search: Search
    skill: Skill
    suite: Suite

    def trial(self, edit: Edit | None) -> RunRequest:
        options = self.search.options.changed(runs=choosing.CHOICE_ROUNDS)
        return trial_request(TrialPlan, self.skill, self.suite, edit, options, self.search.rules)

    def proof(self, edit: Edit) -> RunRequest:
        options = self.search.options.changed(runs=AUTO, gate=self.search.goal.gate)
        return trial_request(ProofPlan, self.skill, self.suite, edit, options, self.search.rules)

    def edits(self, survey: TrialPlan, weak_spots: Sequence[tuple[str, str]]) -> RunRequest:
        return edits_request(self.skill, survey, weak_spots, self.search.options)

    @cached_property
    def sections(self) -> list[Section]:
        return sections_of(self.skill)

    def cut(self, cut: Cut) -> Edit:
        sections = [self.sections[number] for number in sorted(cut)]
        titles = ", ".join(f"“{section.title}”" for section in sections)
        text = without_sections(self.skill, sections)
        return Edit(summary=f"Leave out {titles}", text=text, left_out=tuple(sorted(cut)))

    def trials_of(self, cuts: Iterable[Cut]) -> list[RunRequest]:
        """Pass over a cut that leaves no instructions, or whose effect no trial would show."""

        def is_fit(edit: Edit) -> bool:
            edited = edited_skill(self.skill, edit.text)
            return bool(edited.body) and not why_unmeasurable(edited, self.skill, in_a_client=False)

        return [self.trial(edit) for edit in map(self.cut, cuts) if is_fit(edit)]


def search_work(goal: Goal, comparison: Comparison, options: Options, rules: Rules) -> Work:
    """Ask for the first stage. The later ones have stand-ins, to be checked and estimated."""
    options = Options.read(options.model_dump(include=set(CHOICES), exclude_unset=True))
    skill, suite = comparison.candidate, comparison.suite
    if skill.kind is Kind.PLUGIN:
        raise OptionError("skill", f"{skill.name} is a whole plugin. Choose one of its skills.")
    whole = comparison_request(Comparison(skill, suite), options, rules).plan
    held_out = _count_held_out(whole.tasks)
    if "max_rounds" not in options.model_fields_set:
        options = options.changed(max_rounds=goal.most_proof_rounds(held_out))
    planner = Planner(Search(goal=goal, options=options, rules=rules), skill, suite)
    first, later = _improving(planner) if goal is Goal.IMPROVE else _trimming(planner)
    # The worker that plans a later stage may have other keys, and so other defaults.
    judge = {"judge_model": whole.judge} if whole.judge else {"judge_provider": "none"}
    settled = options.changed(model=whole.model, **judge)
    return Work(
        [replace(request, queries=comparison.queries) for request in first],
        warnings=comparison.warnings,
        search=planner.search.model_copy(update={"options": settled}),
        later_plans=later,
    )


def _improving(planner: Planner) -> tuple[list[RunRequest], list[Plan]]:
    survey = planner.trial(None)
    assert isinstance(survey.plan, TrialPlan)
    if is_local(survey.plan.model):
        raise OptionError("model", "A local model cannot write edits. Choose another.")
    writing = planner.edits(survey.plan, [("task", "." * 2 * LONGEST_TEXT)] * MOST_TASKS)
    stand_in = Edit(summary="", text=f"{text_of(planner.skill)}\nOne more instruction.\n")
    trials = [planner.trial(stand_in).plan] * choosing.MOST_EDITS
    return [survey], [writing.plan, *trials, planner.proof(stand_in).plan]


def _trimming(planner: Planner) -> tuple[list[RunRequest], list[Plan]]:
    skill, sections = planner.skill, planner.sections
    longest = sorted(range(len(sections)), key=lambda number: -sections[number].characters)
    tried = sorted(longest[:MOST_SECTIONS])
    if not (first := planner.trials_of(frozenset([number]) for number in tried)):
        raise OptionError(
            "skill",
            f"{skill.name} has no sections to leave out. Give its parts headings.",
        )
    stand_in = first[0].plan
    assert isinstance(stand_in, TrialPlan) and stand_in.edit
    return first, [stand_in, stand_in, planner.proof(stand_in.edit).plan]


def _count_held_out(tasks: Sequence[Task]) -> int:
    held_out = sum(choosing.is_held_out(task.id) for task in tasks)
    seen = len(tasks) - held_out
    lacking = max(choosing.FEWEST_HELD_OUT - held_out, choosing.FEWEST_TO_CHOOSE_ON - seen)
    if lacking > 0:
        # Each new task falls on either side, so it takes about two for each that is lacking.
        raise TooFewTasksError(seen, held_out, more=2 * lacking + 2)
    return held_out
