"""The labelled pairs that a judge is checked on."""

import posixpath

from evals.formats.calibration_file import read_calibration
from evals.formats.files.bundle import Bundle
from evals.kinds.judge_check.plan import judge_check_request
from evals.plans.options import OptionError, Options
from evals.plans.work import Work
from skilleval_web import resources

BUNDLED = resources.EXAMPLES / "judge-check" / "calibration.yaml"


def judge_check(file: Bundle | None, reviews: bool, options: Options) -> Work:
    if reviews:
        if file:
            raise OptionError("reviews", "Give a file or ask for the reviews, but not both.")
        # This module needs Django, which the command line starts only for the reviews.
        from evals.kinds.judge_check.reviewed_pairs import reviewed_pairs

        return Work.single(
            judge_check_request(reviewed_pairs(), "the team's blind reviews", options)
        )
    pairs, _ = read_calibration(file or Bundle.from_path(BUNDLED))
    source = (
        posixpath.basename(file.label()) if file else "the bundled set, which is model-labelled"
    )
    return Work.single(judge_check_request(pairs, source, options))
