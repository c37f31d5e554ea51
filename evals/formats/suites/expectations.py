"""Expectations are sentences, each of which a judge grades as pass or fail."""

from collections.abc import Mapping

from judges.tasks import Dimension, Rubric


def weighted_rubric(weights: Mapping[str, float], guidance: str = "") -> Rubric | None:
    if not weights:
        return None
    total = sum(weights.values())
    shares = [100 * weight / total for weight in weights.values()][:-1]
    # The last takes the rounding error, so that passing everything scores 100.
    shares.append(100 - sum(shares))
    dimensions = (
        Dimension(
            name=f"expectation_{number}", description=text, max_score=share, pass_or_fail=True
        )
        for number, (text, share) in enumerate(zip(weights, shares, strict=True), start=1)
    )
    return Rubric(dimensions=tuple(dimensions), guidance=guidance)


def rubric_of_output(expected: str) -> Rubric:
    whole = Dimension(
        name="expected_output", description=expected, max_score=100, pass_or_fail=True
    )
    return Rubric(dimensions=(whole,))
