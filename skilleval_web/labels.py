"""The labelled pairs that a judge is checked on."""

import posixpath

from evals.formats.bundle import Bundle
from evals.formats.calibration_file import read_calibration
from evals.plans.checks import judge_check_job
from evals.plans.job import Job
from evals.plans.options import OptionError, Options
from skilleval_web import resources

BUNDLED = resources.EXAMPLES / "judge-check" / "calibration.yaml"


def judge_check(file: Bundle | None, reviews: bool, options: Options) -> Job:
    if reviews:
        if file:
            raise OptionError("reviews", "Give a file or ask for the reviews, but not both.")
        from evals.engine.labels import reviewed_pairs  # needs the records

        return judge_check_job(reviewed_pairs(), "the team's blind reviews", options)
    pairs, _ = read_calibration(file or Bundle.from_path(BUNDLED))
    source = (
        posixpath.basename(file.label()) if file else "the bundled set, which is model-labelled"
    )
    return judge_check_job(pairs, source, options)
