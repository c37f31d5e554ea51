"""From a library to the jobs of a batch."""

import re
from collections.abc import Callable, Iterator, Sequence

from evals.batches.version_matching import is_unchanged, predecessors
from evals.formats.repository_skills import RepositorySkill
from evals.formats.skill import Skill
from evals.plans.checks import draft_job, triggers_job
from evals.plans.comparison import Comparison
from evals.plans.job import Job, Jobs, SkippedSkill
from evals.plans.options import OptionError, Options
from evals.plans.planning import comparison_job
from evals.runners.drafting import DraftSpec
from evals.runners.rules import Rules
from evals.runners.triggering import SkillListing

# Of the rivals' queries, only those most like an edited description are worth asking.
RIVAL_QUERIES = 30
# A change is on no main branch yet, unless it says so.
CHANGES_BRANCH = "changes"


def library_jobs(
    members: Sequence[RepositorySkill],
    options: Sequence[Options],
    rules: Rules,
    before: Sequence[RepositorySkill] | None = None,
) -> Jobs:
    """One job for each skill and each of `options`. With `before`, for the changed skills only."""
    found, earlier = Jobs(), predecessors(members, before or ())
    for member in members:
        old = earlier.get(member.folder)
        if old and is_unchanged(member, old):
            _leave_out(found, member, "unchanged", "It has not changed.")
        elif _is_valid(found, member):
            try:
                found.jobs += list(_jobs_of(member, old, members, options, rules))
            except OptionError as error:
                if error.field in ("model", "judge_model"):
                    raise
                _leave_out(found, member, "invalid", str(error))
                continue
            if not (member.suite or (old and old.suite)):
                _leave_out(found, member, "not-measured", "It has no suite.")
                found.without_suites += [member.skill] if member.skill else []
    matched = {member.folder for member in earlier.values()}
    for member in before or ():
        if member.folder not in matched:
            _leave_out(found, member, "removed", "It is no longer there.")
    return found


def draft_jobs(
    members: Sequence[RepositorySkill], brief: Callable[[Skill, str], DraftSpec], options: Options
) -> Jobs:
    """For the skills that have no suite. `brief` is given each one, and its folder."""
    found = Jobs()
    for member in members:
        if member.suite:
            _leave_out(found, member, "unchanged", "It has a suite.")
        elif _is_valid(found, member) and member.skill:
            found.jobs.append(draft_job(member.skill, brief(member.skill, member.folder), options))
    return found


def listings(members: Sequence[RepositorySkill]) -> list[SkillListing]:
    by_name = {
        member.name: SkillListing(
            name=member.name,
            description=member.skill.description,
            queries=tuple(query.text for query in member.queries if query.should_trigger),
        )
        for member in members
        if member.skill
    }
    return list(by_name.values())


def _is_valid(found: Jobs, member: RepositorySkill) -> bool:
    found.warnings += member.warnings
    if member.errors:
        _leave_out(found, member, "invalid", member.faults)
    return not member.errors


def _jobs_of(
    member: RepositorySkill,
    old: RepositorySkill | None,
    members: Sequence[RepositorySkill],
    options: Sequence[Options],
    rules: Rules,
) -> Iterator[Job]:
    assert member.skill is not None
    # As they were, so that a change cannot weaken its own test.
    suite, queries = (old and old.suite) or member.suite, (old and old.queries) or member.queries
    baseline = old.skill if old else None
    for choices in options:
        if suite:
            comparison = Comparison(member.skill, suite, baseline, queries=member.queries)
            yield comparison_job(comparison, choices, rules)
        if baseline and baseline.description != member.skill.description:
            rivals = _with_likely_queries(listings(members), member.skill)
            if queries or any(rival.queries for rival in rivals):
                unrepeated = choices.changed(runs=None, max_tokens=None, gate=None)
                yield triggers_job(member.skill, queries, rivals, unrepeated, baseline)


def _with_likely_queries(everyone: Sequence[SkillListing], skill: Skill) -> list[SkillListing]:
    def words(text: str) -> set[str]:
        return set(re.findall(r"\w{4,}|[^\x00-\u2fff]", text.casefold()))

    rivals, described = (
        [each for each in everyone if each.name != skill.name],
        words(skill.description),
    )
    texts = [text for rival in rivals for text in rival.queries]
    likely = set(sorted(texts, key=lambda text: -len(words(text) & described))[:RIVAL_QUERIES])
    return [
        rival.model_copy(update={"queries": tuple(q for q in rival.queries if q in likely)})
        for rival in rivals
    ]


def _leave_out(found: Jobs, member: RepositorySkill, status: str, reason: str) -> None:
    entry = {"skill": member.name, "status": status, "reason": reason}
    found.left_out.append(SkippedSkill.model_validate(entry))
