"""A job's report in every form. As HTML it is one file with the evidence, which loads nothing."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from django.template.loader import render_to_string

from evals.models import Job
from evals.providers.messages import Image
from evals.reports.evidence.lookup import Place, places_in
from evals.reports.evidence.pair import PairEvidence
from evals.reports.render.formats import RENDERERS
from evals.reports.report import Report
from judges.values import printable
from skilleval_web import resources

MOST_PAIRS = 200
# A message or a CI artifact should be able to carry the file.
MOST_PICTURE_CHARACTERS = 15_000_000
MOST_CHARACTERS_OF_A_TEXT = 20_000


def rendered(job: Job, report: Report, form: str) -> str:
    return _page(job, report) if form == "html" else RENDERERS[form](report)


def inline_styles() -> str:
    return "".join((resources.STATIC / n).read_text("utf-8") for n in ("base.css", "parts.css"))


@dataclass
class _Pictures:
    """The first pictures are kept, until there is no more room."""

    room: int = MOST_PICTURE_CHARACTERS
    left_out: int = 0
    kept: set[Image] = field(default_factory=set)

    def admit(self, evidence: PairEvidence) -> None:
        answers = filter(None, (arm.answer for arm in evidence.arms.values()))
        renderings = (each for answer in answers for each in (*answer.renderings, *answer.pages))
        for image in (each for rendering in renderings for each in rendering.images):
            self.room -= len(image.base64)
            if self.room >= 0:
                self.kept.add(image)
            else:
                self.left_out += 1


def _page(job: Job, report: Report) -> str:
    # Every task has a pair in it before any has a second.
    places = sorted(places_in(job), key=lambda each: each.round)
    pairs, pictures = sorted(_read(places), key=_worst_first), _Pictures()
    for each in pairs:
        pictures.admit(each)
    context = {
        "report": report,
        "pairs": pairs,
        "pairs_left_out": max(0, len(places) - MOST_PAIRS),
        "pictures": pictures,
        "longest": MOST_CHARACTERS_OF_A_TEXT,
        "is_a_batch": job.noun == "batch",
        "styles": inline_styles(),
    }
    return printable(render_to_string("exported/report.html", context))


def _read(places: list[Place]) -> Iterator[PairEvidence]:
    return filter(None, (each.read() for each in islice(places, MOST_PAIRS)))


def _worst_first(evidence: PairEvidence) -> tuple[float, int, int]:
    pair = evidence.pair
    return pair.outcome.score if pair.outcome else float("-inf"), pair.task_index, pair.round
