"""The providers' wire formats: how each reads a request, and words a reply or an error."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, Literal
from urllib.parse import unquote

Json = dict[str, Any]

SIGNATURE = "_wD-c2ln"  # base64 of bytes that are not UTF-8


@dataclass(frozen=True)
class Seen:
    """A request as the server received it. Header names are in lower case.

    `provider` names the protocol, so it is "openai" for every compatible service.
    """

    provider: str
    model: str
    system: str
    messages: list[tuple[str, str]]
    schema: Json | None
    body: Json
    headers: dict[str, str]
    declarations: list[Json] = field(default_factory=list)
    tool_results: list[str] = field(default_factory=list)
    target: str = ""  # the path and query

    @property
    def text(self) -> str:
        descriptions = [tool.get("description", "") for tool in self.declarations]
        texts = [text for _, text in self.messages]
        return "\n".join([self.system, *descriptions, *texts, *self.tool_results])

    @property
    def tools(self) -> list[str]:
        return [tool.get("name") or tool["type"] for tool in self.declarations]

    @property
    def turn(self) -> int:
        return sum(role == "assistant" for role, _ in self.messages)

    @property
    def is_judge(self) -> bool:
        return self.schema is not None or "response_format" in self.body


@dataclass(frozen=True)
class Say:
    """A reply. Counts are totals: input includes cached tokens, and output includes thinking."""

    text: str
    stop: Literal["finished", "cut-off", "refused"] = "finished"
    thinking: str | None = None
    input_tokens: int = 100
    output_tokens: int = 20
    cached_tokens: int = 0
    # Names and arguments. A str is sent as it is, where the protocol carries arguments as text.
    tool_calls: Sequence[tuple[str, Json | str]] = ()


@dataclass(frozen=True)
class Fail:
    """An error. With a `kind`, the status is the one that provider really uses for it."""

    status: int
    kind: Literal["quota", "bad-key", "unknown-model", "too-long"] | None = None
    retry_after: float | str | None = None


@dataclass(frozen=True)
class Raw:
    """Exactly this body; a dict is sent as JSON."""

    body: str | bytes | Json
    status: int = 200
    content_type: str = "application/json"
    headers: dict[str, str] | None = None


def _text(content: str | list[Json]) -> str:
    if isinstance(content, str):
        return content
    return "".join(part.get("text", "") for part in content if not part.get("thought"))


def _calls(say: Say, seen: Seen, *, as_text: bool) -> list[tuple[str, str, Any]]:
    """Each call's id, name and arguments."""
    convert = _json_text if as_text else _json_object
    return [
        (f"id_{seen.turn}_{position}", name, convert(arguments))
        for position, (name, arguments) in enumerate(say.tool_calls)
    ]


def _json_text(arguments: Json | str) -> str:
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def _json_object(arguments: Json | str) -> Json:
    try:
        return dict(json.loads(_json_text(arguments)))
    except (TypeError, ValueError):
        return {}


def _merged(turns: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """One turn for each speaker, where a protocol spreads it over several items."""
    runs = groupby(turns, key=lambda turn: turn[0])
    return [(role, "".join(text for _, text in run)) for role, run in runs]


def _retry_header(fail: Fail) -> dict[str, str]:
    return {} if fail.retry_after is None else {"Retry-After": str(fail.retry_after)}


class Anthropic:
    def read(self, path: str, body: Json, headers: dict[str, str]) -> Seen:
        turns = [(turn["role"], _text(turn["content"])) for turn in body["messages"]]
        schema = body.get("output_config", {}).get("format", {}).get("schema")
        system = _text(body.get("system", ""))
        contents = [turn["content"] for turn in body["messages"]]
        blocks = [block for content in contents if isinstance(content, list) for block in content]
        results = [_text(block["content"]) for block in blocks if block["type"] == "tool_result"]
        tools = body.get("tools", [])
        # Bedrock and Vertex take the model in the path.
        model = body.get("model") or re.split("/models?/", unquote(path))[-1]
        model = re.sub(r"/invoke[\w-]*$|:(rawPredict|streamRawPredict)$", "", model)
        return Seen("anthropic", model, system, turns, schema, body, headers, tools, results)

    def say(self, say: Say, seen: Seen) -> Raw:
        finished = "tool_use" if say.tool_calls else "end_turn"
        stops = {"finished": finished, "cut-off": "max_tokens", "refused": "refusal"}
        thinking = {"type": "thinking", "thinking": say.thinking, "signature": SIGNATURE}
        text = {"type": "text", "text": say.text}
        calls = [
            {"type": "tool_use", "id": call_id, "name": name, "input": arguments}
            for call_id, name, arguments in _calls(say, seen, as_text=False)
        ]
        return Raw(
            {
                "id": f"msg_{seen.turn + 1}",
                "type": "message",
                "role": "assistant",
                "model": seen.model,
                "content": [thinking] * bool(say.thinking) + [text] * bool(say.text) + calls,
                "stop_reason": stops[say.stop],
                "usage": {
                    "input_tokens": say.input_tokens - say.cached_tokens,
                    "cache_read_input_tokens": say.cached_tokens,
                    "output_tokens": say.output_tokens,
                },
            }
        )

    def fail(self, fail: Fail, seen: Seen) -> Raw:
        plain_types = {400: "invalid_request_error", 429: "rate_limit_error"}
        status, error_type, message = {
            None: (fail.status, plain_types.get(fail.status, "api_error"), "Planted failure"),
            "quota": (429, "rate_limit_error", "You have reached your monthly threshold"),
            "bad-key": (401, "authentication_error", "invalid API key"),
            "unknown-model": (404, "not_found_error", f"model: {seen.model}"),
            "too-long": (400, "invalid_request_error", "prompt is too long: 300000 tokens"),
        }[fail.kind]
        error: Json = {"type": error_type, "message": message}
        if fail.kind == "quota":
            error["details"] = {"error_code": "enforced_spend_limit_reached"}
        return Raw({"type": "error", "error": error}, status, headers=_retry_header(fail))


class OpenAI:
    def read(self, path: str, body: Json, headers: dict[str, str]) -> Seen:
        turns = [(turn["role"], _text(turn["content"])) for turn in body["messages"]]
        results = [text for role, text in turns if role == "tool"]
        system = turns.pop(0)[1] if turns[0][0] == "system" else ""
        schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
        tools = [tool["function"] for tool in body.get("tools", [])]
        turns = _merged([("user", "") if turn[0] == "tool" else turn for turn in turns])
        return Seen("openai", body["model"], system, turns, schema, body, headers, tools, results)

    def say(self, say: Say, seen: Seen) -> Raw:
        refused = say.stop == "refused"
        message: Json = {"role": "assistant", "content": None, "refusal": None}
        message["refusal" if refused else "content"] = say.text or None
        if say.thinking:
            message["reasoning_content"] = say.thinking
        if say.tool_calls:
            message["tool_calls"] = [
                {"id": call_id, "type": "function", "function": {"name": name, "arguments": text}}
                for call_id, name, text in _calls(say, seen, as_text=True)
            ]
        stops = {
            "finished": "tool_calls" if say.tool_calls else "stop",
            "cut-off": "length",
            "refused": "stop" if say.text else "content_filter",
        }
        return Raw(
            {
                "id": "chatcmpl-1",
                "object": "chat.completion",
                "created": 0,
                "model": seen.model,
                "choices": [{"index": 0, "message": message, "finish_reason": stops[say.stop]}],
                "usage": {
                    "prompt_tokens": say.input_tokens,
                    "prompt_tokens_details": {"cached_tokens": say.cached_tokens},
                    "completion_tokens": say.output_tokens,
                    "total_tokens": say.input_tokens + say.output_tokens,
                },
            }
        )

    def fail(self, fail: Fail, seen: Seen) -> Raw:
        key = seen.headers.get("api-key") or seen.headers["authorization"].removeprefix("Bearer ")
        plain_code = "rate_limit_exceeded" if fail.status == 429 else None
        status, code, message = {
            None: (fail.status, plain_code, "Planted failure"),
            "quota": (429, "insufficient_quota", "You exceeded your current quota."),
            "bad-key": (401, "invalid_api_key", f"Incorrect API key provided: {key}."),
            "unknown-model": (404, "model_not_found", f"The model `{seen.model}` does not exist."),
            "too-long": (400, "context_length_exceeded", "Your input exceeds the context window."),
        }[fail.kind]
        error_type = "server_error" if status >= 500 else "invalid_request_error"
        error = {"message": message, "type": error_type, "param": None, "code": code}
        return Raw({"error": error}, status, headers=_retry_header(fail))


class Responses(OpenAI):
    def read(self, path: str, body: Json, headers: dict[str, str]) -> Seen:
        items = body["input"]
        results = [_text(item["output"]) for item in items if "output" in item]
        turns = _merged([self._turn(item) for item in items])
        system, tools = body.get("instructions", ""), body.get("tools", [])
        if turns[0][0] == "system":
            system = turns.pop(0)[1]
        schema = body.get("text", {}).get("format", {}).get("schema")
        return Seen("openai", body["model"], system, turns, schema, body, headers, tools, results)

    def _turn(self, item: Json) -> tuple[str, str]:
        role = item.get("role", "user" if "output" in item else "assistant")
        return role, _text(item.get("content") or "")

    def _call(self, call_id: str, name: str, arguments: str) -> Json:
        """Codex has its newer models write a script, as plain text, and groups its other tools."""
        if name == "exec":
            return {
                "type": "custom_tool_call",
                "call_id": call_id,
                "name": name,
                "input": arguments,
            }
        group, _, name = name.rpartition(".")
        call = {"type": "function_call", "call_id": call_id, "name": name, "arguments": arguments}
        return call | ({"namespace": group} if group else {})

    def say(self, say: Say, seen: Seen) -> Raw:
        reasoning = {
            "type": "reasoning",
            "id": "rs_1",
            "summary": [],
            "encrypted_content": SIGNATURE,
        }
        refusal = {"type": "refusal", "refusal": say.text}
        text = {"type": "output_text", "text": say.text, "annotations": []}
        message = {
            "type": "message",
            "id": "msg_1",
            "role": "assistant",
            "status": "completed",
            "phase": "commentary" if say.tool_calls else "final_answer",
            "content": [refusal if say.stop == "refused" else text],
        }
        calls = [
            self._call(call_id, name, arguments)
            for call_id, name, arguments in _calls(say, seen, as_text=True)
        ]
        reason = {
            "finished": None,
            "cut-off": "max_output_tokens",
            "refused": None if say.text else "content_filter",
        }[say.stop]
        return Raw(
            {
                "id": "resp_1",
                "object": "response",
                "model": seen.model,
                "status": "incomplete" if reason else "completed",
                "incomplete_details": {"reason": reason} if reason else None,
                "output": [reasoning] * bool(say.thinking) + [message] * bool(say.text) + calls,
                "usage": {
                    "input_tokens": say.input_tokens,
                    "input_tokens_details": {"cached_tokens": say.cached_tokens},
                    "output_tokens": say.output_tokens,
                    "total_tokens": say.input_tokens + say.output_tokens,
                },
            }
        )


class Gemini:
    def read(self, path: str, body: Json, headers: dict[str, str]) -> Seen:
        model = path.rpartition("/models/")[2].removesuffix(":generateContent")
        roles = {"user": "user", "model": "assistant"}
        turns = [(roles[turn["role"]], _text(turn["parts"])) for turn in body["contents"]]
        system = _text(body.get("systemInstruction", {}).get("parts", ""))
        schema = body.get("generationConfig", {}).get("responseJsonSchema")
        tools = [tool for group in body.get("tools", []) for tool in group["functionDeclarations"]]
        parts = [part for turn in body["contents"] for part in turn["parts"]]
        responses = [p["functionResponse"]["response"] for p in parts if "functionResponse" in p]
        results = [response.get("output", response.get("error")) for response in responses]
        return Seen("gemini", model, system, turns, schema, body, headers, tools, results)

    def say(self, say: Say, seen: Seen) -> Raw:
        stops = {"finished": "STOP", "cut-off": "MAX_TOKENS", "refused": "SAFETY"}
        thinking = {"text": say.thinking, "thought": True}
        calls: list[Json] = [
            {"functionCall": {"name": name, "args": arguments}}
            for _, name, arguments in _calls(say, seen, as_text=False)
        ]
        if calls and say.thinking:
            calls[0]["thoughtSignature"] = SIGNATURE
        parts = [thinking] * bool(say.thinking) + [{"text": say.text}] * bool(say.text) + calls
        content = {"role": "model", "parts": parts} if parts else {"role": "model"}
        thought_tokens = say.output_tokens // 2 if say.thinking else 0
        return Raw(
            {
                "candidates": [{"content": content, "finishReason": stops[say.stop]}],
                "modelVersion": seen.model,
                "usageMetadata": {
                    "promptTokenCount": say.input_tokens,
                    "cachedContentTokenCount": say.cached_tokens,
                    "candidatesTokenCount": say.output_tokens - thought_tokens,
                    "thoughtsTokenCount": thought_tokens,
                },
            }
        )

    def fail(self, fail: Fail, seen: Seen) -> Raw:
        status, message = {
            None: (fail.status, "Planted failure"),
            "quota": (429, "You exceeded your current quota."),
            "bad-key": (400, "API key not valid. Please pass a valid API key."),
            "unknown-model": (404, f"models/{seen.model} is not found for API version v1beta."),
            "too-long": (400, "The input token count exceeds the maximum number of tokens."),
        }[fail.kind]
        details: dict[str, Json] = {}
        if status == 429:
            period = "PerDay" if fail.kind == "quota" else "PerMinute"
            details["QuotaFailure"] = {"violations": [{"quotaId": f"GenerateRequests{period}"}]}
        if fail.kind == "bad-key":
            details["ErrorInfo"] = {"reason": "API_KEY_INVALID"}
        if fail.retry_after is not None:
            details["RetryInfo"] = {"retryDelay": f"{fail.retry_after}s"}
        names = {400: "INVALID_ARGUMENT", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED"}
        error = {
            "code": status,
            "message": message,
            "status": names.get(status, "UNAVAILABLE"),
            "details": [
                {"@type": f"type.googleapis.com/google.rpc.{name}", **detail}
                for name, detail in details.items()
            ],
        }
        return Raw({"error": error}, status)


def protocol_at(path: str) -> Anthropic | OpenAI | Gemini:
    if path.endswith(":generateContent"):
        return Gemini()
    if path.endswith("/responses"):
        return Responses()
    return OpenAI() if path.endswith("/chat/completions") else Anthropic()
