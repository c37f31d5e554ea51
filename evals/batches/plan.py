"""Turns a repository's skills into the work of a batch."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence

from evals.batches.version_matching import is_the_same_skill, is_unchanged, predecessors
from evals.clients.table import CLIENTS
from evals.formats.files.layout import is_inside
from evals.formats.repository.skills import RepositorySkill
from evals.formats.skills.kinds import Kind
from evals.formats.skills.plugin_parts import PartKind
from evals.formats.skills.skill import Skill
from evals.formats.trigger_set import Query
from evals.kinds.comparison.blind_spots import foreseen
from evals.kinds.comparison.planning.request import Comparison, comparison_request
from evals.kinds.generation.draft import DraftSpec
from evals.kinds.generation.plan import draft_request
from evals.kinds.triggers.plan import can_show_a_loss, triggers_request
from evals.kinds.triggers.steps import SkillListing
from evals.plans.blind_spots import Blindness, BlindSpot
from evals.plans.options import OptionError, Options
from evals.plans.rules import Rules
from evals.plans.work import RunRequest, SkippedSkill, Work

# Of the rivals' queries, only those most like an edited description are worth asking.
RIVAL_QUERIES = 30
# A change is recorded under this branch unless it names one, as it is on no main branch yet.
CHANGES_BRANCH = "changes"


def library_work(
    members: Sequence[RepositorySkill],
    options: Sequence[Options],
    rules: Rules,
    before: Sequence[RepositorySkill] | None = None,
) -> Work:
    """Ask for a run of each skill with each of `options`.

    With `before`, the skills that have not changed since then are skipped.
    """
    work = Work(options=options[0])
    earlier = predecessors(members, before or ())
    for member in members:
        old = earlier.get(member.folder)
        if old and is_unchanged(member, old):
            _skip(work, member, "unchanged", "It has not changed.")
        elif old and _is_left_to_its_skills(member, old, members):
            _skip(work, member, "unchanged", "Only skills that have their own suites have changed.")
        elif _is_valid(work, member):
            if old and is_the_same_skill(member, old):
                # Only its suite changed, and a skill set against itself would show nothing.
                old = None
            try:
                work.requests += list(_requests_of(member, old, members, options, rules))
            except OptionError as error:
                is_about_a_client = error.field == "runner" and options[0].runner in CLIENTS
                if is_about_a_client or error.field.endswith("model"):
                    raise
                was_not_chosen = error.field in ("task", "tag")
                _skip(work, member, "not-measured" if was_not_chosen else "invalid", str(error))
                continue
            if not (member.suite or (old and old.suite)):
                is_covered = _is_in_a_measured_plugin(member, members)
                unseen = () if is_covered else _blind_spots_without_a_suite(member, old)
                _skip(work, member, "not-measured", "It has no suite.", *unseen)
                if member.skill:
                    work.without_suites.append(member.skill)
    matched = {member.folder for member in earlier.values()}
    for member in before or ():
        if member.folder not in matched:
            _skip(work, member, "removed", "It is no longer there.")
    return work


def drafts_work(
    members: Sequence[RepositorySkill], spec: Callable[[Skill, str], DraftSpec], options: Options
) -> Work:
    """Ask for a draft for each skill that has no suite.

    `spec` is called with the skill and its folder.
    """
    work = Work()
    for member in members:
        if member.suite:
            _skip(work, member, "unchanged", "It has a suite.")
        elif _is_valid(work, member) and member.skill:
            work.requests.append(
                draft_request(member.skill, spec(member.skill, member.folder), options)
            )
    return work


def listings(members: Sequence[RepositorySkill]) -> list[SkillListing]:
    by_name = {
        member.name: SkillListing.of(
            member.skill, [query.text for query in member.queries if query.should_trigger]
        )
        for member in members
        if member.skill and member.skill.kind is Kind.SKILL
    }
    return list(by_name.values())


def _is_left_to_its_skills(
    plugin: RepositorySkill, old: RepositorySkill, members: Sequence[RepositorySkill]
) -> bool:
    """A run of the whole plugin would pay for the same change again."""
    if not (plugin.skill and old.skill and plugin.skill.parts):
        return False
    measured = {each.name for each in members if each.suite}
    parts = (each for each in plugin.skill.parts if each.kind is PartKind.SKILL)
    folders = [posixpath.dirname(each.path) for each in parts if each.name in measured]
    changed = {*plugin.skill.files_unlike(old.skill), *old.skill.files_unlike(plugin.skill)}
    has_other_parts = {*map(str, plugin.skill.parts)} != {*map(str, old.skill.parts)}
    return bool(changed) and not has_other_parts and all(is_inside(p, folders) for p in changed)


def _is_in_a_measured_plugin(member: RepositorySkill, members: Sequence[RepositorySkill]) -> bool:
    own = member.skill.files.get("SKILL.md") if member.skill else None
    plugins = (each.skill for each in members if each.skill and each.suite and each.skill.parts)
    return any(own == each.files[path] for each in plugins for path in each.members)


def _is_valid(work: Work, member: RepositorySkill) -> bool:
    work.warnings += member.warnings
    if member.errors:
        _skip(work, member, "invalid", member.faults)
    return not member.errors


def _requests_of(
    member: RepositorySkill,
    old: RepositorySkill | None,
    members: Sequence[RepositorySkill],
    options: Sequence[Options],
    rules: Rules,
) -> Iterator[RunRequest]:
    assert member.skill is not None
    # The earlier suite is preferred, so that a change cannot weaken its own test.
    suite = (old and old.suite) or member.suite
    queries = _queries_for(member, old)
    baseline = old.skill if old else None
    for choices in options:
        if suite:
            comparison = Comparison(
                member.skill,
                suite,
                baseline,
                queries=member.queries,
                has_trigger_check=can_show_a_loss(queries),
                is_an_edit=True,
                is_one_of_many=True,
            )
            yield comparison_request(comparison, choices, rules)
        is_listed = baseline and baseline.kind is Kind.SKILL
        if (
            baseline
            and is_listed
            and foreseen.is_listed_otherwise(member.skill, baseline, is_an_edit=True)
        ):
            rivals = _with_likely_queries(listings(members), member.skill)
            if queries or any(rival.queries for rival in rivals):
                unrepeated = choices.changed(
                    runs=None, max_tokens=None, gate=None, strict=choices.fails_on_blind_spots
                )
                yield triggers_request(member.skill, queries, rivals, unrepeated, baseline, rules)


def _queries_for(member: RepositorySkill, old: RepositorySkill | None) -> tuple[Query, ...]:
    """The earlier queries are preferred too, unless they are too few to show anything."""
    earlier = old.queries if old else ()
    is_too_few = not can_show_a_loss(earlier) and can_show_a_loss(member.queries)
    return member.queries if is_too_few or not earlier else earlier


def _blind_spots_without_a_suite(
    member: RepositorySkill, old: RepositorySkill | None
) -> Iterator[BlindSpot]:
    assert member.skill is not None
    skill, before = member.skill, old.skill if old else None
    if (
        not before
        or skill.body != before.body
        or skill.files_unlike(before)
        or before.files_unlike(skill)
    ):
        yield BlindSpot(
            kind=Blindness.NO_SUITE,
            detail="It has no suite, so nothing measured it.",
            fix="Add a tasks.yaml, or have one drafted with `skilleval eval generate`.",
        )
    if not can_show_a_loss(_queries_for(member, old)):
        yield from foreseen.of_listing(skill, before, is_an_edit=True)
    if before:
        yield from foreseen.of_host_features(skill, before)


def _with_likely_queries(everyone: Sequence[SkillListing], skill: Skill) -> list[SkillListing]:
    def words(text: str) -> set[str]:
        return set(re.findall(r"\w{4,}|[^\x00-\u2fff]", text.casefold()))

    rivals = [each for each in everyone if each.name != skill.name]
    described = words(skill.listing)
    texts = [text for rival in rivals for text in rival.queries]
    likely = set(sorted(texts, key=lambda text: -len(words(text) & described))[:RIVAL_QUERIES])
    return [
        rival.model_copy(update={"queries": tuple(q for q in rival.queries if q in likely)})
        for rival in rivals
    ]


def _skip(
    work: Work, member: RepositorySkill, status: str, reason: str, *blind_spots: BlindSpot
) -> None:
    entry = {"skill": member.name, "status": status, "reason": reason, "blind_spots": blind_spots}
    work.skipped.append(SkippedSkill.model_validate(entry))
