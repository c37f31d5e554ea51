"""What skilleval adds to a real client, as a ratio within one run: python -m benchmarks.clients

Each side runs the same pinned client in the same sandbox, against a loopback model that waits.
"""

import json
import os
import socket
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from benchmarks.targets import Targets
from evals.clients.installation import installation_of
from evals.clients.interface import CLIENT_PATH, GATEWAY_PORT, Client
from evals.clients.setup import DEFAULT_MAX_TOKENS
from evals.clients.table import CLIENTS
from evals.workspace.folders import HOME_PATH
from evals.workspace.interface import Hosting, Outlet
from evals.workspace.opening import open_workspace
from evals.workspace.spec import Sandbox, WorkspaceSpec
from tests.support.clients import MODELS, installed_clients, loading, running
from tests.support.commands import Project
from tests.support.fake_provider import FakeProvider, Say, Seen, clear_provider_variables
from tests.support.planted import skill_text

TASKS = 10
CONCURRENCY = 8
LATENCY_SECONDS = 2
TURNS_OF_WORK = 4
PROMPTS = [f"Question {number}?" for number in range(TASKS)]
SKILL = {"greeter/SKILL.md": skill_text().encode()}


def respond(seen: Seen) -> Say | str:
    """The model loads the skill if it has one, runs a command a turn, and ends."""
    listed_as = "demo:greeter" if "- demo:greeter: " in seen.text else "greeter"
    if seen.turn < TURNS_OF_WORK:
        return loading(seen, listed_as) or running(seen, f"echo {seen.turn}")
    return "Done."


def pipe_to(provider: FakeProvider, inside: socket.socket) -> None:
    outside = socket.create_connection(("127.0.0.1", urlsplit(provider.address).port))

    def copy(source: socket.socket, target: socket.socket) -> None:
        with suppress(OSError):
            while chunk := source.recv(1 << 16):
                target.sendall(chunk)
            target.shutdown(socket.SHUT_WR)

    for ends in ((inside, outside), (outside, inside)):
        threading.Thread(target=copy, args=ends, daemon=True).start()


def run_bare(
    client: Client,
    provider: FakeProvider,
    arguments: list[str],
    prompt: str = "",
    skills: dict[str, bytes] | None = None,
    files: dict[str, bytes] | None = None,
) -> None:
    """The client talks straight to the model, and nothing is screened, metered or stored."""
    spec = WorkspaceSpec(Sandbox(), files or {}, is_a_repository=True)
    installation = installation_of(client, spec.sandbox.kind)
    with open_workspace(spec, skills) as workspace:
        hosting = Hosting(
            environment=client.environment(MODELS[client.name], DEFAULT_MAX_TOKENS),
            read_only={
                CLIENT_PATH: installation.source,
                f"{HOME_PATH}/{client.skills_folder}": workspace.skills,
            },
            standard_input=prompt.encode(),
            outlet=Outlet(GATEWAY_PORT, partial(pipe_to, provider)),
            stop=threading.Event(),
        )
        words = [installation.program, *arguments]
        result = workspace.host(words, hosting)
    assert result.exit_code == 0, (result.output[-2000:], result.errors)


def by_itself(client: Client, provider: FakeProvider) -> None:
    run = partial(run_bare, client, provider, client.arguments(MODELS[client.name], None))
    with ThreadPoolExecutor(CONCURRENCY) as pool:
        answers = [pool.submit(run, prompt, skills) for prompt in PROMPTS for skills in ({}, SKILL)]
    for answer in answers:
        answer.result()


def by_skilleval(client: Client, project: Project) -> None:
    flags = ("--runner", client.name, "--model", MODELS[client.name], "--judge-provider", "none")
    report = project.report("greeter", *flags, "--concurrency", CONCURRENCY, "--fresh")
    assert report["activation"]["loaded"] == report["pairs"]["scored"] == TASKS


def by_plugin_eval(client: Client, provider: FakeProvider) -> None:
    files = {f"skills/{path}": data for path, data in SKILL.items()}
    files[".claude-plugin/plugin.json"] = json.dumps({"name": "demo"}).encode()
    for number, prompt in enumerate(PROMPTS):
        files[f"evals/t{number}/prompt.md"] = f"---\nallowed_tools: [Skill]\n---\n{prompt}".encode()
        files[f"evals/t{number}/graders/done.md"] = b"---\ntype: regex\npattern: Done\n---\n"
    flags = ["--runs=1", f"--concurrency={CONCURRENCY}", "--trust-plugin", "--no-publish"]
    arguments = ["plugin", "eval", ".", f"--model={MODELS[client.name]}", *flags]
    run_bare(client, provider, arguments, files=files)


def seconds_for(name: str, work: partial[None], provider: FakeProvider) -> float:
    provider.requests.clear()
    start = time.monotonic()
    work()
    seconds = time.monotonic() - start
    assert len(provider.requests) == 2 * TASKS * (TURNS_OF_WORK + 1), len(provider.requests)
    print(f"{name}: {seconds:.1f} s", flush=True)
    return seconds


def main() -> int:
    clear_provider_variables(pytest.MonkeyPatch())
    os.environ["PATH"] = f"{installed_clients()}{os.pathsep}{os.environ['PATH']}"
    targets = Targets()
    with tempfile.TemporaryDirectory() as folder, FakeProvider() as provider:
        provider.respond, provider.delay = respond, LATENCY_SECONDS
        project = Project(Path(folder))
        project.env = provider.env
        checks = {"must_contain": ["Done"]}
        project.skill(
            tasks=[{"id": each, "prompt": each, "assertions": checks} for each in PROMPTS]
        )
        for client in CLIENTS.values():
            installation_of(client)
            alone = seconds_for(client.title, partial(by_itself, client, provider), provider)
            ours = seconds_for("skilleval", partial(by_skilleval, client, project), provider)
            targets.at_most(f"skilleval ÷ {client.title} by itself", ours / alone, 1.25)
            if client.name == "claude-code":
                work = partial(by_plugin_eval, client, provider)
                theirs = seconds_for("claude plugin eval", work, provider)
                print(f"skilleval ÷ claude plugin eval: {ours / theirs:.3g}")
    return targets.exit_code


if __name__ == "__main__":
    sys.exit(main())
