"""The rows of a comparison's tables. Visits are numbered from 1 in them."""

from collections.abc import Iterator, Sequence

from cracktrace.grading.standard import MM_PER_INCH
from cracktrace.results.rows import Cells, round_size
from cracktrace.visits.values import Change, Delta, Length, Pair, VisitInfo

_MOVEMENT = ("opening_change", "sliding_change")
_VISITS = ("earlier_visit", "later_visit")
_PLACE = ("visit", "image", "x_px", "y_px")


def change_columns(units: str) -> list[str]:
    return [
        *("crack_id", "status", "element"),
        *_delta_columns(units, "length_change", *_MOVEMENT, "opening_change_max"),
        *_delta_columns(units, "length_per_year", "opening_per_year"),
        *(
            f"length{part}_{unit}"
            for part in ("", "_not_found", "_not_compared", "_unconfirmed")
            for unit in ("px", "mm")
        ),
        *("flags", "notes", *_VISITS, "earlier_crack_ids", "later_crack_ids"),
        *("earlier_image", "later_image", *_PLACE),
    ]


def pair_columns() -> list[str]:
    entries = [f"h{row}{column}" for row in "123" for column in "123"]
    return ["earlier_image", "later_image", *entries, "residual_px", *_VISITS]


def reading_columns(units: str) -> list[str]:
    return ["crack_id", *_VISITS, *_PLACE, *_delta_columns(units, *_MOVEMENT)]


def history_columns(units: str) -> list[str]:
    changes = _delta_columns(units, "length_change", *_MOVEMENT)
    return ["crack_id", *_VISITS, "date", "status", "later_crack_ids", *changes]


def change_cells(change: Change, pairs: Sequence[Pair], units: str) -> Cells:
    pair = None if change.spot is None else pairs[change.spot.pair]
    ids = change.crack_ids
    return {
        "crack_id": change.crack_id,
        "status": str(change.status),
        "element": change.element,
        **_delta("length_change", change.length, units),
        **_delta("opening_change", change.opening, units),
        **_delta("sliding_change", change.sliding, units),
        **_delta("opening_change_max", change.opening_max, units),
        **_delta("length_per_year", change.length_per_year, units),
        **_delta("opening_per_year", change.opening_per_year, units),
        **_length("length", change.traced),
        **_length("length_not_found", change.not_found),
        **_length("length_not_compared", change.not_compared),
        **_length("length_unconfirmed", change.unconfirmed),
        "flags": " ".join(change.flags),
        "notes": " ".join(change.notes),
        "earlier_visit": change.earlier_visit + 1,
        "later_visit": change.later_visit + 1,
        "earlier_crack_ids": " ".join(dict.fromkeys(one for own in ids[:-1] for one in own)),
        "later_crack_ids": " ".join(ids[-1]),
        "earlier_image": pair and pair.earlier.name,
        "later_image": pair and pair.later.name,
        "visit": change.photo.visit + 1,
        "image": change.photo.name,
        "x_px": round(change.xy[0]),
        "y_px": round(change.xy[1]),
    }


def pair_cells(pair: Pair) -> Cells:
    return {
        "earlier_image": pair.earlier.name,
        "later_image": pair.later.name,
        **{f"h{i}{j}": h for i, row in enumerate(pair.homography, 1) for j, h in enumerate(row, 1)},
        "residual_px": round(pair.residual_px, 2),
        "earlier_visit": pair.earlier.visit + 1,
        "later_visit": pair.later.visit + 1,
    }


def reading_cells(change: Change, units: str) -> Iterator[Cells]:
    for reading in change.readings:
        yield {
            "crack_id": change.crack_id,
            "earlier_visit": reading.visits[0] + 1,
            "later_visit": reading.visits[1] + 1,
            "visit": reading.photo.visit + 1,
            "image": reading.photo.name,
            "x_px": round(reading.xy[0]),
            "y_px": round(reading.xy[1]),
            **_delta("opening_change", reading.opening, units),
            **_delta("sliding_change", reading.sliding, units),
        }


def history_cells(change: Change, visits: Sequence[VisitInfo], units: str) -> Iterator[Cells]:
    for point in change.history:
        day = visits[point.visit].date
        yield {
            "crack_id": change.crack_id,
            "earlier_visit": change.earlier_visit + 1,
            "later_visit": point.visit + 1,
            "date": day and day.isoformat(),
            "status": str(point.status),
            "later_crack_ids": " ".join(change.crack_ids[point.visit]),
            **_delta("length_change", point.length, units),
            **_delta("opening_change", point.opening, units),
            **_delta("sliding_change", point.sliding, units),
        }


def _delta_columns(units: str, *names: str) -> list[str]:
    return [column for name in names for column in _delta(name, None, units)]


def _delta(name: str, delta: Delta | None, units: str) -> Cells:
    unknown = [None] * 3
    in_px = [round(px, 3) for px in (delta.px, *delta.interval_px)] if delta else unknown
    in_mm = (delta.mm, *delta.interval) if delta and delta.mm is not None else None
    sizes = {"px": in_px, "mm": list(map(round_size, in_mm)) if in_mm else unknown}
    if units == "in":
        sizes["in"] = [round_size(mm / MM_PER_INCH) for mm in in_mm] if in_mm else unknown
    return {
        f"{name}{end}_{unit}": size
        for unit, own in sizes.items()
        for end, size in zip(("", "_low", "_high"), own, strict=True)
    }


def _length(name: str, length: Length) -> Cells:
    return {f"{name}_px": round(length.px, 1), f"{name}_mm": length.mm and round_size(length.mm)}
