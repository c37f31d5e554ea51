"""A task's user, for the length of one answer."""

from dataclasses import dataclass, field

from evals.evidence.actions import Action
from evals.numbers import counted
from evals.runners.counterparts.simulator import Blocks, Simulator
from judges.counterparts import User


@dataclass
class UserRole:
    user: User
    # This is the task's own conversation, which ends with the request.
    opening: Blocks
    simulator: Simulator | None
    turns: list[Action] = field(default_factory=list)
    # This names the limit past which they were still needed, in words.
    limit_met: str = ""

    def reply_to(self, said: str, *, must_answer: bool) -> Action | None:
        """Give the user's turn, or None if they have no more to say."""
        if self.user.knows:
            reply = self._simulated(said, must_answer)
        else:
            reply = next(iter(self.user.replies[len(self.turns) :]), None)
        if reply is None:
            return None
        self.turns.append(Action(kind="user", text=said, output=reply))
        return self.turns[-1]

    def _simulated(self, said: str, must_answer: bool) -> str | None:
        assert self.simulator
        is_used_up = len(self.turns) >= self.user.max_turns
        if not (is_used_up and must_answer):
            conversation = list(self.opening)
            for turn in self.turns:
                conversation += [("assistant", turn.text), ("user", turn.output)]
            conversation.append(("assistant", said))
            reply = self.simulator.as_the_user(
                self.user.knows, conversation, must_answer=must_answer
            )
            if reply is None or not is_used_up:
                return reply
        self.limit_met = f"{counted(self.user.max_turns, 'turn')} of the user"
        return None
