"""An answer is what a runner produces."""

from typing import Literal

from evals.providers.messages import Message
from judges.values import Text, Value


class Answer(Value):
    """A refusal, an empty text and a text cut off at the limit are all answers."""

    text: Text
    stop: Literal["finished", "cut-off", "refused"]
    # An agent's answer has its changes and every turn after the task. `text` is its last message.
    diff: Text | None = None
    transcript: tuple[Message, ...] = ()
    # This names the limit that cut an agent off, in words.
    limit_met: str = ""

    hashed_at_default = ("diff", "transcript", "limit_met")

    @property
    def judged_text(self) -> str:
        """The text that judges and assertions see. A transcript would give the arm away."""
        if self.diff is None:
            return self.text
        return f"Changes:\n{self.diff or '(none)'}\n\nFinal message:\n{self.text}"
