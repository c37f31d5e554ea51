"""A client's requests and events show which parts of a plugin, or which instructions, it used."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from evals.clients.event_log import EventLog
from evals.evidence.activity import missing_libraries, missing_programs
from evals.formats.skills.kinds import Kind
from evals.formats.skills.plugin_parts import PartKind
from evals.formats.skills.skill import Skill
from evals.providers.messages import Request
from evals.runners import loading
from judges.counterparts import tool_name
from judges.pairs import Activity
from judges.values import Text, Value

# A hook exits with 2 to stop what it was asked about.
_ORDERLY_EXITS = (0, 2)


class InstalledPart(Value):
    # This is a PartKind, or that of an instruction file.
    kind: str
    name: Text
    marks: tuple[Text, ...] = ()

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"


def parts_to_watch(skill: Skill, shown_anyway: Sequence[str]) -> Iterator[InstalledPart]:
    if skill.kind is Kind.INSTRUCTIONS:
        marks = loading.marks_of(skill.body, shown_anyway)
        yield InstalledPart(kind=skill.kind, name=skill.name, marks=marks)
    listed = [*shown_anyway, *(each.description for each in skill.parts)]
    for part in {str(each): each for each in skill.parts}.values():
        # Several agents are often written from one template.
        others = [each.body for each in skill.parts if each.body != part.body]
        is_written = part.path.endswith(".md")
        marks = loading.marks_of(part.body, [*listed, *others]) if is_written else ()
        yield InstalledPart(kind=part.kind, name=part.name, marks=marks)


@dataclass
class PartsWatcher:
    parts: Sequence[InstalledPart]
    _shown: set[str] = field(default_factory=set)

    def look_at(self, request: Request) -> None:
        """An agent's instructions are its subagent's system prompt."""
        waiting = [each for each in self.parts if each.marks and str(each) not in self._shown]
        told = (each.text for each in request.messages if each.role == "user")
        letters = loading.letters_of(" ".join([request.system, *told])) if waiting else ""
        self._shown.update(str(each) for each in waiting if loading.are_among(letters, each.marks))

    def activity(self, log: EventLog, service_calls: Sequence[str]) -> Activity:
        def was_used(part: InstalledPart) -> bool:
            if part.kind == PartKind.HOOK:
                return any(each.event == part.name for each in log.hooks)
            if part.kind == PartKind.SERVER:
                return any(each.startswith(tool_name(part.name, "")) for each in service_calls)
            return str(part) in self._shown

        events = {each.name for each in self.parts if each.kind == PartKind.HOOK}
        failed = [h for h in log.hooks if h.event in events and h.exit_code not in _ORDERLY_EXITS]
        errors = "\n".join(each.errors for each in failed)
        return Activity(
            parts_used=frozenset(str(each) for each in self.parts if was_used(each)),
            failed_hooks=frozenset(each.event for each in failed),
            missing=frozenset(missing_programs(errors)),
            missing_libraries=frozenset(missing_libraries(errors)),
        )
