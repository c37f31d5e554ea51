"""Reads Vally's suites, which list `stimuli`. A skill may have several in one folder."""

import posixpath
from collections.abc import Iterator
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from evals.formats.findings import quoted
from evals.formats.suites.checks import Checks
from evals.formats.suites.other_tools.places import vally_files
from evals.formats.suites.other_tools.translation import Reading, Translated, WrittenTask
from evals.formats.suites.other_tools.vally_graders import add_graders
from evals.formats.suites.task_list import entries
from evals.formats.suites.tasks.schema import FileEntry
from evals.formats.syntax.fields import Entry, Name, Sentences, Words

# These say how Vally runs and reports, which our own options decide, or serve only its oracle.
_FILE_SETTINGS = ("name", "description", "version", "type", "tags", "defaults", "config", "scoring")
_STIMULUS_SETTINGS = (
    *("description", "tags", "runs", "config", "constraints", "artifacts", "supported_executors"),
    *("golden_patch", "golden_trajectory", "golden_custom_metrics", "golden_command"),
)
_LONGEST_STEM = 40


class _Stimulus(Entry):
    name: Name
    prompt: str = ""
    turns: Sentences = []
    rubric: Sentences = []


class _File(Entry):
    src: Words
    dest: Words


class _Git(Entry):
    type: Literal["worktree", "clone"]
    source: str = ""
    url: str = ""
    ref: str = ""


class _Environment(Entry):
    skills: Sentences = []
    files: list[_File] = []
    commands: Sentences = []
    env: dict[str, str] = {}
    git: _Git | None = None


class _GradingEnvironment(Entry):
    files: list[_File] = []


class _Reply(Entry):
    output: str = ""
    is_error: bool = False


class _Rule(_Reply):
    pattern: str = ""


_Output = Annotated[
    _Reply, BeforeValidator(lambda raw: {"output": raw} if isinstance(raw, str) else raw)
]


class _Override(_Reply):
    patterns: list[_Rule] = []
    default: _Output | None = None


def read_vally(reading: Reading) -> Iterator[WrittenTask]:
    beside = reading.files.sources[0].beside(reading.main)
    others = vally_files({name: reading.bundle.files[path] for name, path in beside.items()})
    paths = list(dict.fromkeys([reading.main, *(beside[name] for name in others)]))
    reading.hide(paths)
    for path in paths:
        name = posixpath.basename(path)
        listed = reading.findings.attempt(f"the suite in {name}", partial(_stimuli, reading, path))
        stem = name.rpartition("eval.")[0].strip("-.")[:_LONGEST_STEM] if paths[1:] else ""
        for checks in listed or ():
            called = checks.under("name").written
            subject = f"stimulus {quoted(called)}" if isinstance(called, str) else checks.subject
            yield WrittenTask(subject, partial(_translated, reading, checks, stem))


def _stimuli(reading: Reading, path: str) -> list[Checks]:
    document = reading.parse(path)
    return [Checks(document, *each) for each in entries(document, "stimuli", "stimulus")]


def _translated(reading: Reading, checks: Checks, stem: str) -> Translated | None:
    if (stimulus := checks.read(_Stimulus, checks.subject, *_STIMULUS_SETTINGS)) is None:
        return None
    prompt, *replies = stimulus.turns or [stimulus.prompt]
    task = reading.task(checks, f"{stem}: {stimulus.name}".removeprefix(": "), prompt)
    if not prompt.strip():
        task.checks.error("there is no prompt", "Give it a `prompt` or `turns`")
    task.fields["user"] = replies and {"replies": replies}
    shared = task.checks.at(())
    shared.pass_over(*_FILE_SETTINGS)
    for owner in (shared, task.checks):
        task.add_tags(owner.under("tags").written)
        _add_hidden_files(task, owner.under("grading_environment"))
    servers: dict[str, Checks] = {}
    for owner in (shared, task.checks):
        for key in ("environment", "agent_environment"):
            servers |= _add_environment(reading, task, owner.under(key))
    _add_mocks(task, task.checks.under("simulation"), servers)
    for sentence in stimulus.rubric:
        task.checks.expect(sentence)
    add_graders(reading, task)
    return task


def _add_hidden_files(task: Translated, checks: Checks) -> None:
    grading = checks.read(_GradingEnvironment, "`grading_environment`")
    for index, file in enumerate(grading.files if grading else ()):
        task.hidden.add((*checks.place, "files", index), FileEntry(path=file.dest, source=file.src))


def _add_environment(reading: Reading, task: Translated, checks: Checks) -> dict[str, Checks]:
    """Give its MCP servers, which only a simulation's replies can stand in for."""
    if isinstance(name := checks.written, str):
        checks.decline(f"the environment {quoted(name)} of .vally.yaml")
        return {}
    if (environment := checks.read(_Environment, "the environment", "commandTimeout")) is None:
        return {}
    for path in environment.skills:
        folder = posixpath.basename(path.rstrip("/").removesuffix("/SKILL.md"))
        if folder not in (".", "..") and not reading.is_the_skill(folder):
            checks.cannot_honour(f"the further skill {quoted(folder)}")
    for index, file in enumerate(environment.files):
        place = (*checks.place, "files", index)
        task.starting.add(place, FileEntry(path=file.dest, source=file.src))
    fields = task.fields
    fields["setup"] = [*fields.get("setup", ()), *environment.commands]
    fields["env"] = fields.get("env", {}) | environment.env
    if git := environment.git:
        checks.under("git").pass_over("timeout", "shallow")
        where = {"url": git.url} if git.type == "clone" else {"path": git.source}
        fields["repository"] = where | ({"ref": git.ref} if git.ref else {})
    names = checks.document.keys_at((*checks.place, "mcpServers"))
    return {name: checks.under("mcpServers", name) for name in names}


def _add_mocks(task: Translated, simulation: Checks, servers: dict[str, Checks]) -> None:
    simulation.pass_over("max_iterations")
    for name in simulation.document.keys_at((*simulation.place, "tool_overrides")):
        checks = simulation.under("tool_overrides", name)
        server = max((each for each in servers if name.startswith(f"{each}-")), key=len, default="")
        if not server:
            checks.decline(f"the simulated tool {quoted(name)}")
            continue
        simulation.account.claim(simulation.document, servers[server].place)
        tools = task.servers.setdefault(server, {"tools": {}})["tools"]
        tools[name.removeprefix(f"{server}-")] = {"replies": _replies(checks)}


def _replies(checks: Checks) -> list[dict[str, Any]]:
    if isinstance(text := checks.written, str):
        checks.account.claim(checks.document, checks.place)
        return [{"text": text}]
    if (override := checks.read(_Override, "a simulated tool")) is None:
        return []
    last = override.default if override.patterns else override
    # A rule on named arguments stays unclaimed, and must not pass for one that matches any call.
    rules = [(each.pattern, each) for each in override.patterns if each.pattern]
    return [
        {"match": pattern.replace('":', '": ?'), "text": reply.output, "error": reply.is_error}
        for pattern, reply in (*rules, *([("", last)] if last else []))
    ]
