"""The Action's inputs become one `skilleval run`."""

import os
import secrets
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from evals.formats.repository.other_kinds import is_an_instruction_file
from evals.formats.repository.skills import is_library

FLAGS = (
    "tasks",
    "task",
    "tag",
    "gate",
    "fail-below",
    "fail-if-hurt-pct",
    "model",
    "baseline-model",
    "max-tokens",
    "effort",
    "judge-provider",
    "judge-model",
    "judge-max-tokens",
    "judge-effort",
    "simulator-model",
    "runs",
    "runner",
    "sandbox",
    "max-cost",
    "changed-since",
    "server",
    "project",
)
SECRETS = {
    "anthropic-api-key": "ANTHROPIC_API_KEY",
    "gemini-api-key": "GEMINI_API_KEY",
    "openai-api-key": "OPENAI_API_KEY",
    "token": "SKILLEVAL_TOKEN",
}


class RefusalError(Exception):
    """Nothing is run, and the job fails with this message."""


def given(name: str) -> str:
    return os.environ.get(f"INPUT_{name.upper().replace('-', '_')}", "").strip()


def is_on(name: str) -> bool:
    return given(name).lower() not in ("", "false")


def can_be_compared(target: Path) -> bool:
    """Say whether a pull request's change to it is measured without being asked for."""
    return is_library(target) or is_an_instruction_file(target) or is_on("whole")


@dataclass
class Invocation:
    target: Path
    flags: dict[str, str]
    variables: dict[str, str] = field(repr=False)
    # The command reads its settings from this folder.
    folder: Path = Path()

    @classmethod
    def of_the_inputs(cls) -> Self:
        inherited = {k: value for k, value in os.environ.items() if not k.startswith("INPUT_")}
        keys = {variable: given(name) for name, variable in SECRETS.items() if given(name)}
        flags = {name: given(name) for name in FLAGS if given(name)}
        return cls(Path(given("skill-path")), flags, inherited | keys)

    def compare_with(self, base: str) -> None:
        """By default a pull request tests what changed, and blocks only harm."""
        self.flags = {"changed-since": base, "gate": "block-harm"} | self.flags

    def run(self, *more: str) -> int:
        chosen = ({"runs": "auto"} if "gate" in self.flags else {}) | self.flags
        flags = [f"--{name}={value}" for name, value in chosen.items()]
        flags += [f"--{name}" for name in ("strict", "whole") if is_on(name)]
        for name in ("allow", "allow-host"):
            flags += [f"--{name}={each}" for each in given(name).replace(",", " ").split()]
        command = [sys.executable, "-I", "-m", "skilleval_web", "run", *flags, *more]
        # The log will hold a model's words, which the runner must not take for its own commands.
        fence = secrets.token_hex(16)
        print(f"::stop-commands::{fence}", flush=True)
        result = subprocess.run(
            [*command, "--", str(self.target)],
            cwd=self.folder,
            env=self.variables,
            stderr=subprocess.STDOUT,
            check=False,
        )
        print(f"::{fence}::", flush=True)
        return result.returncode
