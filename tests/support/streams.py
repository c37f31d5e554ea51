"""A whole reply of Anthropic's or of OpenAI's Responses API, as the events that stream it."""

import json

from evals.clients.gateway.cloud_apis import BedrockApi
from tests.support.protocols import Raw


def streamed(events):
    text = "".join(f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in events)
    return Raw(text, content_type="text/event-stream")


def streamed_by_aws(events):
    """The SDK reads it with botocore, which checks our framing."""
    return Raw(BedrockApi().on_the_wire(streamed(events).body), content_type=BedrockApi.stream_type)


def events_of(reply):
    return list(_of_a_response(reply) if "output" in reply else _of_a_message(reply))


def _of_a_message(message):
    opening = {"content": [], "stop_reason": None, "usage": message["usage"] | {"output_tokens": 1}}
    yield {"type": "message_start", "message": message | opening}
    for index, block in enumerate(message["content"]):
        if block["type"] == "tool_use":
            blank = {"input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        else:
            kind = block["type"]
            blank, delta = {kind: ""}, {"type": f"{kind}_delta", kind: block[kind]}
        yield {"type": "content_block_start", "index": index, "content_block": block | blank}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {
        "type": "message_delta",
        "delta": {"stop_reason": message["stop_reason"]},
        "usage": {"output_tokens": message["usage"]["output_tokens"]},
    }
    yield {"type": "message_stop"}


def _of_a_response(response):
    opening = {"status": "in_progress", "output": [], "usage": None}
    yield {"type": "response.created", "response": response | opening}
    for index, item in enumerate(response["output"]):
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": f"response.{response['status']}", "response": response}
