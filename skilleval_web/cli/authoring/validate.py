"""The `skilleval validate` command."""

import json
from collections.abc import Sequence
from pathlib import Path

from evals.formats.validate import Validation, validate_all
from evals.numbers import counted
from judges.values import printable
from skilleval_web.cli.flags import SandboxName
from skilleval_web.cli.output.console import BAD_INPUT


def show_validation(
    paths: Sequence[Path],
    sandbox: SandboxName | None,
    hosts: Sequence[str],
    *,
    as_json: bool,
    solutions: bool,
    whole: bool,
) -> int:
    results = [result for path in paths for result in validate_all(path, whole=whole)]
    entries = [_entry(result) for result in results]
    if not as_json:
        print(
            printable("\n".join(line for result in results for line in _lines(result))), flush=True
        )
    exit_code = 0
    if solutions:
        # Plain validation starts sooner without the runners.
        from skilleval_web.cli.authoring.solutions import check_solutions

        exit_code = check_solutions(results, entries, sandbox, hosts, as_json=as_json)
    if as_json:
        print(json.dumps(entries, indent=2))
    return exit_code if all(result.ok for result in results) else BAD_INPUT


def _entry(result: Validation) -> dict[str, object]:
    entry: dict[str, object] = {
        "path": str(result.path),
        "ok": result.ok,
        "errors": [str(finding) for finding in result.errors],
        "warnings": [str(finding) for finding in result.warnings],
    }
    if result.skill:
        entry |= {"name": result.skill.name, "description": result.skill.description}
    if result.suite:
        entry["tasks"] = [{"id": task.id, "prompt": task.prompt} for task in result.suite.tasks]
    return entry


def _lines(result: Validation) -> list[str]:
    read = []
    if result.skill:
        read.append(f"{result.skill.kind} {result.skill.name}")
    if result.suite:
        read.append(counted(len(result.suite.tasks), "task"))
    if result.queries:
        read.append(counted(result.queries, "trigger query"))
    if result.labelled_pairs:
        read.append(counted(result.labelled_pairs, "labelled pair"))
    return [
        f"{result.path}: ok ({', '.join(read)})" if result.ok else f"{result.path}: not ok",
        *(f"  error: {finding}" for finding in result.errors),
        *(f"  warning: {finding}" for finding in result.warnings),
    ]
