"""What a runner produces."""

from typing import Literal

from judges.values import Text, Value


class Answer(Value):
    """A refusal, an empty text and a text cut off at the limit are all answers."""

    text: Text
    stop: Literal["finished", "cut-off", "refused"]
