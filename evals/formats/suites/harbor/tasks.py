"""Reads a folder of Harbor's tasks, or one of them. Their skills are left out."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from math import ceil

from evals.formats.files import layout
from evals.formats.files.bundle import Bundle
from evals.formats.files.text import as_text, canonical, read_text
from evals.formats.findings import Finding, Findings, InputError, input_error
from evals.formats.suites.environments import built_from
from evals.formats.suites.graded.task_folders import TaskFolders, refuse_lfs_pointers, task_ids
from evals.formats.suites.harbor import places
from evals.formats.suites.harbor.places import ENVIRONMENT, OWN_SKILLS, PROMPT_FILE, SETTINGS_FILE
from evals.formats.suites.harbor.settings import MOST_SECONDS, Settings, read_settings
from evals.formats.syntax.yaml_document import parse_yaml
from judges.tasks import ContainerSettings, Environment, HiddenTests, Solution, Task, Turn

TESTS = "tests/test.sh"
SOLUTION = "solution/solve.sh"
_COMPOSE_FILES = (f"{ENVIRONMENT}/docker-compose.yaml", f"{ENVIRONMENT}/docker-compose.yml")
_COPIES_SKILLS = re.compile(r"(?im)^\s*COPY\s+(?:--\S+\s+)*(?:\./)?skills/?\s+(/[\w./-]+?)/?\s*$")
_COPIES_ONE_SKILL = re.compile(r"(?im)^\s*(?:COPY|ADD)\s+(?:--\S+\s+)*(?:\./)?skills/[\w-]+[/\s]")
# Harbor marks a task with such lines, so that it can be found in training data.
_CANARY = re.compile(r"(?im)\A(?:(?:<!--|#).*canary.*\n+)+")


def by_id(bundle: Bundle) -> dict[str, Bundle]:
    folders = places.task_folders(bundle.files)
    return dict(zip(task_ids(folders, bundle.name), map(bundle.folder, folders), strict=True))


def read_harbor_tasks(bundle: Bundle, findings: Findings) -> TaskFolders:
    read, refusals = TaskFolders(PROMPT_FILE, places.task_folders(bundle.files)), []
    for task_id, folder in by_id(bundle).items():
        files = _without_skills(folder.files)
        read.files |= {f"{task_id}/{path}": data for path, data in files.items()}
        try:
            settings = read_settings(files[SETTINGS_FILE], folder.label(SETTINGS_FILE))
            if needs := " and ".join([*settings.needs_beyond_us(), *_needs_of_files(files)]):
                read.refused.append(f"task {task_id}, which needs {needs}")
                problem = f"the task needs {needs}, which skilleval cannot give it"
                refusals.append(Finding(folder.label(), None, problem, "It is not run"))
            else:
                read.tasks.append(_task(task_id, folder, files, settings))
        except InputError as unreadable:
            for error in unreadable.errors:
                findings.error(error)
    for refusal in refusals:
        (findings.warn if read.tasks else findings.error)(refusal)
    return read


def _without_skills(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """A script that was saved with Windows line ends would not run in any image."""
    return {
        path: canonical(data) if path in (TESTS, SOLUTION) else data
        for path, data in files.items()
        if not layout.is_inside(path, [OWN_SKILLS])
    }


def _needs_of_files(files: Mapping[str, bytes]) -> Iterator[str]:
    # The build gets no skill, so it would fail, and stop the other tasks too.
    if _COPIES_ONE_SKILL.search(as_text(files.get(f"{ENVIRONMENT}/Dockerfile", b"")) or ""):
        yield "a skill built into its image"
    for path in files.keys() & _COMPOSE_FILES:
        services = ["unknown"]
        with suppress(InputError):
            document = parse_yaml(as_text(files[path]) or "", path, Findings())
            services = document.keys_at(("services",))
        if services != ["main"]:
            yield "several services"


def _task(task_id: str, folder: Bundle, files: Mapping[str, bytes], settings: Settings) -> Task:
    def under(name: str) -> dict[str, str]:
        return {path: f"{task_id}/{path}" for path in files if path.startswith(f"{name}/")}

    refuse_lfs_pointers(folder, files)
    prompt = _CANARY.sub("", read_text(files[PROMPT_FILE], folder.label(PROMPT_FILE))).strip()
    if not prompt:
        raise input_error(folder.label(PROMPT_FILE), "the file is empty", "Describe the task in it")
    if TESTS not in files:
        raise input_error(folder.label(), f"there is no {TESTS}", "Add the task's tests")
    seconds = min(ceil(settings.verifier.timeout_sec), MOST_SECONDS)
    has_compose = not files.keys().isdisjoint(_COMPOSE_FILES)
    solution = Solution(command=f"/{SOLUTION}", files=under("solution"))
    return Task(
        id=task_id,
        turns=(Turn(role="user", content=prompt),),
        environment=_environment(task_id, folder, files, settings),
        verify=HiddenTests(command=f"/{TESTS}", files=under("tests"), seconds=seconds),
        solution=solution if SOLUTION in files else None,
        not_honoured=("the settings of its docker-compose file",) if has_compose else (),
    )


def _environment(
    task_id: str, folder: Bundle, files: Mapping[str, bytes], settings: Settings
) -> Environment:
    """A Dockerfile is preferred, as an image that was built from it would hold the skills."""
    context = layout.files_under(files, ENVIRONMENT)
    machine = _machine(settings, as_text(context.get("Dockerfile", b"")) or "")
    if "Dockerfile" in context:
        stored = {path: f"{task_id}/{ENVIRONMENT}/{path}" for path in context}
        return built_from("Dockerfile", stored, context).model_copy(update={"machine": machine})
    if image := settings.environment.docker_image:
        return Environment(image=image, machine=machine)
    problem = f"there is no {ENVIRONMENT}/Dockerfile"
    raise input_error(
        folder.label(), problem, f"Add one, or name a docker_image in {SETTINGS_FILE}"
    )


def _machine(settings: Settings, dockerfile: str) -> ContainerSettings:
    agent, verifier, environment = settings.agent, settings.verifier, settings.environment
    copied_to = [*_COPIES_SKILLS.findall(dockerfile), environment.skills_dir or "/skills"]
    return ContainerSettings(
        memory_mb=environment.megabytes,
        seconds=min(agent.timeout_sec or 0, MOST_SECONDS),
        user="" if agent.user is None else str(agent.user),
        workdir=environment.workdir or "",
        environment=environment.variables,
        skill_places=tuple(sorted(set(map(posixpath.normpath, copied_to)) - {"/", "/skills"})),
        tests_user="" if verifier.user is None else str(verifier.user),
        tests_environment=verifier.variables,
        tests_have_network=settings.tests_have_network,
    )
