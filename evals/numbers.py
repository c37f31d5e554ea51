"""How numbers read, wherever they are shown."""

from decimal import Decimal

from judges.rates import Rate
from judges.statistics import Effect


def points(value: float | None) -> str:
    if value is None:
        return "n/a"
    # An interval that clears zero by a hair must not seem to touch it.
    if 0 < round(abs(value), 6) < 0.005:
        return f"{value:+.3f}"
    return f"{value:+.2f}" if round(value, 2) else "0.00"


def point_range(effect: Effect) -> str:
    return f"{points(effect.low)} to {points(effect.high)}"


def dollars(amount: Decimal | float | None) -> str:
    if amount is None:
        return "unknown"
    if amount < 0:
        return f"-{dollars(-amount)}"
    return f"${amount:,.4f}" if 0 < amount < Decimal("0.1") else f"${amount:,.2f}"


def as_number(amount: Decimal | None) -> float | None:
    return None if amount is None else float(amount)


def percent(share: float | None) -> str:
    return "n/a" if share is None else f"{share:.0%}"


def rate_with_range(rate: Rate | None) -> str:
    if rate is None:
        return "n/a"
    return f"{rate.share:.0%} (95% interval {rate.low:.0%} to {rate.high:.0%})"


def plural(noun: str) -> str:
    if noun == "stimulus":
        return "stimuli"
    return f"{noun[:-1]}ies" if noun.endswith("ry") else f"{noun}s"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun if number == 1 else plural(noun)}"
