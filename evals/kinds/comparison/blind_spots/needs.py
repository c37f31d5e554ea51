"""These blind spots show where a suite gives a skill no service, no history or no user."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from evals.formats.skills.needs import HISTORY, Kind, Need
from evals.formats.skills.skill import Skill
from evals.formats.suites.tasks.writer import tasks_text
from evals.formats.unmet_needs import Supplies, yaml_that_supplies
from evals.plans.blind_spots import Blindness, BlindSpot, named
from evals.plans.scores import Scores
from judges.pairs import Side

Chains = Mapping[Side, Sequence[Skill]]


def _unmet(skills: Chains, supplies: Supplies) -> dict[Side, list[Need]]:
    found = {
        side: [need for skill in chain for need in supplies.lacking_for(skill)]
        for side, chain in skills.items()
    }
    return {side: needs for side, needs in found.items() if needs}


def denied_needs(
    skills: Chains, supplies: Supplies, *, has_a_workspace: bool
) -> dict[Side, frozenset[str]]:
    """The chat runner also withholds some of what tasks supply, which is another blind spot."""
    unmet = _unmet(skills, replace(supplies, has_a_workspace=has_a_workspace))
    return {side: frozenset(map(str, needs)) for side, needs in unmet.items()}


def of_unmet_needs(skills: Chains, supplies: Supplies) -> Iterator[BlindSpot]:
    unmet = _unmet(skills, supplies)
    own = unmet.get(Side.CANDIDATE, ())
    needs = list(dict.fromkeys([*own, *unmet.get(Side.BASELINE, ())]))

    def lacking(needs: Sequence[Need]) -> str:
        names = (f"{each}{'' if each in own else ' (baseline)'}" for each in needs)
        return f"The skill works through {named(names)}, which no task supplies."

    if services := [each for each in needs if each != HISTORY]:
        has_a_server = any(each.kind is Kind.SERVER for each in services)
        tools = " `tools_file` takes a server's own list of tools." * has_a_server
        yield BlindSpot(
            kind=Blindness.SERVICE_MISSING,
            detail=lacking(services),
            fix=f"The simulator answers a mock's calls from its `about`.{tools} Add this to the "
            "suite's tasks.yaml, or to the tasks that need it:",
            yaml=yaml_that_supplies(services),
        )
    if HISTORY in needs:
        yield BlindSpot(
            kind=Blindness.HISTORY_MISSING,
            detail=lacking([HISTORY]),
            fix="Start from a `repository`, or make the commits that it needs in the suite's "
            "tasks.yaml, as in:",
            yaml=yaml_that_supplies([HISTORY]),
        )


def of_unanswered_questions(scores: Scores) -> Iterator[BlindSpot]:
    tasks = [
        result.task
        for result in scores.tasks
        if any(each.awaits_a_reply for o in result.outcomes for each in o.activities.values())
    ]
    if not tasks:
        return
    has_replies = any(task.user for task in tasks)
    more = "Add to its `replies`, or put" if has_replies else "Put"
    yield BlindSpot(
        kind=Blindness.USER_MISSING,
        detail=f"In {named(task.id for task in tasks)}, an answer stopped on a question with its "
        "work undone, and nobody was there to reply.",
        fix=f"If a question is the right answer, say so under `expectations`. {more} a simulated "
        "user in the task, or at the top of the suite's tasks.yaml:",
        yaml=tasks_text({"user": {"knows": "Say here what the user would answer if asked."}}),
    )
