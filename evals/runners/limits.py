"""The limits of an answer that works in a workspace. A run's plan stores them."""

from judges.tasks import Environment
from judges.values import Value

# Harbor's tasks are long, and their commands compile and compute.
PERSISTENT_TURNS = 100
PERSISTENT_COMMAND_SECONDS = 600


class Limits(Value):
    max_turns: int = 30
    # An answer's tools may take this long in all. Time spent waiting for a provider is not counted.
    max_seconds: float = 1800
    command_seconds: float = 60

    def inside(self, environment: Environment | None) -> "Limits":
        if not (environment and environment.machine):
            return self
        return Limits(
            max_turns=PERSISTENT_TURNS,
            max_seconds=environment.machine.seconds or self.max_seconds,
            command_seconds=max(self.command_seconds, PERSISTENT_COMMAND_SECONDS),
        )


def output_limit(tokens: int, *, is_one_of_several_replies: bool = False) -> str:
    """Name the limit as an outcome records it, among those that an answer met."""
    return f"{tokens:,} tokens{' in a reply' * is_one_of_several_replies}"
