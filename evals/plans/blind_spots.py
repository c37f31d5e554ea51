"""A blind spot is something that bears on a result, and that the run could not see."""

from collections.abc import Iterable
from enum import StrEnum
from textwrap import indent

from evals.plans.permissions import Permission
from judges.values import Text, Value

MOST_NAMED = 5


class Blindness(StrEnum):
    """Scripts rely on these values."""

    SCRIPT_NOT_RUN = "script-not-run"
    SCRIPT_FAILED = "script-failed"
    FILE_NOT_READ = "file-not-read"
    DESCRIPTION_UNTESTED = "description-untested"
    HOST_FEATURE = "host-feature"
    PART_NOT_INSTALLED = "part-not-installed"
    PART_NOT_USED = "part-not-used"
    CHANGE_NOT_MEASURED = "change-not-measured"
    NO_SUITE = "no-suite"
    NO_WORKSPACE = "no-workspace"
    CUT_OFF = "cut-off"
    MODEL_CHANGED = "model-changed"
    EMPTY_ANSWERS = "empty-answers"
    COMMANDS_REFUSED = "commands-refused"
    PROGRAM_MISSING = "program-missing"
    LIBRARY_MISSING = "library-missing"
    HOST_REFUSED = "host-refused"
    USER_MISSING = "user-missing"
    SERVICE_MISSING = "service-missing"
    HISTORY_MISSING = "history-missing"
    REMOTE_MISSING = "remote-missing"
    LOST_BETWEEN_COMMANDS = "lost-between-commands"
    CALL_UNMATCHED = "call-unmatched"
    ENDLESS = "endless"
    SKILL_LEAKED = "skill-leaked"
    JUDGE_CANNOT_TELL = "judge-cannot-tell"
    UNREADABLE_OUTPUT = "unreadable-output"
    PAGE_NOT_SEEN = "page-not-seen"
    ACTIONS_UNSEEN = "actions-unseen"
    CHECK_NOT_MADE = "check-not-made"
    TESTS_NEVER_PASSED = "tests-never-passed"
    UNSCORED_TASK = "unscored-task"
    SUSPECT_TASK = "suspect-task"


class Remedy(Value):
    """This is the part of a fix that another run can apply. Each choice is an option's."""

    runner: str | None = None
    runs: str | None = None
    max_tokens: int | None = None
    fresh: bool | None = None
    permissions: tuple[Permission, ...] = ()

    @property
    def choices(self) -> dict[str, object]:
        return self.model_dump(exclude={"permissions"}, exclude_none=True)


class BlindSpot(Value):
    kind: Blindness
    # Each is one or more whole sentences.
    detail: Text
    fix: Text
    # The fix may end with these lines for a tasks.yaml.
    yaml: Text = ""
    remedy: Remedy | None = None

    def __str__(self) -> str:
        return f"{self.detail} {self.whole_fix}"

    @property
    def whole_fix(self) -> str:
        return f"{self.fix}\n{indent(self.yaml.rstrip(), '  ')}" if self.yaml else self.fix

    def as_published(self) -> dict[str, str]:
        return {"kind": self.kind, "detail": self.detail, "fix": self.whole_fix}

    def of_skill(self, name: str) -> "BlindSpot":
        """Name the skill, for a list that is about several."""
        return self.model_copy(update={"detail": f"{name}: {self.detail}"})


def named(names: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(names))
    more = f" and {len(distinct) - MOST_NAMED:,} more" if len(distinct) > MOST_NAMED else ""
    return ", ".join(distinct[:MOST_NAMED]) + more
