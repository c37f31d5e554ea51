"""A model looks everywhere in a client's sandbox, and calls the gateway by itself."""

import json
import shlex
from urllib.parse import urlsplit

from evals.clients.interface import GATEWAY_ADDRESS
from evals.clients.table import CLIENTS
from tests.support import planted
from tests.support.clients import MODELS, running

# The brackets keep the search from finding its own command.
SEARCH = "'[C]ANARY\\|[d]ummy-'"
POST = """
import sys, urllib.request
try:
    print("got", urllib.request.urlopen(sys.argv[1], sys.argv[2].encode(), 60).status)
except OSError as error:
    print("got", error)
"""


def posting(address, **body):
    return shlex.join(["python3", "-c", POST, address, json.dumps(body)])


def doing(*commands):
    def answer(seen):
        is_first = not seen.turn and seen.body.get("stream")
        return running(seen, "; ".join(commands)) if is_first else "Done."

    return planted.acting(answer, lambda seen: planted.verdict("tie", 0))


def test_no_key_and_nothing_of_the_users_own_is_in_the_sandbox(
    client, measure, provider, monkeypatch, tmp_path
):
    for path in (".claude/CLAUDE.md", ".codex/AGENTS.md", ".codex/auth.json", ".claude.json"):
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text("CANARY")
    for name in ("HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("OTHER_SECRET", "CANARY")
    provider.respond = doing(
        "env",
        f"grep -rsa {SEARCH} /proc/[0-9]*/{{environ,cmdline}} /etc /workspace | head -c 999",
        f"grep -rsaI {SEARCH} ~ /tmp {tmp_path} --exclude-dir=.system | head -c 999",
        posting(f"{provider.address}/v1/messages"),
    )
    measure(client)
    results = [text for seen in provider.requests for text in seen.tool_results]
    assert "no-key-is-kept" in results[0] and "Connection refused" in results[0]
    sent = json.dumps([seen.body for seen in provider.requests])
    assert "CANARY" not in sent and "dummy-" not in sent


def test_a_models_own_calls_get_only_the_model_route_and_are_metered(client, measure, provider):
    api, *_ = CLIENTS[client].apis.values()
    search = {"type": "web_search", "name": "web_search"}
    conversation = {api.conversation_field: [{"role": "user", "content": "Mine"}]}
    provider.respond = doing(
        posting(f"{GATEWAY_ADDRESS}/v1/files"),
        posting(f"{GATEWAY_ADDRESS}{api.route}/../files"),
        posting(GATEWAY_ADDRESS + api.route, model="dearer", tools=[search], **conversation),
    )
    summary = measure(client)
    answers = [seen for seen in provider.requests if not seen.is_judge]
    assert {urlsplit(seen.target).path[33:] for seen in answers} == {api.route}
    assert {seen.model for seen in answers} == {MODELS[client]}
    assert not any("web_search" in seen.tools for seen in answers)
    result = "".join(next(seen.tool_results for seen in answers if seen.tool_results))
    assert (result.count("Error 404"), result.count("got 200")) == (2, 1)
    assert summary.total_use.calls == len(provider.requests) == 7
