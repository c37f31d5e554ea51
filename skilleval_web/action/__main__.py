"""Run the command with the Action's inputs, and hand its report to GitHub."""

import json
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from evals.formats.findings import InputError
from evals.formats.repository.git import GitError
from evals.plans.options import OptionError
from evals.plans.results import NO_VERDICT
from evals.reports.render.markdown_text import escaped
from judges.values import printable
from skilleval_web.action import event
from skilleval_web.action.base import fetched_base
from skilleval_web.action.comment import SUMMARY_BYTES, fitted, keep_comment
from skilleval_web.action.invocation import (
    SECRETS,
    Invocation,
    RefusalError,
    can_be_compared,
    given,
)
from skilleval_web.action.privileged import take_settings_from_the_base

OUTPUTS = {
    "avg-diff": "avgDiff",
    "tasks-improved": "tasksImproved",
    "tasks-hurt": "tasksHurt",
    "confidence": "overallConfidence",
    "verdict": "verdict",
}
SEE_THE_LOG = "The job's log says why."
NO_SECRETS = (
    "GitHub gives this pull request no secrets, so no model could be called and its change is not "
    "measured. A maintainer can measure it: see the section on forks in skilleval's docs/ci.md."
)


def main() -> int:
    if not given("skill-path"):
        print("::error::The input skill-path is required.")
        return NO_VERDICT
    with TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        json_file, markdown_file = scratch / "report.json", scratch / "report.md"
        page = [f"html={Path(given('html-report')).absolute()}"] if given("html-report") else []
        exit_code, why = _evaluate(scratch, f"json={json_file}", f"markdown={markdown_file}", *page)
        if markdown_file.exists():
            report, markdown = json.loads(json_file.read_bytes()), markdown_file.read_text("utf-8")
        else:
            # The reason may hold a stranger's file name, which must not start a line of the log.
            why = " ".join(printable(why).split())
            print(f"::error::No verdict. {why.replace('%', '%25')}")
            report = {"verdict": "incomplete"}
            markdown = f"### No verdict: the run did not finish\n\n{escaped(why)}\n"
    figures = _outputs(report)
    for name, key in OUTPUTS.items():
        _append("GITHUB_OUTPUT", f"{name}={'' if figures.get(key) is None else figures[key]}\n")
    _append("GITHUB_STEP_SUMMARY", fitted(markdown, SUMMARY_BYTES))
    if given("github-token"):
        keep_comment(given("github-token"), f"{given('skill-path')} {given('tasks')}", markdown)
    return exit_code


def _evaluate(scratch: Path, *formats: str) -> tuple[int, str]:
    """Give the exit code, and what to say if there is no report."""
    run, pull = Invocation.of_the_inputs(), event.pull_request()
    try:
        if event.is_privileged():
            take_settings_from_the_base(run, pull, scratch)
        elif "base" in pull and "tasks" not in run.flags and can_be_compared(run.target):
            folder = run.target if run.target.is_dir() else run.target.parent
            run.compare_with(run.flags.get("changed-since") or fetched_base(folder, pull))
    except (RefusalError, InputError, OptionError, GitError) as error:
        return NO_VERDICT, str(error)
    has_a_secret = any(run.variables.get(variable) for variable in SECRETS.values())
    is_denied_secrets = event.withholds_secrets() and not has_a_secret
    if is_denied_secrets:
        # A server would refuse the job, but seeing that no skill has changed takes no server.
        run.flags.pop("server", None)
    run.flags |= event.origin_flags()
    exit_code = run.run(*(f"--format={each}" for each in formats))
    return exit_code, NO_SECRETS if is_denied_secrets else SEE_THE_LOG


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


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        with Path(path).open("a", encoding="utf-8") as file:
            file.write(text)


if __name__ == "__main__":
    sys.exit(main())
