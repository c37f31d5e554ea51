"""What the engine gives a step to work with: a way to call models, and to read stored files."""

from collections.abc import Callable, Mapping
from typing import Protocol, TypeVar

from evals.documents import Stored
from evals.providers.messages import Relayed, Reply, Request
from judges.values import Value

Reading = TypeVar("Reading")
# This gives the content of stored files, from their paths and digests.
FileReader = Callable[[Mapping[str, str]], dict[str, bytes]]


class ModelCaller(Protocol):
    """All of a step's calls go through one of these, which reuses, meters and stores them."""

    def ask(self, request: Request) -> Reply: ...

    def ask_and_read(self, request: Request, read: Callable[[Reply], Reading]) -> Reading:
        """Ask again for as long as `read` raises UnusableReplyError, up to a limit."""

    def with_extra_key(self, extra_key: str) -> "ModelCaller":
        """Give a caller that reuses only calls made under this key.

        The key stands for inputs that the request itself does not show.
        """

    def following(self, extra_key: str, baselines_key: str) -> "ModelCaller":
        """Give a caller that takes the baseline's replies while its requests are the same."""

    @property
    def has_only_followed(self) -> bool:
        """Whether the step has had replies, and all of them were the baseline's."""

    def for_the_simulator(self) -> "ModelCaller":
        """Give a caller whose calls both arms of the pair share, and that count for neither."""

    def saved_tool_results(self, shape: type[Stored]) -> Stored | None:
        """Give the tool results saved with the latest call, if that call was reused."""

    def save_tool_results(self, results: Value) -> None:
        """Keep these with the latest call, so that a replay asks the same next question."""

    def whole_answer(
        self,
        model: str,
        shape: type[Stored],
        make: Callable[[], Stored],
        is_usable: Callable[[Stored], bool] = bool,
    ) -> Stored:
        """Give a usable finished answer that has the caller's key, or make one and store it."""

    def relay(self, relayed: Relayed) -> Reply:
        """Pass on a real client's request, while a whole answer is being made."""

    def wait(self, seconds: float) -> None:
        """Sleep, and raise if the step is no longer wanted."""
