"""The `triggers` and `judge check` commands."""

from pathlib import Path

from evals.batches.plan import listings
from evals.formats.calibration_file import read_calibration
from evals.formats.files.bundle import Bundle
from evals.formats.findings import input_error
from evals.formats.repository.skills import (
    RepositorySkill,
    read_library,
    repository_of,
    zipped_library,
)
from evals.formats.skills.skill import read_skill
from evals.formats.trigger_set import Query, read_trigger_set, trigger_set_text
from evals.formats.validate import skill_folder
from evals.kinds.comparison.planning.request import own_queries
from evals.kinds.triggers.plan import triggers_request
from evals.plans.options import OptionError, Options
from evals.plans.work import Work
from skilleval_web import judge_labels
from skilleval_web.cli.config import rules_for_this_machine
from skilleval_web.cli.django_setup import boot
from skilleval_web.cli.flags import LaunchFlags, OutputFlags
from skilleval_web.cli.output import console
from skilleval_web.cli.paths import located
from skilleval_web.cli.running import uploads
from skilleval_web.cli.running.launch import launch, send
from skilleval_web.cli.running.uploads import Upload


def check_triggers(
    path: Path,
    file: Path | None,
    among: Path | None,
    options: Options,
    setup: LaunchFlags,
    output: OutputFlags,
) -> int:
    path = located(path, "skills")
    bundle = Bundle.from_path(path)
    skill = read_skill(bundle)
    queries = _queries(path, bundle, file)
    rivals = _rivals(among)

    def upload() -> Upload:
        text = trigger_set_text(queries).encode()
        files = [("skill", uploads.zipped(skill)), ("queries", ("queries.json", text))]
        if among:
            archive = zipped_library([uploads.as_a_rival(rival) for rival in rivals])
            files.append(("among", ("among.zip", archive)))
        return Upload("/trigger-checks", [options], files)

    rules = rules_for_this_machine(setup, None)
    work = Work.single(triggers_request(skill, queries, listings(rivals), options, rules=rules))
    return launch(work, setup, output, upload)


def check_judge(
    file: Path | None, reviews: bool, options: Options, setup: LaunchFlags, output: OutputFlags
) -> int:
    bundle = Bundle.from_path(file) if file else None
    console.warn_of_findings(read_calibration(bundle)[1] if bundle else ())
    if setup.server:
        files = [("calibration", each) for each in (bundle.files.items() if bundle else ())]
        return send(Upload("/judge-checks", [options], files, {"reviews": reviews}), setup, output)
    if reviews:
        if setup.no_history:
            raise OptionError("no_history", "The reviews are in the records; drop one of the two.")
        boot(create=False)
    return launch(judge_labels.judge_check(bundle, reviews, options), setup, output)


def _queries(path: Path, bundle: Bundle, file: Path | None) -> tuple[Query, ...]:
    folder = skill_folder(path)
    trigger_set = Bundle.from_path(file) if file else None
    if folder and not trigger_set:
        trigger_set = repository_of(folder).trigger_set_of(read_skill(bundle), folder, bundle)
    if trigger_set is None:
        return own_queries(bundle)
    queries, warnings = read_trigger_set(trigger_set)
    console.warn_of_findings(warnings)
    return queries


def _rivals(among: Path | None) -> list[RepositorySkill]:
    if among is None:
        return []
    if not (members := read_library(repository_of(among), among)):
        raise input_error(str(among), "there is no SKILL.md here", "Give a folder of skills")
    console.warn_of_findings(
        error for member in members if not member.skill for error in member.errors
    )
    return members
