"""Claude on a company's cloud. The requests are Anthropic's, and the cloud's SDK signs them."""

import anthropic

from evals.providers.anthropic.messages_api import AnthropicMessages, client_options
from evals.providers.messages import Relayed, Reply
from evals.providers.provider import Connection

_FOUNDRY_SCOPE = "https://ai.azure.com/.default"


class ClaudeOnBedrock(AnthropicMessages):
    def _connect(self, connection: Connection) -> anthropic.AnthropicBedrock:
        from botocore.exceptions import BotoCoreError, ClientError

        # The SDK raises a plain RuntimeError when it finds no credentials.
        self._sign_in_errors = (BotoCoreError, ClientError, RuntimeError)
        client = anthropic.AnthropicBedrock(
            aws_region=connection.region,
            # With any middleware, the SDK gives AWS's binary stream as server-sent events.
            middleware=[lambda request, call_next: call_next(request)],
            **client_options(connection),
        )
        # The SDK would take an empty variable for a key.
        client.api_key = connection.key or None
        return client

    def relay(self, relayed: Relayed) -> Reply:
        from botocore.eventstream import ParserError

        try:
            return super().relay(relayed)
        except ParserError as error:
            raise ValueError("it is not an event stream of AWS") from error


class ClaudeOnVertex(AnthropicMessages):
    def _connect(self, connection: Connection) -> anthropic.AnthropicVertex:
        from google.auth.exceptions import GoogleAuthError

        self._sign_in_errors = (GoogleAuthError, RuntimeError)
        return anthropic.AnthropicVertex(
            project_id=connection.project, region=connection.region, **client_options(connection)
        )


class ClaudeOnFoundry(AnthropicMessages):
    def _connect(self, connection: Connection) -> anthropic.AnthropicFoundry:
        if connection.key:
            return anthropic.AnthropicFoundry(api_key=connection.key, **client_options(connection))

        from azure.core.exceptions import ClientAuthenticationError
        from azure.identity import DefaultAzureCredential, get_bearer_token_provider

        self._sign_in_errors = (ClientAuthenticationError,)
        tokens = get_bearer_token_provider(DefaultAzureCredential(), _FOUNDRY_SCOPE)
        return anthropic.AnthropicFoundry(
            azure_ad_token_provider=tokens, **client_options(connection)
        )
