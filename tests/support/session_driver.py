"""Runs inside a sandbox, as a person at a real client or as the MCP server `tracker`."""

import json
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

# A scripted model's command makes this file, and the person then interrupts.
IMPATIENCE = Path("/tmp/interrupt")
ISSUES = {"ENG-7": "Login fails on Safari 17."}


def serve():
    schema = {"type": "object", "properties": {"id": {"type": "string"}}, "required": ["id"]}
    tool = {"name": "get_issue", "description": "Reads one issue.", "inputSchema": schema}
    for request in filter(lambda each: "id" in each, map(json.loads, sys.stdin)):
        given = request.get("params", {})
        issue = ISSUES.get(given.get("arguments", {}).get("id"))
        result = {
            "initialize": {
                "protocolVersion": given.get("protocolVersion"),
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "tracker", "version": "1"},
            },
            "tools/list": {"tools": [tool]},
            "tools/call": {
                "content": [{"type": "text", "text": issue or "No such issue."}],
                "isError": not issue,
            },
        }.get(request["method"], {})
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)


def when_impatient(interrupt):
    def watch():
        while not IMPATIENCE.exists():
            time.sleep(0.1)
        IMPATIENCE.unlink()
        time.sleep(0.3)
        interrupt()

    threading.Thread(target=watch, daemon=True).start()


def talk_to_claude(words, messages):
    conversing = ["--input-format", "stream-json", "--permission-prompt-tool", "stdio"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    client = subprocess.Popen([*words, *conversing], **pipes)

    def send(kind, **fields):
        print(json.dumps({"type": kind, **fields}), file=client.stdin, flush=True)

    when_impatient(
        lambda: send("control_request", request_id="0", request={"subtype": "interrupt"})
    )
    for message in messages:
        send("user", message={"role": "user", "content": message})
        for event in map(json.loads, client.stdout):
            if event["type"] == "result":
                break
            if event["type"] == "control_request":
                given = event["request"]["input"]
                answers = {each["question"]: "blue" for each in given.get("questions", ())}
                decision = {"behavior": "allow", "updatedInput": given | {"answers": answers}}
                reply = {"subtype": "success", "request_id": event["request_id"]}
                send("control_response", response=reply | {"response": decision})
    client.communicate()


def talk_to_codex(words, messages):
    session = []
    when_impatient(lambda: client.send_signal(signal.SIGINT))
    for message in messages:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        client = subprocess.Popen([*words, *session, "-"], **pipes)
        first = client.communicate(message)[0].partition("\n")[0]
        session = ["resume", json.loads(first)["thread_id"]]


if __name__ == "__main__":
    if sys.argv[1] == "serve":
        serve()
    else:
        talk = {"claude-code": talk_to_claude, "codex": talk_to_codex}[sys.argv[1]]
        talk(sys.argv[2:], json.load(sys.stdin))
