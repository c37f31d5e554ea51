"""The real clients, by the names that `--runner` takes."""

from evals.runners.clients.claude_code import ClaudeCode
from evals.runners.clients.codex import Codex
from evals.runners.clients.interface import Client

CLIENTS: dict[str, Client] = {client.name: client for client in (ClaudeCode(), Codex())}
