"""Ollama drops the start of a prompt that outgrows its context, and still answers 200.

Its Chat Completions cannot be told not to, and do not say when it happened. Its own API can be
asked both how large the context is and whether a prompt fits.
"""

from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import httpx2

from evals.providers.features import Lacking
from evals.providers.messages import Json, Reply, Request, Usage
from evals.providers.network.failures import ContextExceeded
from evals.providers.network.rejection import Rejection
from evals.providers.openai.chat import OpenAIChat
from evals.providers.openai.chat_requests import messages_of, tool_of
from evals.providers.openai.client import reported
from evals.providers.turns import arguments_of, as_text

_MOST_TOKENS_OF_A_TEMPLATE = 1024


class OllamaChat(OpenAIChat):
    def _attempt(self, request: Request, lacking: Lacking) -> Reply:
        reply = super()._attempt(request, lacking)
        # Ollama's cloud gives each model its whole context, and would charge for the question.
        host = urlsplit(self._connection.address).hostname
        if not (self._name.endswith((":cloud", "-cloud")) or host == "ollama.com"):
            self._check_nothing_was_dropped(request, lacking, reply.usage or Usage())
        return reply

    def _check_nothing_was_dropped(self, request: Request, lacking: Lacking, usage: Usage) -> None:
        context = self._context()
        # The start is also dropped to make room while the reply is being written.
        if context and usage.input_tokens + usage.output_tokens >= context:
            raise ContextExceeded(context)
        prompt = {
            "messages": [_native(message) for message in messages_of(request, lacking, {})],
            "tools": [tool_of(tool) for tool in request.tools],
        }
        # No token is shorter than a byte.
        if len(as_text(prompt).encode()) + _MOST_TOKENS_OF_A_TEMPLATE < context:
            return
        fits = self._fits(prompt)
        if fits is None:
            # No token is longer than a word either. The count includes the cached tokens.
            texts = [request.system, *(turn.text for turn in request.messages)]
            fits = not 0 < usage.input_tokens < sum(len(text.split()) for text in texts)
        if not fits:
            raise ContextExceeded(context)

    def _context(self) -> int:
        """Give the size that the model is loaded with, or 0 if the server does not say."""
        names = {self._name.lower(), f"{self._name.lower()}:latest"}
        with suppress(Rejection), reported():
            response = self._client.get(self._own_api("ps"), cast_to=httpx2.Response)
            for model in arguments_of(response.text).get("models") or ():
                if model["name"].lower() in names:
                    return int(model.get("context_length") or 0)
        return 0

    def _fits(self, prompt: Json) -> bool | None:
        """Ask for one token without truncation. Give None if the server's answer does not tell."""
        body = {"model": self._name, "stream": False, "truncate": False, **prompt}
        body["options"] = {"num_predict": 1}
        try:
            with reported():
                response = self._client.post(
                    self._own_api("chat"), cast_to=httpx2.Response, body=body
                )
        except Rejection as rejection:
            return False if "context" in rejection.words and "exceed" in rejection.words else None
        return True if arguments_of(response.text).get("done") else None

    def _own_api(self, route: str) -> str:
        return f"{self._connection.address.rstrip('/').removesuffix('/v1')}/api/{route}"


def _native(message: Any) -> Json:
    calls = [call["function"] for call in message.get("tool_calls", ())]
    return {
        "role": message["role"],
        "content": message["content"] if isinstance(message["content"], str) else "",
        "thinking": message.get("reasoning", ""),
        "tool_calls": [
            {"function": {"name": call["name"], "arguments": arguments_of(str(call["arguments"]))}}
            for call in calls
        ],
    }
