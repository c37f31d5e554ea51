"""The plan of a trial. Its run belongs to the version that was edited, and is in no history."""

from dataclasses import replace

from evals.formats.editing import edited_skill
from evals.formats.skills.skill import Skill
from evals.formats.skills.withholding import without_suite_files
from evals.formats.suites.suite import Suite
from evals.kinds.comparison.blind_spots import foreseen
from evals.kinds.comparison.plan import ComparisonPlan
from evals.kinds.comparison.planning.request import Comparison, comparison_request
from evals.plans.options import Options
from evals.plans.rules import Rules
from evals.plans.work import RunRequest
from judges.choosing import is_held_out
from judges.values import Text, Value


class Edit(Value):
    summary: Text
    # This is the whole of the edited SKILL.md.
    text: Text
    # A cut has the numbers of the sections that it leaves out.
    left_out: tuple[int, ...] = ()


class TrialPlan(ComparisonPlan):
    # Without one, the skill itself is set against no skill, to find where it is weak.
    edit: Edit | None = None

    kind = "trial"
    keeps_its_sample = True

    @property
    def tries_an_edit(self) -> bool:
        return self.edit is not None

    @property
    def counts_for_status(self) -> bool:
        return False

    @property
    def takes_more_rounds(self) -> bool:
        return False


class ProofPlan(TrialPlan):
    """This is the one trial that sees the held-out tasks."""

    kind = "proof"

    @property
    def takes_more_rounds(self) -> bool:
        return not self.arms_are_alike


def trial_request(
    shape: type[TrialPlan],
    skill: Skill,
    suite: Suite,
    edit: Edit | None,
    options: Options,
    rules: Rules,
) -> RunRequest:
    tasks = tuple(task for task in suite.tasks if is_held_out(task.id) == (shape is ProofPlan))
    part = replace(suite, tasks=tasks)
    # The other part's hidden tests must stay hidden too.
    shown = without_suite_files(skill, suite)
    comparison = Comparison(shown, part)
    if edit:
        comparison = Comparison(edited_skill(shown, edit.text), part, baseline=shown)
    request = comparison_request(comparison, options, rules)
    plan = shape.model_validate(dict(request.plan) | {"edit": edit})
    return replace(request, plan=plan, candidate=skill, baseline=None, suite=suite)


def why_unmeasurable(edited: Skill, skill: Skill, *, in_a_client: bool) -> str:
    """Say what the edit changes that no trial would show, if anything."""
    before, after = (
        {key: value for key, value in each.frontmatter.items() if key != "description"}
        for each in (skill, edited)
    )
    if before != after or any(foreseen.of_host_features(edited, skill)):
        return "it changes what only a host acts on"
    if edited.listing != skill.listing and not in_a_client:
        return "it changes the description, which only a run in a real client can test"
    return ""
