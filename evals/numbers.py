"""How numbers read, wherever they are shown."""

from decimal import Decimal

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


def dollars(amount: Decimal | None) -> str:
    if amount is None:
        return "unknown"
    return f"${amount:,.4f}" if 0 < amount < Decimal("0.1") else f"${amount:,.2f}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
