"""A task, whichever file format it came from."""

from typing import Annotated, Literal

from pydantic import StringConstraints

from judges.counterparts import Mocks, User
from judges.values import Text, Value

CommitId = Annotated[str, StringConstraints(pattern=r"^([0-9a-f]{40})?$")]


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
    # These are patterns over a tool's name and arguments.
    called: tuple[Text, ...] = ()
    did_not_call: tuple[Text, ...] = ()
    # Loading or reading a skill counts towards neither of these.
    max_tool_calls: int | None = None
    max_turns: int | None = None
    # The checks on text then see all that the answer said, and not only its final message.
    all_messages: bool = False

    @property
    def count(self) -> int:
        limits = (self.min_length, self.max_length, self.max_tool_calls, self.max_turns)
        lengths = sum(limit is not None for limit in limits)
        on_text = self.must_contain + self.must_not_contain + self.regex_match
        on_calls = len(self.called + self.did_not_call)
        return len(on_text + self.regex_not_match) + lengths + on_calls + self.count_on_work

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


class ContainerSettings(Value):
    """These are for a container that lasts for a whole answer, and in which any file may change.

    Its tests' files are given by their paths from its root, and the tests write a reward.
    """

    memory_mb: int
    # With 0, the task sets no limit.
    cpus: float = 0
    storage_mb: int = 0
    # The answer's tools may take this long in all. With 0, the usual limit holds.
    seconds: float = 0
    # Where these are empty, the image's own hold.
    user: str = ""
    workdir: Text = ""
    environment: dict[Text, Text] = {}
    # An arm's skills are also shown in these folders, where the task expects them.
    skill_places: tuple[Text, ...] = ()
    # The answer begins once this command passes, which it must within these seconds.
    health_check: Text = ""
    health_seconds: float = 0
    # The task keeps itself to these hosts, whichever others the user allows.
    only_hosts: tuple[Text, ...] | None = None
    # Its files show that an answer is likely to ask for these.
    wanted_hosts: tuple[Text, ...] = ()
    tests_user: str = ""
    tests_environment: dict[Text, Text] = {}
    tests_have_network: bool = False
    tests_only_hosts: tuple[Text, ...] | None = None
    tests_wanted_hosts: tuple[Text, ...] = ()


class Environment(Value):
    """A task runs in this image, which either has a name or is built."""

    image: str = ""
    # This is a path among `files`, which are the build's context.
    dockerfile: Text = ""
    files: dict[str, str] = {}
    digest: str = ""
    machine: ContainerSettings | None = None

    @property
    def reference(self) -> str:
        return self.image or f"localhost/skilleval:task-{self.digest[:24]}"


class Revision(Value):
    """A task starts from this commit of a repository, with its history."""

    # These are as the suite wrote them.
    path: Text = ""
    url: Text = ""
    ref: Text = ""
    # A URL's commit is looked up when a run is planned.
    commit: CommitId = ""
    branch: Text = "main"
    other_branches: dict[Text, CommitId] = {}
    # The suite, its hidden tests and its solutions lie at these paths of the repository.
    withheld: tuple[Text, ...] = ()
    # A repository that is not the suite's own is another clone of it if it has held this file.
    withheld_if_it_held: Text = ""

    @property
    def branches(self) -> dict[str, str]:
        return {self.branch: self.commit, **self.other_branches}

    @property
    def bare(self) -> "Revision":
        """It without what only says how the suite names it, and where the suite lies."""
        return Revision(**self.model_dump(include={"url", "commit", "branch", "other_branches"}))


class Dimension(Value):
    name: Text
    description: Text
    max_score: float
    pass_or_fail: bool = False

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
    repository: Revision | None = None
    # Large folders of starting files are kept as commits, by their paths in the workspace.
    folders: dict[Text, CommitId] = {}
    # These commands run once, and every answer starts from what they leave.
    setup: tuple[Text, ...] = ()
    env: dict[Text, Text] = {}
    # The answer may reach the hosts that the user allows.
    network: bool = False
    user: User | None = None
    mocks: Mocks = Mocks()
    # These only choose tasks for a run, and bear on no answer.
    tags: tuple[Text, ...] = ()

    @property
    def prompt(self) -> str:
        return self.turns[-1].content

    @property
    def machine(self) -> ContainerSettings | None:
        return self.environment.machine if self.environment else None

    @property
    def needs_a_workspace(self) -> bool:
        """Chat can be given mock commands too, though a skill's scripts could not call them."""
        return self.works_on_files or bool(self.mocks.commands)

    @property
    def works_on_files(self) -> bool:
        has_a_start = self.files or self.is_staged or self.network or self.environment
        return bool(has_a_start or self.asks_for_a_workspace or self.checks_work)

    @property
    def needs_the_simulator(self) -> bool:
        return bool((self.user and self.user.knows) or self.mocks.simulated)

    @property
    def is_staged(self) -> bool:
        """Whether its starting state takes work to make, and is kept."""
        return bool(self.repository or self.folders or self.setup)

    @property
    def start_as_written(self) -> dict[str, object]:
        """Its repository, set-up, variables and network, whichever commit they come to."""
        source = self.repository and self.repository.model_dump(include={"path", "url", "ref"})
        return {"repository": source} | self.model_dump(include={"setup", "env", "network"})

    @property
    def commits(self) -> set[str]:
        """The commits that it needs, apart from a URL's."""
        is_local = self.repository and not self.repository.url
        branches = self.repository.branches if self.repository and is_local else {}
        return {*branches.values(), *self.folders.values()}

    @property
    def checks_work(self) -> bool:
        return bool(self.verify or self.assertions.count_on_work)

    @property
    def checks_files(self) -> bool:
        wanted = self.assertions
        return wanted.count_on_work > len(wanted.ran + wanted.did_not_run)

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
