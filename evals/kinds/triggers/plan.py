"""The plan of a trigger check. Its tasks are queries, and its arms are lists of skills."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial

from evals.clients.setup import ClientSetup
from evals.clients.table import CLIENTS
from evals.documents import hashed_form, stable_hash
from evals.formats.files.text import digest_of
from evals.formats.skills import hosts
from evals.formats.skills.kinds import Kind
from evals.formats.skills.skill import Skill
from evals.formats.trigger_set import Query
from evals.kinds.triggers import steps
from evals.kinds.triggers.steps import Choice, SkillListing
from evals.numbers import counted
from evals.plans.blind_spots import Blindness, BlindSpot
from evals.plans.estimate import expected_call
from evals.plans.model_defaults import answering_model, client_for, max_tokens_for
from evals.plans.options import OptionError, Options
from evals.plans.plan import ExpectedCall, Part, Plan, StepContext, one_turn_task
from evals.plans.requirements import Requirements
from evals.plans.results import (
    GATE_FAILED,
    NO_VERDICT,
    PASSED,
    GateResult,
    RunRecords,
    RunResult,
    StepKind,
    has_enough_results,
)
from evals.plans.rules import Rules
from evals.plans.work import RunRequest
from evals.providers.messages import Request, Usage
from evals.runners.arm import Arm
from evals.runners.chat import chat_request
from evals.runners.clients.choosing import choice_of
from evals.workspace.spec import Sandbox
from judges.pairs import Side
from judges.recall import FEWEST_REPEATS, LATER_LOOKS, is_proven_loss, is_suspicious
from judges.tasks import Task
from judges.values import Text
from judges.verdicts import Verdict

USUAL_REPEATS = 3
# A choice comes first in a reply, so what follows need not be paid for in full.
USUAL_MAX_TOKENS = 2048
EXPECTED_REPLY_TOKENS = 300

# This counts the repeats by whether the old description loaded the skill, and the new one did.
Loads = Counter[tuple[bool, bool | None]]

_SELDOM_LOADED = BlindSpot(
    kind=Blindness.DESCRIPTION_UNTESTED,
    detail="The model loads it so seldom, with either description, that a loss could not show.",
    fix="Mend the description, or add queries that load it.",
)
_LEFT_UNDECIDED = BlindSpot(
    kind=Blindness.DESCRIPTION_UNTESTED,
    detail="The new description was loaded less often, and the repeats that would show whether "
    "that is chance were not bought.",
    fix="Raise --max-cost, and run it again.",
)


class TriggersPlan(Plan):
    # The candidate offers the skill's description, and the baseline, if any, its earlier one.
    arms: dict[Side, Arm]
    rivals: tuple[Text, ...]
    # For each query, this names the skill that should take it, or is "" for any but the subject.
    owners: tuple[Text, ...]
    # This many queries come from the skill's own set, and the rest from its rivals'.
    own_queries: int
    # A real client may be asked in place of our imitation.
    asked_client: ClientSetup | None = None
    sandbox: Sandbox = Sandbox()
    # Each side's descriptions are kept for a client, or where the list depends on the query.
    listings: dict[Side, dict[Text, Text]] = {}
    # These skills are offered only in work on files that match their patterns.
    paths: dict[Side, dict[Text, tuple[Text, ...]]] = {}
    # The baseline offers a skill that has been renamed under this name.
    earlier_name: Text = ""

    kind = "triggers"

    @property
    def counts_for_status(self) -> bool:
        return True

    @property
    def requirements(self) -> Requirements:
        if not self.asked_client:
            return Requirements()
        sandbox = self.sandbox
        return Requirements(self.asked_client, (sandbox,), containers=sandbox.is_a_container)

    @property
    def answered_sides(self) -> list[Side]:
        return [side for side in Side if side in self.arms]

    def arms_are_alike_on(self, task: Task) -> bool:
        if Side.BASELINE not in self.arms:
            return False
        old, new = (self._arm(task, side) for side in (Side.BASELINE, Side.CANDIDATE))
        has_other_paths = self.paths.get(Side.BASELINE) != self.paths.get(Side.CANDIDATE)
        return old == new and not (self.client and has_other_paths)

    def perform(self, step: StepContext) -> Choice:
        names = {self.earlier_name: self.subject} if step.side is Side.BASELINE else {}
        return Choice(loaded=tuple(names.get(name, name) for name in self._choice(step).loaded))

    def _choice(self, step: StepContext) -> Choice:
        request = self._request(self.tasks[step.task_index], step.side)
        if self.client:
            listings, paths = self.listings[step.side], self.paths.get(step.side, {})
            parts = map(hashed_form, (request, self.client, self.sandbox))
            caller = step.caller.with_extra_key(stable_hash([*parts, *sorted(paths.items())]))
            ask = partial(choice_of, self.client, self.sandbox, listings, paths, request)
            return caller.whole_answer(request.model, Choice, lambda: Choice(loaded=ask(caller)))
        return step.caller.ask_and_read(request, steps.read_choice)

    def expected_calls(self) -> Iterator[ExpectedCall]:
        for index, task in enumerate(self.tasks):
            for side in self.answered_sides:
                purpose, request = self.purpose(StepKind.ANSWER, task), self._request(task, side)
                call = expected_call(request, EXPECTED_REPLY_TOKENS, purpose)
                own_prompt = self.client.client.prompt_tokens if self.client else 0
                sent = own_prompt + call.usage.input_tokens
                usage = Usage(input_tokens=sent, output_tokens=call.usage.output_tokens)
                inputs = stable_hash([hashed_form(request), str(self.client), task.id])
                yield call._replace(usage=usage, part=Part(index, side, inputs))

    def result(self, records: RunRecords) -> RunResult:
        if not has_enough_results(records.pairs):
            return RunResult(NO_VERDICT)
        loads = self._loads_before_and_after(records)
        has_lost_recall = self._has_lost_recall(records, loads)
        blind_spots = [_SELDOM_LOADED] if _is_seldom_loaded(loads) else []
        blind_spots += [_LEFT_UNDECIDED] if self.extra_pairs(records) else []
        return RunResult(
            PASSED if self.gate(has_lost_recall, blind_spots).passed else GATE_FAILED,
            Verdict.HURTS if has_lost_recall else None,
            blind_spots=blind_spots,
        )

    @property
    def most_extra_pairs(self) -> int:
        repeats = self.first_rounds * (2**LATER_LOOKS - 1)
        return repeats * len(self._own_indices) if Side.BASELINE in self.arms else 0

    def extra_pairs(self, records: RunRecords) -> list[int]:
        """While a loss is suspected, each of the skill's own queries gets twice the repeats."""
        if not (self.most_extra_pairs and has_enough_results(records.pairs)):
            return []
        if unfinished := self._rest_of_the_look(records):
            return unfinished
        loads = self._loads_before_and_after(records)
        is_open = is_suspicious(loads[True, False], loads[False, True])
        has_room = len(records.extra_pairs) < self.most_extra_pairs
        if not (is_open and has_room) or self._has_lost_recall(records, loads):
            return []
        return self._own_indices * (
            records.rounds + len(records.extra_pairs) // len(self._own_indices)
        )

    def _rest_of_the_look(self, records: RunRecords) -> list[int]:
        """A cost limit, or the number of pairs that are laid out at once, may cut a look short."""
        bought, a_look = len(records.extra_pairs), records.rounds * len(self._own_indices)
        ends = (a_look * (2**look - 1) for look in range(LATER_LOOKS + 1))
        end = next((each for each in ends if each >= bought), bought)
        return [self._own_indices[number % len(self._own_indices)] for number in range(bought, end)]

    def _has_lost_recall(self, records: RunRecords, loads: Loads) -> bool:
        lost, gained = loads[True, False], loads[False, True]
        return is_proven_loss(lost, gained, is_first_look=not records.extra_pairs)

    @cached_property
    def _own_indices(self) -> list[int]:
        return [index for index, owner in enumerate(self.owners) if owner == self.subject]

    def gate(self, has_lost_recall: bool, blind_spots: Sequence[BlindSpot]) -> GateResult:
        if not self.options.strict:
            return GateResult(False, [])
        reasons = ["a loss of recall is proven"] if has_lost_recall else []
        if blind_spots:
            reasons.append(f"the run has {counted(len(blind_spots), 'blind spot')}")
        return GateResult(True, reasons)

    def _loads_before_and_after(self, records: RunRecords) -> Loads:
        loaded = {
            (each.side, each.task_index, each.round): self.subject in each.value.loaded
            for each in records.answers(Choice)
            if self.owners[each.task_index] == self.subject
        }
        return Counter(
            (was_loaded, loaded.get((Side.CANDIDATE, index, number)))
            for (side, index, number), was_loaded in loaded.items()
            if side is Side.BASELINE
        )

    def own_inputs(self) -> Mapping[str, object]:
        fields = hashed_form(self)
        offer = ("rivals", "owners", "own_queries", "asked_client", "sandbox", "paths")
        return {
            "arms": fields["arms"],
            "offer": {key: fields[key] for key in offer if key in fields},
        }

    def _arm(self, task: Task, side: Side) -> Arm:
        """A host would read the file that a query names, and then list the skills for it."""
        if self.client or not (paths := self.paths.get(side)):
            return self.arms[side]
        offer = [
            SkillListing(name=name, description=description)
            for name, description in self.listings[side].items()
            if name not in paths or hosts.names_a_match(task.prompt, paths[name])
        ]
        return steps.arm_offering(self.model, offer)

    def _request(self, task: Task, side: Side) -> Request:
        request = chat_request(task, self._arm(task, side).system, self.model, self.max_tokens)
        tools = (steps.LOAD_SKILL,)
        return request.model_copy(update={"tools": tools, "effort": self.options.effort})


def triggers_request(
    skill: Skill,
    queries: Sequence[Query],
    rivals: Sequence[SkillListing],
    options: Options,
    before: Skill | None = None,
    rules: Rules | None = None,
) -> RunRequest:
    """Plan a trigger check. With `before`, try both descriptions, on the rivals' queries too."""
    if skill.kind is not Kind.SKILL:
        raise OptionError("queries", f"No model chooses to load this {skill.kind}. Give a skill.")
    if not (queries or before):
        raise OptionError(
            "queries", f"{skill.name} has no valid trigger set. Give one, or put it in its evals/."
        )
    rivals = [rival for rival in rivals if rival.name not in (skill.name, before and before.name)]
    owners = {query.text: skill.name if query.should_trigger else "" for query in queries}
    own_queries = len(owners)
    offers = {Side.CANDIDATE: _offer(skill, rivals)}
    if before:
        offers[Side.BASELINE] = _offer(before, rivals)
        owners |= {
            text: rival.name for rival in rivals for text in rival.queries if not owners.get(text)
        }
    rules = rules or Rules()
    sandbox = rules.working_sandbox() if options.runner in CLIENTS else Sandbox()
    client = client_for(options, sandbox, rules)
    # A batch's runner is for its comparisons.
    if options.runner and not (client or before):
        raise OptionError("runner", f"A trigger check can ask {' or '.join(CLIENTS)}.")
    paths = {side: found for side, offer in offers.items() if (found := _paths(offer))}
    plan = TriggersPlan(
        subject=skill.name,
        options=options.with_default_rounds(USUAL_REPEATS),
        model=answering_model(options),
        max_tokens=max_tokens_for(options) if client else options.max_tokens or USUAL_MAX_TOKENS,
        tasks=tuple(one_turn_task(_query_id(text), text) for text in owners),
        arms={
            side: steps.arm_offering(answering_model(options), offer)
            for side, offer in offers.items()
        },
        asked_client=client,
        sandbox=sandbox,
        listings={side: _descriptions(offer) for side, offer in offers.items() if client or paths},
        paths=paths,
        rivals=tuple(sorted(rival.name for rival in rivals)),
        owners=tuple(owners.values()),
        own_queries=own_queries,
        earlier_name=before.name if before and before.name != skill.name else "",
        notes=(*_notes(skill), *(client.client.notes if client else ())),
    )
    return RunRequest(plan, candidate=skill, queries=tuple(queries))


def can_show_a_loss(queries: Sequence[Query]) -> bool:
    return USUAL_REPEATS * sum(query.should_trigger for query in queries) >= FEWEST_REPEATS


def _is_seldom_loaded(loads: Loads) -> bool:
    """A set that is too small to show a loss has its blind spot before anything is asked."""
    before = sum(count for (was_loaded, _), count in loads.items() if was_loaded)
    after = sum(count for (_, is_loaded), count in loads.items() if is_loaded)
    return max(before, after) < FEWEST_REPEATS <= loads.total()


def _notes(skill: Skill) -> Iterator[str]:
    if not skill.listing:
        yield "A host does not offer it to the model: it has no description, or is for manual use."
    if hosts.path_patterns(skill.frontmatter):
        yield (
            "Claude Code and our imitation offer it only in work on a file that matches its "
            "`paths`, so a query that should load it must name one."
        )


def _offer(skill: Skill, rivals: Sequence[SkillListing]) -> list[SkillListing]:
    return [*rivals, SkillListing.of(skill)]


def _descriptions(offer: Sequence[SkillListing]) -> dict[str, str]:
    return {skill.name: skill.description for skill in offer if skill.description}


def _paths(offer: Sequence[SkillListing]) -> dict[str, tuple[str, ...]]:
    return {skill.name: skill.paths for skill in offer if skill.description and skill.paths}


def _query_id(text: str) -> str:
    """Name a query by its text and not its place, so that adding one lets the rest be reused."""
    return digest_of([("", text.encode())])[:12]
