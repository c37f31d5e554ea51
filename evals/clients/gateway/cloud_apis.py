"""The Messages API as Claude Code speaks it to Bedrock and Vertex. Foundry's is Anthropic's own.

A path's model, project and region are ignored, as the worker's SDK writes the real ones.
"""

import base64
import json
import struct
import zlib

from evals.clients.gateway.messages_api import MessagesApi, usual_betas
from evals.providers.messages import Json

_CHUNK_HEADERS = {
    ":message-type": "event",
    ":event-type": "chunk",
    ":content-type": "application/json",
}
_STRING_TYPE = 7
# A frame has two lengths and two checksums, of four bytes each.
_FRAMING_BYTES = 16


class VertexApi(MessagesApi):
    # Counting tokens looks like a call of a model with that name.
    route = r"/v1/projects/.+/models/(?!count-tokens:)[^/]+:(streamRawPredict|rawPredict)"
    fields = (*MessagesApi.fields, "anthropic_version")


class BedrockApi(MessagesApi):
    route = r"/model/.+/invoke(-with-response-stream)?"
    stream_type = "application/vnd.amazon.eventstream"
    # Bedrock reads betas in the body. The SDK would add the header's, which the client left out.
    headers = ()
    fields = (*MessagesApi.fields, "anthropic_version", "anthropic_beta")

    def screened(self, body: Json) -> Json:
        betas = usual_betas(body.get("anthropic_beta", ()))
        return super().screened(body | {"anthropic_beta": betas})

    def fields_in(self, path: str) -> Json:
        return {"stream": path.endswith("-stream")}

    def on_the_wire(self, events: str) -> bytes:
        lines = (line for line in events.split("\n") if line.startswith("data: "))
        return b"".join(_frame(line.removeprefix("data: ")) for line in lines)


def _frame(event: str) -> bytes:
    """Write one message of AWS's binary event stream."""
    headers = b"".join(
        struct.pack(f">B{len(name)}sBH", len(name), name.encode(), _STRING_TYPE, len(value))
        + value.encode()
        for name, value in _CHUNK_HEADERS.items()
    )
    payload = json.dumps({"bytes": base64.b64encode(event.encode()).decode()}).encode()
    lengths = struct.pack(">II", _FRAMING_BYTES + len(headers) + len(payload), len(headers))
    return _with_checksum(_with_checksum(lengths) + headers + payload)


def _with_checksum(data: bytes) -> bytes:
    return data + struct.pack(">I", zlib.crc32(data))
