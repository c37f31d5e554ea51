"""A task, whichever file format it came from."""

from typing import Literal

from judges.values import Text, Value


class Turn(Value):
    role: Literal["user", "assistant"]
    content: Text


class Assertions(Value):
    must_contain: tuple[Text, ...] = ()
    must_not_contain: tuple[Text, ...] = ()
    regex_match: tuple[Text, ...] = ()
    min_length: int | None = None
    max_length: int | None = None

    hashed_at_default = (
        "must_contain",
        "must_not_contain",
        "regex_match",
        "min_length",
        "max_length",
    )

    @property
    def count(self) -> int:
        lengths = sum(limit is not None for limit in (self.min_length, self.max_length))
        return len(self.must_contain + self.must_not_contain + self.regex_match) + lengths


class Dimension(Value):
    name: Text
    description: Text
    max_score: float
    pass_or_fail: bool = False

    hashed_at_default = ("pass_or_fail",)

    @property
    def label(self) -> str:
        """An expectation's name is only a number, so a reader knows it by its sentence."""
        return self.description if self.pass_or_fail else self.name


class Rubric(Value):
    """What a graded answer is marked on. Only the judge sees it."""

    dimensions: tuple[Dimension, ...]
    guidance: Text = ""
    pass_threshold: float | None = None
    minimum_delta: float | None = None

    hashed_at_default = ("guidance", "pass_threshold", "minimum_delta")


class Task(Value):
    id: Text
    # A plain prompt is one user turn. The last turn is always the user's.
    turns: tuple[Turn, ...]
    context: Text = ""
    skill_target: Text | None = None
    assertions: Assertions = Assertions()
    rubric: Rubric | None = None
    # This maps each starting file's path in the workspace to its path among the suite's files.
    files: dict[str, str] = {}

    hashed_at_default = ("context", "skill_target", "assertions", "rubric", "files")

    @property
    def prompt(self) -> str:
        return self.turns[-1].content
