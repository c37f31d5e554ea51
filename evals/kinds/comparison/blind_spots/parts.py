"""These blind spots are of a plugin's parts, and of instruction files."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence

from evals.formats.files.layout import is_inside
from evals.formats.files.text import as_text
from evals.formats.skills.kinds import Kind
from evals.formats.skills.plugin_parts import Part, PartKind
from evals.formats.skills.skill import Skill
from evals.kinds.comparison.blind_spots.changed_files import ChangedFile
from evals.kinds.comparison.blind_spots.observed import Activities
from evals.plans.blind_spots import Blindness, BlindSpot, Remedy, named
from evals.runners.arm import by_folder
from evals.runners.clients.runner import ClientRunner
from evals.runners.interface import Runner
from judges.pairs import Activity, Side

Chains = Mapping[Side, Sequence[Skill]]


def changed_parts(skills: Chains) -> dict[Side, list[Part]]:
    """Give those that are new or other in the candidate, and those that only the baseline has."""
    old, new = ([(p, p.digest(s.files)) for s in skills[side] for p in s.parts] for side in Side)
    known = {(str(part), digest) for part, digest in old}
    kept = {str(part) for part, _ in new}
    return {
        Side.BASELINE: [part for part, _ in old if str(part) not in kept],
        Side.CANDIDATE: [part for part, digest in new if (str(part), digest) not in known],
    }


def of_parts_left_out(skills: Chains, runners: Sequence[Runner]) -> Iterator[BlindSpot]:
    changed = changed_parts(skills)
    # A skill may well rely on an agent or a hook that both versions have.
    every = [*changed[Side.BASELINE], *(p for skill in skills[Side.CANDIDATE] for p in skill.parts)]
    if lacking := [str(p) for p in every if any(p.kind not in each.installs for each in runners)]:
        yield BlindSpot(
            kind=Blindness.PART_NOT_INSTALLED,
            detail=f"This runner cannot install the plugin's {named(lacking)}.",
            fix="Use --runner claude-code.",
            remedy=Remedy(runner="claude-code"),
        )
    before = {str(part) for skill in skills[Side.BASELINE] for part in skill.parts}
    servers = (each for each in changed[Side.CANDIDATE] if each.kind is PartKind.SERVER)
    if edited := [each.name for each in servers if str(each) in before]:
        yield BlindSpot(
            kind=Blindness.PART_NOT_INSTALLED,
            detail=f"The server {named(edited)} has changed, and the same mock stands in for both.",
            fix="Test the server by itself.",
        )


def parts_denied(skills: Chains, runners: Sequence[Runner]) -> dict[Side, frozenset[str]]:
    def lacking(side: Side) -> frozenset[str]:
        parts = (part for skill in skills[side] for part in skill.parts)
        return frozenset(str(p) for p in parts if any(p.kind not in r.installs for r in runners))

    return {side: lacking(side) for side in Side if lacking(side)}


def parts_to_exercise(skills: Chains, runners: Sequence[Runner]) -> dict[Side, frozenset[str]]:
    """Only a real client has a choice. Against nothing, a report only names the unused parts."""
    client = next((each for each in runners if isinstance(each, ClientRunner)), None)
    if client is None:
        return {}
    changed = changed_parts(skills) if skills[Side.BASELINE] else {side: [] for side in Side}
    found = {side: {str(p) for p in changed[side] if p.kind in client.installs} for side in Side}
    watched = client.parts.get(Side.CANDIDATE, ())
    found[Side.CANDIDATE] |= {str(p) for p in watched if p.kind == Kind.INSTRUCTIONS and p.marks}
    return {side: frozenset(parts) for side, parts in found.items() if parts}


def is_at_stake(file: ChangedFile, skills: Chains, runners: Sequence[Runner]) -> bool:
    """Say whether an answer has to use this file itself for its change to be measured."""
    skill = by_folder(skills[file.side])[file.folder]
    if skill.kind is Kind.INSTRUCTIONS:
        clients = (each.client.client for each in runners if isinstance(each, ClientRunner))
        return any(not each.reads_more_instructions for each in clients)
    if skill.kind is Kind.SKILL:
        return True
    if not skills[Side.BASELINE] or any(file.path in (p.path, *p.code) for p in skill.parts):
        return False
    folders = [posixpath.dirname(p.path) for p in skill.parts if p.kind is PartKind.SKILL]
    name = posixpath.basename(file.path)
    guides = (data for path, data in skill.files.items() if is_inside(path, folders))
    texts = [skill.body, *(as_text(each) or "" for each in guides)]
    return is_inside(file.path, folders) or any(name in text for text in texts)


def of_unused_parts(
    wanted: Mapping[Side, frozenset[str]], activities: Activities
) -> Iterator[BlindSpot]:
    unused = [
        f"{part}{' (removed)' * (side is Side.BASELINE)}"
        for side, parts in wanted.items()
        for part in sorted(parts - activities[side].parts_used)
    ]
    if unused:
        yield BlindSpot(
            kind=Blindness.PART_NOT_USED,
            detail=f"No answer used the {named(unused)}, so nothing measured that.",
            fix="Add a task that needs it.",
        )


def of_failing_parts(both: Activity) -> Iterator[BlindSpot]:
    if both.failed_hooks:
        yield BlindSpot(
            kind=Blindness.SCRIPT_FAILED,
            detail=f"The plugin's hook for {named(sorted(both.failed_hooks))} ended with an error.",
            fix="Mend it, or install what it needs. It has no network and a read-only plugin.",
        )
    if both.missing_skills:
        yield BlindSpot(
            kind=Blindness.PART_NOT_INSTALLED,
            detail=f"The skill asks for {named(sorted(both.missing_skills))}, which was not there.",
            fix="Measure the whole plugin with --whole, or chain that skill with --skill.",
        )
