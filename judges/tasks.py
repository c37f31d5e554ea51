"""A task, whichever file format it came from."""

from typing import Literal

from judges.values import Text, Value


class Turn(Value):
    role: Literal["user", "assistant"]
    content: Text


class FilePattern(Value):
    # This is a glob within the workspace. A document is searched as the text that a judge sees.
    path: Text
    pattern: Text


class Assertions(Value):
    """Every pattern is a JavaScript one, and every path a glob in which `**` crosses folders."""

    must_contain: tuple[Text, ...] = ()
    must_not_contain: tuple[Text, ...] = ()
    regex_match: tuple[Text, ...] = ()
    min_length: int | None = None
    max_length: int | None = None
    regex_not_match: tuple[Text, ...] = ()
    # These are about the workspace as the answer left it, starting files included.
    file_exists: tuple[Text, ...] = ()
    file_absent: tuple[Text, ...] = ()
    # Both of these fail where no file has the path.
    file_contains: tuple[FilePattern, ...] = ()
    file_not_contains: tuple[FilePattern, ...] = ()
    # These are patterns over the commands. One that was refused did not run, yet was attempted.
    ran: tuple[Text, ...] = ()
    did_not_run: tuple[Text, ...] = ()
    # No baseline could load the skill, so this is shown and never counts.
    loads_skill: bool | None = None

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
        on_text = self.must_contain + self.must_not_contain + self.regex_match
        return len(on_text + self.regex_not_match) + lengths + self.count_on_work

    @property
    def count_on_work(self) -> int:
        on_paths = len(self.file_exists + self.file_absent)
        on_contents = len(self.file_contains + self.file_not_contains)
        return on_paths + on_contents + len(self.ran + self.did_not_run)


class HiddenTests(Value):
    """A shell command that passes on exit 0. It runs once the answer is final."""

    command: Text
    # These are copied over the workspace first, and are given as a task's starting files are.
    files: dict[str, str] = {}
    seconds: int = 120
    # Files that would steer a test runner are set aside, except those that these globs match.
    keep: tuple[Text, ...] = ()


class Solution(Value):
    """A shell command that does the task. It is run only to check the tests, and by no arm."""

    command: Text
    files: dict[str, str] = {}


class MachineSettings(Value):
    """These are for a container that lasts for a whole answer, and in which any file may change.

    Its tests' files are given by their paths from its root, and the tests write a reward.
    """

    memory_mb: int
    # The answer's tools may take this long in all. With 0, the usual limit holds.
    seconds: float = 0
    # Where these are empty, the image's own hold.
    user: str = ""
    workdir: Text = ""
    environment: dict[Text, Text] = {}
    # An arm's skills are also shown in these folders, where the task expects them.
    skill_places: tuple[Text, ...] = ()
    tests_user: str = ""
    tests_environment: dict[Text, Text] = {}
    tests_have_network: bool = False


class Environment(Value):
    """A task runs in this image, which either has a name or is built."""

    image: str = ""
    # This is a path among `files`, which are the build's context.
    dockerfile: Text = ""
    files: dict[str, str] = {}
    digest: str = ""
    machine: MachineSettings | None = None

    @property
    def reference(self) -> str:
        return self.image or f"localhost/skilleval:task-{self.digest[:24]}"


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
    # A task may ask for a workspace though it starts with no file.
    asks_for_a_workspace: bool = False
    verify: HiddenTests | None = None
    # These name, in words, the checks or set-up of another tool's format that we cannot honour.
    not_honoured: tuple[Text, ...] = ()
    environment: Environment | None = None
    solution: Solution | None = None

    hashed_at_default = ("context", "skill_target", "assertions", "rubric", "files")

    @property
    def prompt(self) -> str:
        return self.turns[-1].content

    @property
    def machine(self) -> MachineSettings | None:
        return self.environment.machine if self.environment else None

    @property
    def needs_a_workspace(self) -> bool:
        return bool(self.files or self.asks_for_a_workspace or self.checks_work or self.environment)

    @property
    def checks_work(self) -> bool:
        return bool(self.verify or self.assertions.count_on_work)

    @property
    def checks_commands(self) -> bool:
        return bool(self.assertions.ran or self.assertions.did_not_run)

    @property
    def check_count(self) -> int:
        return self.assertions.count + bool(self.verify)

    @property
    def suite_paths(self) -> set[str]:
        """The paths, among the suite's files, of all that it names."""
        parts = (self, self.verify, self.environment, self.solution)
        return {path for part in parts if part for path in part.files.values()}
