"""The adapter for `local:` models."""

import threading

from evals.providers.errors import FatalError, ProviderError
from evals.providers.local.batcher import Batcher
from evals.providers.local.chatml import ChatML
from evals.providers.local.conversion import context_tokens
from evals.providers.local.generator import sound_generator
from evals.providers.local.weights import converted_folder
from evals.providers.local.writer import Writer
from evals.providers.messages import Reply, Request, Usage
from evals.providers.provider import Connection
from evals.providers.schemas import portable
from judges.values import storable


class LocalModel:
    def __init__(self, name: str, connection: Connection) -> None:
        # Each field goes back to the cached prompt, which other objects' prompts would evict.
        self._one_object_at_a_time = threading.Lock()
        try:
            folder = converted_folder(name)
            self._chat = ChatML(folder)
            self._context = context_tokens(folder)
            self._batcher = Batcher(sound_generator(folder, self._chat))
        except Exception as error:  # the hub, the disk and three native libraries share no base
            reason = storable(" ".join(str(error).split()))[:400] or type(error).__name__
            raise FatalError(f"Could not load the local model {name}: {reason}") from error

    def send(self, request: Request) -> Reply:
        if request.tools:
            raise FatalError(
                f"{request.model} cannot call tools. Use a hosted model, or one that you serve "
                "yourself as ollama:MODEL or compatible:MODEL."
            )
        system = self._chat.system(request.system)
        prompt = self._chat.conversation(request.messages)
        input_tokens = len(system) + len(prompt)
        if input_tokens >= self._context:
            raise ProviderError(
                f"The request is too long: {input_tokens:,} tokens, and {request.model} holds "
                f"{self._context:,}. Shorten the task or the skill, or use a hosted model."
            )
        limit = min(request.max_tokens, self._context - input_tokens)
        writer = Writer(self._batcher, self._chat, system, prompt, limit)
        try:
            if request.reply_schema is None:
                stop = writer.write_text()
            else:
                with self._one_object_at_a_time:
                    stop = writer.write_object(portable(request.reply_schema))
        except (MemoryError, RuntimeError) as error:
            raise ProviderError(f"{request.model} failed: {error!r}") from error
        return Reply(
            text=self._chat.decode(writer.tokens),
            stop=stop,
            usage=Usage(input_tokens=input_tokens, output_tokens=len(writer.tokens)),
        )
