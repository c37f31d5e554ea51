"""A pair is both arms' answers to one task in one round."""

from collections.abc import Collection
from enum import StrEnum

from judges.assertions import Check
from judges.values import Text, TextSet, Value

# A page lacks the first where no Chromium can start, and the second where it met a limit of ours.
A_BROWSER, A_PICTURE = "a browser", "a picture"


class Side(StrEnum):
    BASELINE = "baseline"
    CANDIDATE = "candidate"

    @property
    def other(self) -> "Side":
        return Side.BASELINE if self is Side.CANDIDATE else Side.CANDIDATE


class Activity(Value):
    """This is what an answer did that shows how much of a skill was put to the test."""

    # These are paths in the folder of skills. A file counts as read once its end has been seen.
    files_read: TextSet = frozenset()
    scripts_tried: TextSet = frozenset()
    # These are the ones among them that ended with exit code 0.
    scripts_run: TextSet = frozenset()
    ran_a_command: bool = False
    # These name programs.
    refused: TextSet = frozenset()
    missing: TextSet = frozenset()
    missing_libraries: TextSet = frozenset()
    refused_hosts: TextSet = frozenset()
    # Its skill works through these services, or git's history, and the task gave it none.
    unmet_needs: TextSet = frozenset()
    missing_tools: TextSet = frozenset()
    # No mock had a reply to these calls.
    unmatched_calls: TextSet = frozenset()
    # These calls of git failed, as the repository has no remote.
    calls_without_a_remote: TextSet = frozenset()
    # An earlier command left these behind, and our agent's sandbox did not keep them.
    lost_between_commands: TextSet = frozenset()
    # It stopped on a question with its work undone, and nobody was there to reply.
    awaits_a_reply: bool = False
    user_turns: int = 0
    # A real client used these parts of a plugin, each given by its kind and its name.
    parts_used: TextSet = frozenset()
    # The plugin's hooks for these events ended with an error.
    failed_hooks: TextSet = frozenset()
    # Its skill told it to load these others, which were not installed.
    missing_skills: TextSet = frozenset()
    # Of the refused programs, its skill asks for these.
    refused_though_needed: TextSet = frozenset()
    # The answer made these files, and a judge is not shown all that they hold.
    unreadable_outputs: TextSet = frozenset()
    # Its pages were drawn without these hosts and files, or lack A_BROWSER or A_PICTURE.
    lacked_by_pages: TextSet = frozenset()
    # This says why the machine that ran it had no sandbox for its commands.
    sandbox_problem: Text = ""
    # These are the ids of images that were pulled by a name, which may later stand for others.
    pulled_images: TextSet = frozenset()
    # A client did not report what its subagents did.
    has_unseen_actions: bool = False
    # The baseline was shown the candidate's text, which lay in the task's project.
    saw_the_candidate: bool = False
    # Only a real client has a choice in this. Of several answers, it says whether any did.
    loaded_the_skill: bool | None = None

    @property
    def denied(self) -> frozenset[str]:
        """What it needed, and the setting did not give it."""
        programs = self.missing | self.missing_libraries | self.refused_though_needed
        services = (
            self.unmet_needs | self.missing_tools | self.unmatched_calls | self.missing_skills
        )
        reply = frozenset(["a reply"] * self.awaits_a_reply)
        remote = frozenset(["a remote"] * bool(self.calls_without_a_remote))
        of_the_sandbox = self.refused_hosts | self.lacked_by_pages | self.lost_between_commands
        return programs | services | reply | remote | of_the_sandbox

    @classmethod
    def combined(cls, activities: Collection["Activity"]) -> "Activity":
        loads = [each.loaded_the_skill for each in activities if each.loaded_the_skill is not None]
        sets = {
            name: frozenset().union(*(getattr(each, name) for each in activities))
            for name, field in cls.model_fields.items()
            if isinstance(field.default, frozenset)
        }
        return cls(
            sandbox_problem=max((each.sandbox_problem for each in activities), default=""),
            has_unseen_actions=any(each.has_unseen_actions for each in activities),
            saw_the_candidate=any(each.saw_the_candidate for each in activities),
            loaded_the_skill=any(loads) if loads else None,
            awaits_a_reply=any(each.awaits_a_reply for each in activities),
            user_turns=sum(each.user_turns for each in activities),
            ran_a_command=any(each.ran_a_command for each in activities),
            **sets,
        )


class Outcome(Value):
    """An outcome says how a scored pair came out."""

    score: float
    # This is the score, capped where the candidate missed a hard requirement.
    diff: float
    reasoning: str
    checks: dict[Side, tuple[Check, ...]]
    cut_off: tuple[Side, ...] = ()
    # These say in words what cut each answer off.
    limits_met: tuple[str, ...] = ()
    # Neither answer has any text, or changed any file.
    is_blank: bool = False
    # An answer that had tools has one of these.
    activities: dict[Side, Activity] = {}
    # A graded pair has points for each dimension.
    points: dict[Side, dict[str, float]] = {}
    # This is the judge's own score, before assertions bore on it.
    judged: float | None = None
    # These are None where the pair cannot show the judge's habit.
    orders_agree: bool | None = None
    by_position: bool | None = None
    by_length: bool | None = None
    # A pair that was judged in one order says whether the answer that was shown first won.
    first_won: bool | None = None
    # This is the log of the candidate's length over the baseline's, where a pairwise judge alone
    # decided between two whole answers.
    length_ratio: float | None = None
    # The edit never reached the model, so the candidate's answer is the baseline's.
    is_exact_tie: bool = False

    def was_denied(self, side: Side) -> bool:
        """What both arms lacked put neither at a disadvantage."""
        own, other = (self.activities.get(each, Activity()) for each in (side, side.other))
        return bool(own.denied - other.denied)
