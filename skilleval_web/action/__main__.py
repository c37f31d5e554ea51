"""Run the command with the Action's inputs, and hand its report to GitHub."""

import json
import os
import secrets
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from evals.formats.repository_skills import is_library
from skilleval_web.action.base import fetched_base
from skilleval_web.action.comment import keep_comment, pull_request

FLAGS = (
    "tasks",
    "gate",
    "fail-below",
    "fail-if-hurt-pct",
    "model",
    "judge-provider",
    "runs",
    "runner",
    "sandbox",
    "max-cost",
    "changed-since",
    "server",
)
SECRETS = {
    "anthropic-api-key": "ANTHROPIC_API_KEY",
    "gemini-api-key": "GEMINI_API_KEY",
    "openai-api-key": "OPENAI_API_KEY",
    "token": "SKILLEVAL_TOKEN",
}
OUTPUTS = {
    "avg-diff": "avgDiff",
    "tasks-improved": "tasksImproved",
    "tasks-hurt": "tasksHurt",
    "confidence": "overallConfidence",
    "verdict": "verdict",
}
NO_REPORT = "### No verdict: the run did not finish\n\nThe job's log says why.\n"


def given(name: str) -> str:
    return os.environ.get(f"INPUT_{name.upper().replace('-', '_')}", "").strip()


def main() -> int:
    if not given("skill-path"):
        print("::error::The input skill-path is required.")
        return 2
    with TemporaryDirectory() as folder:
        json_file, markdown_file = Path(folder, "report.json"), Path(folder, "report.md")
        exit_code = _evaluate(f"--format=json={json_file}", f"--format=markdown={markdown_file}")
        has_report = markdown_file.exists()
        report = json.loads(json_file.read_bytes()) if has_report else {"verdict": "incomplete"}
        markdown = markdown_file.read_text("utf-8") if has_report else NO_REPORT
    figures = _outputs(report)
    for name, key in OUTPUTS.items():
        _append("GITHUB_OUTPUT", f"{name}={'' if figures.get(key) is None else figures[key]}\n")
    _append("GITHUB_STEP_SUMMARY", markdown)
    if given("github-token"):
        keep_comment(given("github-token"), f"{given('skill-path')} {given('tasks')}", markdown)
    return exit_code


def _outputs(report: dict[str, Any]) -> dict[str, object]:
    """Give the figures for the Action's outputs.

    A batch's task counts are added up, and its other figures are given only if it has one run.
    """
    if report.get("kind") != "batch":
        return report
    runs = [
        run["report"] for run in report["runs"] if run["kind"] == "comparison" and run["report"]
    ]
    counts = {key: sum(run[key] for run in runs) for key in ("tasksImproved", "tasksHurt")}
    return (runs[0] if len(runs) == 1 else {}) | counts | {"verdict": report["verdict"]}


def _for_a_pull_request(chosen: dict[str, str]) -> dict[str, str]:
    """Give a pull request's defaults for a folder of skills: test what changed, block only harm."""
    pull = pull_request()
    if "base" not in pull or "tasks" in chosen or not is_library(Path(given("skill-path"))):
        return {}
    base = chosen.get("changed-since") or fetched_base(Path(given("skill-path")), pull)
    return {"changed-since": base, "gate": "block-harm"}


def _evaluate(*formats: str) -> int:
    chosen = {name: given(name) for name in FLAGS if given(name)}
    chosen = _for_a_pull_request(chosen) | chosen
    if "gate" in chosen:
        chosen.setdefault("runs", "auto")
    flags = [f"--{name}={value}" for name, value in chosen.items()]
    flags += ["--strict"] if given("strict").lower() not in ("", "false") else []
    flags += [f"--allow={program}" for program in given("allow").replace(",", " ").split()]
    branch = os.environ.get("GITHUB_HEAD_REF") or os.environ.get("GITHUB_REF_NAME", "")
    # A fork's branch may well be called main, but it is not ours.
    branch = f"pull-request/{branch}" if os.environ.get("GITHUB_HEAD_REF") else branch
    flags += [f"--commit={os.environ.get('GITHUB_SHA', '')}", f"--branch={branch}", *formats]
    keys = {variable: given(name) for name, variable in SECRETS.items() if given(name)}
    command = [
        sys.executable,
        "-P",
        "-m",
        "skilleval_web",
        "run",
        *flags,
        "--",
        given("skill-path"),
    ]
    # The log will hold a model's words, which the runner must not take for its own commands.
    fence = secrets.token_hex(16)
    print(f"::stop-commands::{fence}", flush=True)
    result = subprocess.run(command, env=os.environ | keys, stderr=subprocess.STDOUT, check=False)
    print(f"::{fence}::", flush=True)
    return result.returncode


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        with Path(path).open("a", encoding="utf-8") as file:
            file.write(text)


if __name__ == "__main__":
    sys.exit(main())
