"""Each stored suite is parsed once more, into the tasks that its digest was taken of."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from django.apps.registry import Apps
from django.db import migrations

from evals import documents
from evals.formats.files import layout
from evals.formats.files.bundle import Bundle
from evals.formats.files.text import is_lfs_pointer
from evals.formats.findings import Findings, InputError
from evals.formats.suites.file_source import Source
from evals.formats.suites.formats import CRITERIA, TASKS, parse_suite_file, read_suite_file
from evals.formats.suites.harbor.settings import MOST_MEMORY_MB
from evals.formats.suites.suite import Suite, SuiteContent, read_suite
from judges.tasks import ContainerSettings, Task

# The first release passed over every other key, and some of those have a meaning today.
_FILE_KEYS = ("tasks", "evals", "skill_name", "unreviewed")
_TASK_KEYS = ("id", "prompt", "turns", "context", "skillTarget", "assertions")
_CASE_KEYS = ("id", "prompt", "expected_output", "files", "assertions", "expectations")
_SENTENCE_KEYS = ("text", "description", "check")
_MACHINE_KEYS = {"memory_mb", "seconds", "user", "workdir", "environment", "skill_places"}
_MACHINE_KEYS |= {"tests_user", "tests_environment", "tests_have_network"}


def _only(value: Any, keys: tuple[str, ...]) -> Any:
    return {key: value[key] for key in keys if key in value} if isinstance(value, dict) else value


def _sentence(check: Any) -> Any:
    if not isinstance(check, dict):
        return check
    return next((check[key] for key in _SENTENCE_KEYS if check.get(key)), check)


def _case(written: Any) -> Any:
    case = _only(written, _CASE_KEYS)
    for key in ("assertions", "expectations"):
        if isinstance(case, dict) and isinstance(case.get(key), list):
            case[key] = [_sentence(check) for check in case[key]]
    return case


def _with_first_keys(suite: Any, main: str) -> Any:
    if isinstance(suite, list):
        return [_case(e) if main.endswith(".json") else _only(e, _TASK_KEYS) for e in suite]
    kept = _only(suite, _FILE_KEYS)
    if isinstance(kept, dict) and isinstance(kept.get("tasks"), list):
        kept["tasks"] = [_only(task, _TASK_KEYS) for task in kept["tasks"]]
    elif isinstance(kept, dict) and isinstance(kept.get("evals"), list):
        kept["evals"] = [_case(case) for case in kept["evals"]]
    return kept


def _as_first_released(files: dict[str, bytes]) -> Suite:
    """That release knew no Harbor task, and took a Git LFS pointer for any other file."""
    bundle = Bundle({path: b"" if is_lfs_pointer(data) else data for path, data in files.items()})
    if main := layout.suite_file(files):
        document = parse_suite_file(bundle, main)
        document.value = _with_first_keys(document.value, main)
        read = read_suite_file(bundle, main, document, [Source(bundle.files, main)])
        findings, suite = document.findings, Suite("", read.format, tuple(read.tasks), files, main)
    else:
        tasks = CRITERIA.read(bundle, findings := Findings()).tasks
        main = (tasks and layout.find(files, f"{tasks[0].id}/task.md")) or ""
        suite = Suite("", CRITERIA, tuple(tasks), files, main)
    return replace(suite, warnings=findings.settle(), unreviewed=findings.is_unreviewed)


def _harbors_as_released(task: Task) -> Task:
    """That release read fewer of a task's settings, and gave its answer no network."""
    if not (task.environment and task.machine):
        return task
    machine = task.machine.model_dump(include=_MACHINE_KEYS)
    if machine["memory_mb"] == MOST_MEMORY_MB:
        machine["memory_mb"] = 2048
    solution = task.solution and task.solution.model_copy(update={"command": "/solution/solve.sh"})
    return Task(
        id=task.id,
        turns=task.turns,
        environment=task.environment.model_copy(update={"machine": ContainerSettings(**machine)}),
        verify=task.verify,
        solution=solution,
        not_honoured=tuple(each for each in task.not_honoured if "docker-compose" in each),
    )


def parse(files: dict[str, bytes], digest: str) -> Suite:
    """Where no reading has the digest, the suite's page and its previews warn of that."""
    try:
        suite = read_suite(Bundle(files))
    except InputError as error:
        main = layout.suite_file(files) or min(files)
        suite = Suite("", TASKS, (), files, main, warnings=error.errors)
    earlier = replace(suite, tasks=tuple(map(_harbors_as_released, suite.tasks)))
    if suite.digest != digest and earlier.digest == digest:
        return earlier
    if suite.digest != digest:
        with suppress(InputError):
            if (first := _as_first_released(files)).digest == digest or not suite.tasks:
                return first
    return suite


def parse_stored_suites(apps: Apps, _: object) -> None:
    versions, stored_files, parsed = (
        apps.get_model("evals", name).objects
        for name in ("SuiteVersion", "StoredFile", "ParsedSuite")
    )
    for pk in list(versions.values_list("pk", flat=True)):
        version = versions.get(pk=pk)
        stored = stored_files.in_bulk(version.manifest.values())
        files = {path: bytes(stored[digest].content) for path, digest in version.manifest.items()}
        suite = parse(files, version.digest)
        versions.filter(pk=pk).update(format=suite.format.name)
        parsed.update_or_create(
            version=version, defaults={"data": documents.dump(SuiteContent.of(suite))}
        )


class Migration(migrations.Migration):
    dependencies = [("evals", "0016_parsed_suites")]

    operations = [migrations.RunPython(parse_stored_suites, migrations.RunPython.noop)]
