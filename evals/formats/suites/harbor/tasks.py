"""Reads a folder of Harbor's tasks, or one of them. Their skills are left out."""

import json
import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from math import ceil

from evals.formats.files import layout
from evals.formats.files.bundle import Bundle
from evals.formats.files.text import as_text, canonical
from evals.formats.findings import Finding, Findings, InputError, input_error
from evals.formats.suites.environments import built_from
from evals.formats.suites.graded.task_folders import TaskFolders, refuse_lfs_pointers, task_ids
from evals.formats.suites.harbor import places
from evals.formats.suites.harbor.downloads import hosts_in
from evals.formats.suites.harbor.forms import Written, read_written
from evals.formats.suites.harbor.places import DOCKERFILE, ENVIRONMENT, SOLUTIONS, TESTS
from evals.formats.suites.harbor.settings import MOST_SECONDS, Network, Settings
from evals.formats.syntax.yaml_document import parse_yaml
from judges.tasks import ContainerSettings, Environment, HiddenTests, Solution, Task, Turn

_COMPOSE_FILES = (f"{ENVIRONMENT}/docker-compose.yaml", f"{ENVIRONMENT}/docker-compose.yml")
_COPIES = r"(?im)^\s*(?:COPY|ADD)\s+(?:--\S+\s+)*(?:\./)?"
_COPIES_SKILLS = re.compile(rf"{_COPIES}skill(?:s|\[s\])/?\s+(/[\w./-]+?)/?\s*$")
_COPIES_ONE_SKILL = re.compile(rf"{_COPIES}skills/[\w-]+[/\s]")
_HEALTH_CHECK = re.compile(r"(?im)^\s*HEALTHCHECK\s+(?!NONE)")
_UPLOADING_FILE = "uploading.Dockerfile"

Files = Mapping[str, bytes]


def by_id(bundle: Bundle) -> dict[str, Bundle]:
    folders = places.task_folders(bundle.files)
    return dict(zip(task_ids(folders, bundle.name), map(bundle.folder, folders), strict=True))


def read_harbor_tasks(bundle: Bundle, findings: Findings) -> TaskFolders:
    read = TaskFolders(places.PROMPT_FILE, places.task_folders(bundle.files))
    for task_id, folder in by_id(bundle).items():
        files = _without_skills(folder.files)
        reading = partial(_read, task_id, folder, files, findings)
        if task := findings.attempt(f"task {task_id}", reading):
            if not (read.tasks or places.SETTINGS_FILE in files):
                read.prompt_file = places.TASK_FILE
            read.tasks.append(task)
        read.files |= {f"{task_id}/{path}": data for path, data in files.items()}
    return read


def _without_skills(files: Files) -> dict[str, bytes]:
    """A script that was saved with Windows line ends would not run in any image."""
    return {
        path: canonical(data) if path in (*TESTS, *SOLUTIONS) else data
        for path, data in files.items()
        if not layout.is_inside(path, [places.OWN_SKILLS])
    }


def _read(task_id: str, folder: Bundle, files: dict[str, bytes], findings: Findings) -> Task | None:
    if places.UNREAD_FILE in files:
        problem = f"with this task, {_text(files, places.UNREAD_FILE)}"
        raise input_error(
            folder.label(), problem, "Run it alone, or have its build fetch the files"
        )
    written = read_written(folder, findings)
    if needs := " and ".join([*written.settings.needs_beyond_us(), *_needs_of_files(files)]):
        problem = f"the task needs {needs}, which skilleval cannot give it"
        refusal = Finding(folder.label(), None, problem, "Run it in Harbor")
        findings.left_out[f"task {task_id}, which needs {needs}"] = (refusal,)
        return None
    refuse_lfs_pointers(folder, files)
    if not written.prompt:
        label = folder.label(written.prompt_file)
        raise input_error(label, "there is no prompt", "Describe the task in this file")
    if files.keys().isdisjoint(TESTS):
        raise input_error(folder.label(), f"there is no {TESTS[-1]}", "Add the task's tests")
    if not (DOCKERFILE in files or written.settings.environment.docker_image):
        fix = "Add one, or name a docker_image in the task's settings"
        raise input_error(folder.label(), f"there is no {DOCKERFILE}", fix)
    return _task(task_id, files, written)


def _needs_of_files(files: Files) -> Iterator[str]:
    # The build gets no skill, so it would fail.
    if _COPIES_ONE_SKILL.search(_text(files, DOCKERFILE)):
        yield "a skill built into its image"
    for path in files.keys() & _COMPOSE_FILES:
        services = ["unknown"]
        with suppress(InputError):
            services = parse_yaml(_text(files, path), path, Findings()).keys_at(("services",))
        if services != ["main"]:
            yield "several services"


def _task(task_id: str, files: dict[str, bytes], written: Written) -> Task:
    settings = written.settings
    test, tests = _script_and_files(task_id, files, TESTS)
    solve, solving = _script_and_files(task_id, files, SOLUTIONS)
    variables = {"DEBIAN_FRONTEND": "noninteractive", **settings.solution.variables}
    command = shlex.join(["env", *map("=".join, variables.items()), solve])
    seconds = min(ceil(settings.verifier.timeout_sec), MOST_SECONDS)
    machine = _machine(settings, files)
    return Task(
        id=task_id,
        turns=(Turn(role="user", content=written.prompt),),
        environment=_image(task_id, files, settings).model_copy(update={"machine": machine}),
        verify=HiddenTests(command=test, files=tests, seconds=seconds),
        solution=Solution(command=command, files=solving) if solve else None,
        network=settings.network_of(settings.agent).is_open,
        not_honoured=(*written.not_honoured, *_not_honoured(settings, files)),
    )


def _script_and_files(
    task_id: str, files: Files, scripts: tuple[str, str]
) -> tuple[str, dict[str, str]]:
    """Scripts in the newer form may still name the older folder, so their files go to both."""
    if not (script := next((each for each in scripts if each in files), "")):
        return "", {}
    folder, older = posixpath.dirname(script), posixpath.dirname(scripts[-1])
    return f"/{script}", {
        f"{place}/{path}": f"{task_id}/{folder}/{path}"
        for place in dict.fromkeys([folder, older])
        for path in layout.files_under(files, folder)
    }


def _not_honoured(settings: Settings, files: Files) -> Iterator[str]:
    longest = max(settings.agent.timeout_sec, settings.verifier.timeout_sec)
    gaps = {
        "the settings of its docker-compose file": not files.keys().isdisjoint(_COMPOSE_FILES),
        "its .harborignore": any(posixpath.basename(path) == ".harborignore" for path in files),
        "its verifier.md": "verifier/verifier.md" in files,
        "waiting for its Dockerfile's HEALTHCHECK": not settings.environment.healthcheck
        and _HEALTH_CHECK.search(_text(files, DOCKERFILE)),
        f"a time limit of over {MOST_SECONDS // 3600} hours": longest > MOST_SECONDS,
    }
    return (name for name, is_there in gaps.items() if is_there)


def _image(task_id: str, files: dict[str, bytes], settings: Settings) -> Environment:
    """Harbor prefers a named image. One that was built with the skills would spoil the baseline."""
    image, context = settings.environment.docker_image, layout.files_under(files, ENVIRONMENT)
    stored = {path: f"{task_id}/{ENVIRONMENT}/{path}" for path in context}
    if not image or re.search(f"{_COPIES}skill", _text(files, DOCKERFILE)):
        return built_from("Dockerfile", stored, context)
    if not context or not files.keys().isdisjoint([DOCKERFILE, *_COMPOSE_FILES]):
        return Environment(image=image)
    # Harbor copies these files to the working folder. A build does that once for all answers.
    workdir = settings.environment.workdir or "."
    files[_UPLOADING_FILE] = f"FROM {image}\nCOPY {json.dumps(['given/', workdir])}\n".encode()
    stored = {f"given/{path}": at for path, at in stored.items()}
    stored["Dockerfile"] = f"{task_id}/{_UPLOADING_FILE}"
    context = {path: files[at.removeprefix(f"{task_id}/")] for path, at in stored.items()}
    return built_from("Dockerfile", stored, context)


def _machine(settings: Settings, files: Files) -> ContainerSettings:
    agent, verifier, environment = settings.agent, settings.verifier, settings.environment
    answers, tests, health = *map(settings.network_of, (agent, verifier)), environment.healthcheck
    copied_to = [*_COPIES_SKILLS.findall(_text(files, DOCKERFILE)), environment.skills_dir]
    solving = [path for path in files if layout.is_inside(path, map(posixpath.dirname, SOLUTIONS))]
    return ContainerSettings(
        memory_mb=environment.megabytes,
        cpus=environment.cpus,
        storage_mb=environment.storage_mb or environment.storage,
        seconds=min(agent.timeout_sec, MOST_SECONDS),
        user=str(agent.user),
        workdir=environment.workdir,
        environment=environment.variables,
        skill_places=tuple(sorted(set(map(posixpath.normpath, copied_to)) - {"/", "/skills"})),
        health_check=health.command if health else "",
        health_seconds=health.seconds if health else 0,
        only_hosts=answers.only_hosts,
        wanted_hosts=_wanted(answers, files, (p for p in solving if p.endswith((".sh", ".py")))),
        tests_user=str(verifier.user),
        tests_environment=verifier.variables,
        tests_have_network=tests.is_open,
        tests_only_hosts=tests.only_hosts,
        tests_wanted_hosts=_wanted(tests, files, TESTS),
    )


def _wanted(network: Network, files: Files, scripts: Iterable[str]) -> tuple[str, ...]:
    if network.only_hosts is not None or not network.is_open:
        return network.only_hosts or ()
    return hosts_in((_text(files, path) for path in scripts), _text(files, DOCKERFILE))


def _text(files: Files, path: str) -> str:
    return as_text(files.get(path, b"")) or ""
