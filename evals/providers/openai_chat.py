"""OpenAI's Chat Completions API."""

import openai
from openai.types import CompletionUsage
from openai.types.chat import ChatCompletionMessageParam
from openai.types.shared_params import ResponseFormatJSONSchema

from evals.providers.failures import TimedOut, Unreachable
from evals.providers.messages import Reply, Request, Stop, Usage
from evals.providers.provider import Connection
from evals.providers.rejection import Rejection
from evals.providers.schemas import portable

_STOPS: dict[str | None, Stop] = {
    "stop": "finished",
    None: "finished",  # some compatible servers give no reason
    "length": "cut-off",
    "content_filter": "refused",
}


class OpenAIChat:
    def __init__(self, name: str, connection: Connection) -> None:
        self._name = name
        self._completions = openai.OpenAI(
            api_key=connection.key,
            base_url=connection.address,
            timeout=connection.timeout_seconds,
            max_retries=0,
        ).chat.completions

    def send(self, request: Request) -> Reply:
        try:
            completion = self._completions.create(
                model=self._name,
                max_completion_tokens=request.max_tokens,
                messages=_messages(request),
                response_format=_response_format(request) or openai.omit,
            )
        except openai.APIStatusError as error:
            raise Rejection(
                error.status_code, error.response.text, error.response.headers
            ) from error
        except openai.APITimeoutError as error:
            raise TimedOut from error
        except openai.APIConnectionError as error:
            raise Unreachable(error.__cause__ or error) from error
        choice = completion.choices[0]
        refusal = choice.message.refusal
        return Reply(
            text=choice.message.content or refusal or "",
            stop="refused" if refusal else _STOPS.get(choice.finish_reason, "broken"),
            usage=_usage(completion.usage),
        )


def _messages(request: Request) -> list[ChatCompletionMessageParam]:
    messages: list[ChatCompletionMessageParam] = []
    if request.system:
        messages.append({"role": "system", "content": request.system})
    for turn in request.messages:
        if turn.role == "user":
            messages.append({"role": "user", "content": turn.text})
        else:
            messages.append({"role": "assistant", "content": turn.text})
    return messages


def _response_format(request: Request) -> ResponseFormatJSONSchema | None:
    if request.reply_schema is None:
        return None
    return {
        "type": "json_schema",
        "json_schema": {"name": "reply", "strict": True, "schema": portable(request.reply_schema)},
    }


def _usage(usage: CompletionUsage | None) -> Usage | None:
    if usage is None or usage.prompt_tokens is None or usage.completion_tokens is None:
        return None
    details = usage.prompt_tokens_details
    return Usage(
        input_tokens=usage.prompt_tokens,
        output_tokens=usage.completion_tokens,
        cache_read_tokens=(details.cached_tokens or 0) if details else 0,
        cache_write_tokens=(details.cache_write_tokens or 0) if details else 0,
    )
