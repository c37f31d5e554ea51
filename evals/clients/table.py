"""The real clients, by the names that `--runner` takes."""

from evals.clients.claude_code import ClaudeCode
from evals.clients.codex import Codex
from evals.clients.interface import Client

CLIENTS: dict[str, Client] = {client.name: client for client in (ClaudeCode(), Codex())}
