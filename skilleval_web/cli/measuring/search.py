"""`improve` and `trim`: look for an edit, and write it if that was asked for."""

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from evals.batches.search.plan import TooFewTasksError, search_work
from evals.formats.editing import with_line_endings_of
from evals.formats.files import layout
from evals.formats.files.bundle import Bundle
from evals.formats.skills.locating import locate_skill
from evals.formats.skills.skill import Skill
from evals.plans.options import OptionError
from judges.choosing import Goal
from skilleval_web.cli.config import read_config
from skilleval_web.cli.flags import InputFlags, LaunchFlags, OutputFlags, SearchFlags, SuiteFlags
from skilleval_web.cli.measuring.evaluate import check_for_a_server, rules_of
from skilleval_web.cli.output.console import CommandError, say
from skilleval_web.cli.output.reports import HOW_TO_APPLY
from skilleval_web.cli.paths import comparison_of, located
from skilleval_web.cli.running import uploads
from skilleval_web.cli.running.launch import launch


@dataclass(frozen=True)
class SkillFile:
    """The file on disk that `--write` puts an edit into."""

    path: Path
    measured: bytes

    @classmethod
    def of(cls, skill: Skill, source: Path) -> Self:
        """Find the file that the skill was read from, and refuse one that cannot be written."""
        path, measured = source, skill.files[skill.main]
        if source.is_dir():
            bundle = Bundle.from_path(source)
            folders = layout.outermost_folders(bundle.files, holding="SKILL.md")
            path = source.joinpath(*folders[:1], locate_skill(bundle)[1])
        if not path.is_file() or path.read_bytes() != measured:
            raise OptionError("write", f"It cannot write into {source}. Unpack the skill first.")
        if not os.access(path, os.W_OK):
            raise OptionError("write", f"{path} is read-only.")
        return cls(path, measured)

    def replace(self, text: str) -> None:
        """Writing in place keeps the file's permissions, its owner and any link to it."""
        try:
            with self.path.open("r+b") as file:
                if file.read() != self.measured:
                    raise CommandError(
                        f"{self.path} has changed since it was measured, so nothing was written."
                    )
                file.seek(0)
                file.write(with_line_endings_of(self.measured, text))
                file.truncate()
        except OSError as error:
            raise CommandError(f"Cannot write {self.path}: {error.strerror}.") from error


def search(
    goal: Goal,
    target: Path,
    choices: SearchFlags,
    inputs: SuiteFlags,
    setup: LaunchFlags,
    output: OutputFlags,
    *,
    write: bool,
) -> int:
    if setup.no_history:
        raise OptionError("no_history", "Attempts on the held-out tasks must be counted. Drop it.")
    check_for_a_server(inputs, setup)
    config = read_config(setup)
    options, rules = config.options(choices), rules_of(config, inputs, setup)
    comparison = comparison_of(target, None, InputFlags(**asdict(inputs)))
    file = SkillFile.of(comparison.candidate, located(target, "skills")) if write else None
    try:
        work = search_work(goal, comparison, options, rules)
    except TooFewTasksError as error:
        raise CommandError(error.with_a_command_for(str(target))) from error
    except OptionError as error:
        # A fault of the skill's file names no flag, as none would mend it.
        if error.field != "skill":
            raise
        raise CommandError(str(error)) from error

    def act_on(report: str) -> None:
        found = json.loads(report)
        proposal = found["proposal"]
        if file and found["supersedes"]:
            raise CommandError(
                f"Nothing was written, as search {found['supersedes']} proposed another edit. Read "
                "this one, and repeat the command to write it."
            )
        if file and proposal:
            file.replace(proposal["files"][comparison.candidate.main])
            say(f"Wrote the edit to {file.path}.", "green")
        elif file:
            say(f"Nothing was written to {file.path}.")
        elif proposal:
            say(HOW_TO_APPLY)

    return launch(work, setup, output, lambda: uploads.search(goal, comparison, options), act_on)
