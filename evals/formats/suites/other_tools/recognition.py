"""Tells which tool a YAML or JSON file was written for."""

from typing import Literal

from evals.formats.findings import Findings, InputError, input_error
from evals.formats.syntax.document import Document
from evals.formats.syntax.parsing import parse_file

Tool = Literal["dotnet", "vally", "waza"]


def tool_of(document: Document) -> Tool | None:
    keys = set(document.keys_at(()))
    if "scenarios" in keys and keys.isdisjoint(["tasks", "evals", "providers", "prompts"]):
        return "dotnet"
    if "stimuli" in keys and keys.isdisjoint(["tasks", "evals"]):
        return "vally"
    lists_files = isinstance(document.at(("tasks", 0)), str) and keys != {"tasks"}
    has_graders = not {"validators", "graders"}.isdisjoint(document.keys_at(("tasks", 0)))
    if "tasks_from" in keys or lists_files or ("skill" in keys and has_graders):
        return "waza"
    return None


def is_another_tools(name: str, data: bytes) -> bool:
    """A file that cannot be parsed is not, and is reported when it is read as a suite."""
    if not any(key in data for key in (b"scenarios", b"stimuli", b"tasks")):
        return False
    try:
        return tool_of(parse_file(name, data, "", Findings())) is not None
    except InputError:
        return False


def refuse_unread_formats(document: Document) -> None:
    keys = set(document.keys_at(()))
    if not keys.isdisjoint(["tasks", "evals"]):
        return
    is_list_of_tests = {"vars", "assert"} <= set(document.keys_at((0,)))
    has_tests = "tests" in keys and "assert" in document.keys_at(("tests", 0))
    if is_list_of_tests or has_tests or not keys.isdisjoint(["providers", "prompts"]):
        problem = "this is in promptfoo's format, which skilleval does not read"
        raise input_error(document.file, problem, "Write its tasks and checks as a tasks.yaml")
