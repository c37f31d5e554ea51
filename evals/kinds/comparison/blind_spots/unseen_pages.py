"""These blind spots show where a judge did not see a page as its reader would."""

from collections.abc import Iterator

from evals.kinds.comparison.blind_spots.observed import Activities
from evals.plans.blind_spots import Blindness, BlindSpot, named
from judges.pairs import A_BROWSER, A_PICTURE


def of_pages(activities: Activities) -> Iterator[BlindSpot]:
    lacked = {name for each in activities.values() for name in each.lacked_by_pages}
    if A_BROWSER in lacked:
        yield BlindSpot(
            kind=Blindness.PAGE_NOT_SEEN,
            detail="The judge got only the source of a page or an SVG, as no Chromium could start.",
            fix="Install it and the sandbox (`apt-get install chromium bubblewrap`), see that "
            "`skilleval doctor` finds both, and run again. The answers are reused.",
        )
    if A_PICTURE in lacked:
        yield BlindSpot(
            kind=Blindness.PAGE_NOT_SEEN,
            detail="The judge got only the source of a page or an SVG that could not be drawn.",
            fix="Its pair says why. Open it, to see whether it hangs in your browser too.",
        )
    if names := sorted(lacked - {A_BROWSER, A_PICTURE}):
        yield BlindSpot(
            kind=Blindness.PAGE_NOT_SEEN,
            detail=f"A page was drawn without {named(names)}, as it gets no network or server.",
            fix="Have the task ask for a page that works offline, or put what it needs among the "
            "starting files.",
        )
