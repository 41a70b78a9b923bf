"""Changes as people read them."""

import math

from cracktrace.export.units import Units
from cracktrace.visits.values import Caution, Change, ChangeStatus, Delta, Length

_MINUS = "\N{MINUS SIGN}"


def format_delta(delta: Delta, units: Units) -> tuple[str, str]:
    """Return the change and its interval, to as many digits as the interval warrants."""
    per_unit, unit = (1, "px") if delta.mm is None else (units.mm, units.name)
    best, low, high = (size / per_unit for size in (delta.size, *delta.interval))
    decimals = max(0, 1 - math.floor(math.log10(high - low) + 0.3)) if high > low else 0

    def signed(size: float) -> str:
        return f"{size:+,.{decimals}f}".replace("-", _MINUS) if round(size, decimals) else "0"

    return f"{signed(best)} {unit}", f"{signed(low)} to {signed(high)}"


def format_length(length: Length, units: Units) -> str:
    if not length.mm:
        return units.length(length.px, None)
    return units.length(length.mm, length.mm / length.px)


def summarise(change: Change, units: Units) -> str:
    def say(name: str, delta: Delta) -> str:
        return "{} {} ({}).".format(name, *format_delta(delta, units))

    parts = []
    if change.length and change.length.sign:
        parts.append(
            say("New length" if change.status == ChangeStatus.NEW else "Length", change.length)
        )
    if change.opening:
        parts.append(say("Opening", change.opening))
    if change.opening_max and change.opening_max.sign > 0 and change.opening_max != change.opening:
        parts.append(say("Where greatest", change.opening_max))
    if change.sliding and change.sliding.sign:
        parts.append(say("Sliding", change.sliding))
    if change.status == ChangeStatus.NOT_FOUND:
        parts.append(f"Not found again: {format_length(change.not_found, units)}.")
    if change.status == ChangeStatus.TO_CHECK:
        parts.insert(0, change.notes[Caution.DOUBTFUL in change.flags] if change.notes else "")
    return " ".join(parts or change.notes)
