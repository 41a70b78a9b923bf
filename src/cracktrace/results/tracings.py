"""Cracks as rows of the tables cracks and branches, and back."""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from cracktrace.core.cracks import Branch, Flag, Tracing, Width

POINT_TYPE = np.dtype("<f4")
_PLACES = {"mean": (), "max": ("widest_x", "widest_y"), "doubtful": ("doubtful_x", "doubtful_y")}


def insert_tracings(
    connection: sqlite3.Connection, record_id: int, cracks: Sequence[Tracing]
) -> None:
    for crack in cracks:
        row = _row_of(record_id, crack)
        marks = ", ".join("?" * len(row))
        connection.execute(
            f"INSERT INTO cracks ({', '.join(row)}) VALUES ({marks})", [*row.values()]
        )
        rows = []
        for number, branch in enumerate(crack.branches, start=1):
            table = branch.to_table().astype(POINT_TYPE)
            photo_ids = branch.photo_ids.astype("<i4").tobytes() if branch.photo_ids.any() else None
            blobs = table[:, :3].tobytes(), table[:, 3:].tobytes(), photo_ids
            rows.append((record_id, crack.number, number, *blobs))
        connection.executemany("INSERT INTO branches VALUES (?, ?, ?, ?, ?, ?)", rows)


def select_tracings(
    connection: sqlite3.Connection, record_id: int, number: int | None = None
) -> list[Tracing]:
    """Return all that a detector has found, or the one of this number. A reviewer's are below 0."""
    branches: dict[int, list[Branch]] = defaultdict(list)
    values = record_id, *((1, 2**62) if number is None else (number, number))
    stored = connection.execute(
        "SELECT crack, photo_ids, points, readings FROM branches"
        " WHERE image = ? AND crack BETWEEN ? AND ? ORDER BY crack, number",
        values,
    )
    for crack, ids, *blobs in stored:
        points, readings = (np.frombuffer(blob, POINT_TYPE).reshape(-1, 3) for blob in blobs)
        (low, high, certainty), photo_ids = readings.T, np.frombuffer(ids or b"", "<i4")
        branches[crack].append(Branch(points[:, :2], points[:, 2], low, high, certainty, photo_ids))
    rows = connection.execute(
        "SELECT * FROM cracks WHERE image = ? AND number BETWEEN ? AND ? ORDER BY number", values
    )
    rows.row_factory = sqlite3.Row
    return [
        Tracing(
            number=row["number"],
            branches=tuple(branches[row["number"]]),
            length_px=row["length_px"],
            width_mean=_width_in(row, "mean"),
            width_max=_width_in(row, "max"),
            width_doubtful=_width_in(row, "doubtful"),
            direction_deg=row["direction_deg"],
            is_pattern=bool(row["is_pattern"]),
            confidence=row["confidence"],
            is_drawn=bool(row["is_drawn"]),
            id=row["id"],
            flags=tuple(map(Flag, row["flags"].split())),
        )
        for row in rows
    ]


def _row_of(record_id: int, crack: Tracing) -> dict[str, object]:
    row: dict[str, object] = {
        "image": record_id,
        "number": crack.number,
        "length_px": crack.length_px,
        "widest_x": crack.widest_xy[0],
        "widest_y": crack.widest_xy[1],
        "direction_deg": crack.direction_deg,
        "flags": " ".join(crack.flags),
        "is_pattern": crack.is_pattern,
        "confidence": crack.confidence,
        "is_drawn": crack.is_drawn,
        "id": crack.id,
    }
    widths = crack.width_mean, crack.width_max, crack.width_doubtful
    for which, width in zip(_PLACES, widths, strict=True):
        if width is not None:
            values = width.px, *width.interval_px, *(width.xy or ())
            row |= zip(_columns(which), values, strict=True)
    return row


def _width_in(row: Any, which: str) -> Width | None:
    width_px, low_px, high_px, *xy = (row[column] for column in _columns(which))
    if width_px is None:
        return None
    return Width(width_px, (low_px, high_px), (xy[0], xy[1]) if xy else None)


def _columns(which: str) -> tuple[str, ...]:
    return *(f"width_{which}{end}_px" for end in ("", "_low", "_high")), *_PLACES[which]
