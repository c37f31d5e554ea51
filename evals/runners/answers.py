"""An answer is what a runner produces."""

from typing import Literal

from evals.providers.messages import Message
from judges.pairs import Activity
from judges.values import Text, Value


class Answer(Value):
    """A refusal, an empty text and a text cut off at the limit are all answers."""

    text: Text
    stop: Literal["finished", "cut-off", "refused"]
    # An agent's answer has its changes.
    diff: Text | None = None
    # An answer that had tools has every turn after the task. `text` is its last message.
    transcript: tuple[Message, ...] = ()
    # This names the limit that cut an agent off, in words.
    limit_met: str = ""
    activity: Activity | None = None

    hashed_at_default = ("diff", "transcript", "limit_met")

    @property
    def never_began(self) -> bool:
        """Whether the output limit came before any text or work, as when thinking uses it up."""
        ended_on_a_reply = not self.transcript or self.transcript[-1].role == "assistant"
        return self.stop == "cut-off" and ended_on_a_reply and self.is_blank

    @property
    def is_blank(self) -> bool:
        return not (self.text.strip() or self.diff)

    @property
    def judged_text(self) -> str:
        """The text that judges and assertions see. A transcript would give the arm away."""
        if self.diff is None:
            return self.text
        return f"Changes:\n{self.diff or '(none)'}\n\nFinal message:\n{self.text}"
