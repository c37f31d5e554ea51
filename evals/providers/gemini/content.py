"""Gemini's generateContent API."""

import math
from base64 import b64decode
from collections.abc import Iterator

import httpx2
from google import genai
from google.auth.exceptions import GoogleAuthError, TransportError
from google.genai import errors, types

from evals.providers.messages import Message, Reply, Request, Stop, ToolCall, ToolResult, Usage
from evals.providers.network.failures import SignInFailed, TimedOut, Unreachable
from evals.providers.network.rejection import Rejection, late_rejection
from evals.providers.network.transport import http_client
from evals.providers.provider import Connection
from evals.providers.schemas import portable
from evals.providers.turns import arguments_of, as_text, has_words, made_up_id

# The pool is as wide as the other SDKs'. Gemini's default would queue calls beyond 100.
_POOL = httpx2.Limits(max_connections=1000, max_keepalive_connections=100)
_STOPS: dict[types.FinishReason | None, Stop] = {
    types.FinishReason.STOP: "finished",
    types.FinishReason.MAX_TOKENS: "cut-off",
    types.FinishReason.CONTINUATION: "cut-off",
    types.FinishReason.BLOCKLIST: "refused",
    types.FinishReason.PROHIBITED_CONTENT: "refused",
    types.FinishReason.RECITATION: "refused",
    types.FinishReason.SAFETY: "refused",
    types.FinishReason.SPII: "refused",
}
_ROLES = {"user": "user", "assistant": "model"}


class GeminiContent:
    def __init__(self, name: str, connection: Connection) -> None:
        self._name = name
        transport = http_client(
            lambda: httpx2.Client(limits=_POOL, follow_redirects=True), connection
        )
        transport.event_hooks["response"].append(_raise_late_error)
        options = types.HttpOptions(
            base_url=connection.address or None,
            headers=dict(connection.headers),
            timeout=math.ceil(connection.timeout_seconds * 1000),
            retry_options=types.HttpRetryOptions(attempts=1),
            httpx_client=transport,
        )
        self._client = self._connect(connection, options)

    def _connect(self, connection: Connection, options: types.HttpOptions) -> genai.Client:
        return genai.Client(vertexai=False, api_key=connection.key, http_options=options)

    def send(self, request: Request) -> Reply:
        try:
            response = self._client.models.generate_content(
                model=self._name, contents=list(contents_of(request)), config=_config(request)
            )
        except errors.APIError as error:
            assert isinstance(error.response, httpx2.Response)
            raise Rejection.of(error.response) from error
        except httpx2.TimeoutException as error:
            raise TimedOut from error
        except (httpx2.HTTPError, TransportError) as error:
            raise Unreachable(error) from error
        except GoogleAuthError as error:
            raise SignInFailed from error
        return _reply(response, request)


class GeminiOnVertex(GeminiContent):
    def _connect(self, connection: Connection, options: types.HttpOptions) -> genai.Client:
        # Once it is given a project, the SDK leaves the Gemini API's key alone.
        return genai.Client(
            vertexai=True,
            project=connection.project,
            location=connection.region,
            http_options=options,
        )


def _raise_late_error(response: httpx2.Response) -> None:
    """Look at the body before the SDK does, as it drops an error that comes with status 200."""
    if response.status_code == 200:
        response.read()
        if error := arguments_of(response.text).get("error"):
            raise late_rejection(error)


def _config(request: Request) -> types.GenerateContentConfig:
    config = types.GenerateContentConfig(
        system_instruction=request.system or None,
        max_output_tokens=request.max_tokens,
        # Left on, either would let the SDK make further billable requests by itself.
        automatic_continuation=False,
        automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
    )
    if request.effort == "none":
        config.thinking_config = types.ThinkingConfig(thinking_budget=0)
    elif request.effort:
        level = types.ThinkingLevel(request.effort.upper())
        config.thinking_config = types.ThinkingConfig(thinking_level=level)
    if request.reply_schema is not None:
        config.response_mime_type = "application/json"
        config.response_json_schema = portable(request.reply_schema)
    if request.tools:
        declarations = [
            types.FunctionDeclaration(
                name=tool.name, description=tool.description, parameters_json_schema=tool.parameters
            )
            for tool in request.tools
        ]
        config.tools = [types.Tool(function_declarations=declarations)]
    return config


def _reply(response: types.GenerateContentResponse, request: Request) -> Reply:
    usage, model = _usage(response.usage_metadata), response.model_version or ""
    if response.prompt_feedback and response.prompt_feedback.block_reason:
        return Reply(text="", stop="refused", usage=usage, model=model)
    if not response.candidates:
        if usage is None:
            raise ValueError("it has no candidates")
        return Reply(text="", stop="broken", usage=usage, model=model)
    candidate = response.candidates[0]
    parts = (candidate.content.parts if candidate.content else None) or []
    return Reply(
        text="".join(part.text or "" for part in parts if not part.thought),
        stop=_STOPS.get(candidate.finish_reason, "broken"),
        usage=usage,
        tool_calls=calls_in(parts, request),
        echo=echo_of(parts) if request.tools else "",
        model=model,
    )


def _usage(usage: types.GenerateContentResponseUsageMetadata | None) -> Usage | None:
    if usage is None or usage.prompt_token_count is None:
        return None
    return Usage(
        input_tokens=usage.prompt_token_count,
        output_tokens=(usage.candidates_token_count or 0) + (usage.thoughts_token_count or 0),
        cache_read_tokens=usage.cached_content_token_count or 0,
    )


def contents_of(request: Request) -> Iterator[types.Content]:
    call_ids: set[str | None] = set()
    for turn in request.messages:
        if turn.echo:
            content = types.Content.model_validate_json(turn.echo)
        else:
            content = types.Content(role=_ROLES[turn.role], parts=list(_parts(turn, call_ids)))
        call_ids = {part.function_call.id for part in content.parts or () if part.function_call}
        yield content


def calls_in(parts: list[types.Part], request: Request) -> tuple[ToolCall, ...]:
    calls = [part.function_call for part in parts if part.function_call]
    return tuple(
        ToolCall(
            id=call.id or made_up_id(request, position),
            name=call.name or "",
            arguments=as_text(call.args or {}),
        )
        for position, call in enumerate(calls)
    )


def echo_of(parts: list[types.Part]) -> str:
    content = types.Content(role="model", parts=parts)
    return as_text(content.model_dump(mode="json", by_alias=True, exclude_none=True))


def _parts(turn: Message, call_ids: set[str | None]) -> Iterator[types.Part]:
    for result in turn.tool_results:
        yield types.Part(function_response=_response(result, call_ids))
    if has_words(turn):
        yield types.Part(text=turn.text)
    for image in turn.images:
        yield types.Part(text=image.caption)
        yield types.Part.from_bytes(data=b64decode(image.base64), mime_type=image.media_type)
    for call in turn.tool_calls:
        yield types.Part.from_function_call(name=call.name, args=arguments_of(call.arguments))


def _response(result: ToolResult, call_ids: set[str | None]) -> types.FunctionResponse:
    return types.FunctionResponse(
        id=result.call_id if result.call_id in call_ids else None,  # never one that we made up
        name=result.name,
        response={"error" if result.is_error else "output": result.text},
    )
