"""`eval generate`: have a model draft a suite."""

from pathlib import Path

from django.utils.text import slugify

from evals.batches.plan import drafts_work
from evals.formats.repository.discovery import home_of_instructions
from evals.formats.repository.other_kinds import is_an_instruction_file
from evals.formats.repository.skills import is_library, read_library, repository_of
from evals.formats.skills.skill import Skill, read_skill
from evals.formats.validate import skill_folder
from evals.kinds.generation.draft import DraftSpec, TaskKind
from evals.kinds.generation.plan import draft_request
from evals.plans.options import OptionError, Options
from evals.plans.work import Work
from skilleval_web.cli.authoring.scaffold import named_folder
from skilleval_web.cli.config import BENCH_FILE
from skilleval_web.cli.flags import LaunchFlags, OutputFlags
from skilleval_web.cli.output.console import CommandError
from skilleval_web.cli.paths import bundle_at, located, suite_of
from skilleval_web.cli.running.launch import launch


def generate(
    path: Path,
    name: str | None,
    kind: TaskKind | None,
    count: int | None,
    options: Options,
    setup: LaunchFlags,
    output: OutputFlags,
    *,
    whole: bool,
) -> int:
    if setup.server:
        raise OptionError("server", "A draft is written here. On a server, use the skill's page.")
    path = located(path, "skills")
    chosen: TaskKind = kind or ("coding" if BENCH_FILE.exists() else "auto")

    def spec(skill: Skill, folder: Path | None) -> DraftSpec:
        # Within a skill's own folder, a suite is found without being named.
        if is_an_instruction_file(path) and not name:
            place = home_of_instructions(path) / "evals" / path.name
        elif name or folder is None or (chosen == "coding" and BENCH_FILE.exists()):
            called = folder.resolve().name if folder else skill.name
            place = named_folder("evals", name or slugify(called)[:64] or "draft")
        else:
            place = folder / "evals" / "draft" if chosen == "coding" else folder
        taken = place / "tasks.yaml" if place == folder else place
        if taken.exists() or taken.is_symlink():
            raise CommandError(f"Nothing was drafted, to keep {taken}. Give another --name.")
        return DraftSpec.of(name or skill.name, chosen, count, str(place))

    if whole or not is_library(path):
        bundle = bundle_at(path, whole=whole)
        folder = skill_folder(path)
        skill = read_skill(bundle)
        # Beside a suite, a draft would either hide it or be hidden.
        if not name and suite_of(path, bundle):
            raise CommandError(f"{skill.name} has a suite. Give --name to draft another in evals/.")
        return launch(
            Work.single(draft_request(skill, spec(skill, folder), options)), setup, output
        )
    if name:
        raise OptionError("name", "It names one suite, and this folder holds several skills.")
    repository = repository_of(path)
    members = read_library(repository, path)
    work = drafts_work(
        members, lambda skill, folder: spec(skill, repository.root / folder), options
    )
    return launch(work, setup, output)
