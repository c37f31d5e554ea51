"""The adapters' main paths, against real providers. Each model gets five short calls."""

import json

from evals.providers.messages import Message, Tool, ToolResult
from evals.providers.registry import send
from evals.providers.retry import with_retries
from judges.questions import read_reply
from judges.values import Value
from tests.providers.calls import request

# This leaves room for a model that thinks by default, and stays within Groq's free plan.
LIMIT = 2000
LOOK_UP = Tool(
    name="look_up",
    description="Give the code word of a city.",
    parameters={"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]},
)


class Sum(Value):
    working: str
    total: int


def ask(asked):
    return with_retries(lambda: send(asked))


def test_a_text_is_answered_and_metered(model):
    reply = ask(request(model, "Name the capital of France.", max_tokens=LIMIT))
    assert (reply.stop, "paris" in reply.text.lower()) == ("finished", True)
    assert reply.usage.input_tokens and reply.usage.output_tokens and reply.model


def test_a_reply_fits_its_schema(model):
    schema = Sum.model_json_schema()
    reply = ask(request(model, "Add 2 and 3.", reply_schema=schema, max_tokens=LIMIT))
    assert read_reply(Sum, reply.text).total == 5


def test_a_tools_result_reaches_the_model(model):
    question = "Look up the code word of Oslo, and tell it to me."
    first = request(model, question, tools=[LOOK_UP], max_tokens=LIMIT)

    reply = ask(first)
    [call] = reply.tool_calls
    result = ToolResult(call_id=call.id, name=call.name, text="marmalade")
    turns = (
        *first.messages,
        reply.as_message(),
        Message(role="user", text="", tool_results=[result]),
    )

    assert "oslo" in json.loads(call.arguments)["city"].lower()
    assert "marmalade" in ask(first.model_copy(update={"messages": turns})).text.lower()


def test_a_reply_over_the_limit_is_cut_off(model):
    question = "Write out the numbers from one to two hundred in words."
    assert ask(request(model, question, system="", max_tokens=16)).stop == "cut-off"
