"""An answer in one call."""

from collections.abc import Callable

from evals.providers.messages import Message, Reply, Request
from evals.runners.answers import Answer
from evals.runners.prompts import Arm
from judges.tasks import Task


def conversation(task: Task) -> tuple[Message, ...]:
    """The context opens the first user turn, so the system prompt is the same for every task."""
    messages = [Message(role=turn.role, text=turn.content) for turn in task.turns]
    if task.context:
        opening = [messages.pop(0).text] if messages[0].role == "user" else []
        text = "\n\n".join([f"Context: {task.context}", *opening])
        messages.insert(0, Message(role="user", text=text))
    return tuple(messages)


def request(task: Task, arm: Arm, model: str, max_tokens: int) -> Request:
    return Request(
        model=model, system=arm.system, messages=conversation(task), max_tokens=max_tokens
    )


def answer(question: Request, ask: Callable[[Request], Reply]) -> Answer:
    reply = ask(question)
    return Answer.model_validate({"text": reply.text, "stop": reply.stop})
