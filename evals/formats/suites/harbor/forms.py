"""A task's settings and prompt are in a task.toml and an instruction.md, or in one task.md."""

import re
import tomllib
from typing import Any, NamedTuple

from pydantic import ValidationError

from evals.formats.files.bundle import Bundle
from evals.formats.files.text import read_text
from evals.formats.findings import Findings, input_error
from evals.formats.skills.frontmatter import split_frontmatter
from evals.formats.suites.harbor.places import PROMPT_FILE, SETTINGS_FILE, TASK_FILE
from evals.formats.suites.harbor.settings import Settings
from evals.formats.suites.key_account import KeyAccount
from evals.formats.syntax.document import Document
from evals.formats.syntax.yaml_document import parse_yaml

# Harbor marks a task with such lines, so that it can be found in training data.
_CANARY = re.compile(r"(?im)\A(?:[ \t]*(?:<!--.*canary.*-->|#.*canary.*)[ \t]*\n)+")
_HEADING = r"##[ \t]+(prompt|role:[\w.-]+|scene:[\w.-]+|user-persona)[ \t]*$"
_HARBORS_NAMES = {
    "sandbox": "environment",
    "sandbox_mode": "environment_mode",
    "oracle": "solution",
    "image": "docker_image",
}
_NEWER_DEFAULTS = {"cpus": 1, "memory": "2G", "storage": "10G"}


class Written(NamedTuple):
    settings: Settings
    prompt: str
    prompt_file: str
    not_honoured: list[str]


def read_written(folder: Bundle, findings: Findings) -> Written:
    prompt_file = TASK_FILE if SETTINGS_FILE not in folder.files else PROMPT_FILE
    text = read_text(folder.files.get(prompt_file, b""), folder.label(prompt_file))
    if prompt_file == TASK_FILE:
        document, prompt, others = _in_one_file(text, folder.label(TASK_FILE), findings)
    else:
        document, prompt, others = _toml(folder, findings), _CANARY.sub("", text), []
    try:
        settings = Settings.model_validate(document.value)
    except ValidationError as error:
        first = error.errors()[0]
        problem = f"`{'.'.join(map(str, first['loc'][:2]))}` is not valid: {first['msg']}"
        raise input_error(document.file, problem, "Correct it") from error
    (account := KeyAccount()).claim_as_read(document, (), settings)
    keys = (".".join(map(str, place)) for place in account.unclaimed(document, ()))
    return Written(settings, prompt.strip(), prompt_file, [*(f"`{key}`" for key in keys), *others])


def _toml(folder: Bundle, findings: Findings) -> Document:
    file = folder.label(SETTINGS_FILE)
    try:
        return Document(file, findings, tomllib.loads(read_text(folder.files[SETTINGS_FILE], file)))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        line = re.search(r"line (\d+)", str(error))
        problem = f"this is not valid TOML ({error})"
        raise input_error(file, problem, "Correct it", int(line[1]) if line else None) from error


def _in_one_file(text: str, file: str, findings: Findings) -> tuple[Document, str, list[str]]:
    """Give the settings under Harbor's names, the prompt, and the names of other sections."""
    if not (parts := split_frontmatter(text)):
        raise input_error(file, "it does not begin with settings", "Put them between two ---")
    document = parse_yaml(parts[0], file, findings)
    settings = _renamed(document.value or {})
    if isinstance(settings, dict) and isinstance(own := settings.get("environment") or {}, dict):
        image = {"docker_image": settings.pop("docker_image", None)}
        settings["environment"] = _NEWER_DEFAULTS | image | own
    document.value = settings
    opening, *rest = re.split(f"(?im)^{_HEADING}", parts[1])
    sections = dict(zip(map(str.lower, rest[::2]), rest[1::2], strict=True))
    prompt = re.sub(rf"(?im)^\\(?={_HEADING})", "", sections.pop("prompt", opening))
    return document, prompt, [f"the section {name}" for name in sections]


def _renamed(value: Any, depth: int = 2) -> Any:
    if not (depth and isinstance(value, dict)):
        return value
    return {_HARBORS_NAMES.get(key, key): _renamed(each, depth - 1) for key, each in value.items()}
