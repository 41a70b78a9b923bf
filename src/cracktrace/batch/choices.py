"""A user's options, checked before any work begins, and their tables matched to the photos."""

import os
from collections.abc import Callable, Iterator
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from cracktrace.batch.road_places import place_frames
from cracktrace.calibration.camera_file import load_camera
from cracktrace.calibration.scale_table import read_scale_table, scale_in
from cracktrace.calibration.scaling import Scaling
from cracktrace.core.errors import UsageError, did_you_mean
from cracktrace.core.numbers import checked_number, typed_number
from cracktrace.core.options import ReportOptions
from cracktrace.core.wording import first_few
from cracktrace.files.photo_rows import PHOTO_COLUMN, PhotoRows
from cracktrace.files.spreadsheet import Row, read_rows
from cracktrace.grading.grades import checked_axis_deg
from cracktrace.grading.standard import load_standard
from cracktrace.roads.track import read_track
from cracktrace.sources.discovery import printable
from cracktrace.store.database import Database
from cracktrace.store.run_info import RunInfo

_DEFAULT_SECTION_M = 100.0
_NOT_OCCLUDED = ("", "0", "no", "n", "false")


class Choices:
    """Takes the fields of ``ReportOptions``, with numbers as numbers or as typed."""

    def __init__(self, given: dict[str, Any], warn: Callable[[str], None]) -> None:
        known = [field.name for field in fields(ReportOptions)]
        for name in set(given) - set(known):
            raise UsageError(f"There is no option {name}.{did_you_mean(name, known)}")
        options, self._warn = ReportOptions(**given), warn
        self._scales = _scale_rows(options.mm_per_px)
        self._occluded = (
            None if options.occluded is None else _occluded_rows(Path(options.occluded))
        )
        self._track = None if options.track is None else read_track(Path(options.track))
        self._start_time = options.start_time
        if self._start_time is not None and self._track is None:
            raise UsageError("`start_time` needs `track`.")
        self._changes = _changes(options, has_table=self._scales is not None)
        self.changes_scale = any(field.name in self._changes for field in fields(Scaling))

    def laid_over(self, run: RunInfo) -> RunInfo:
        run = run.model_copy(update=self._changes)
        if self._track is not None:
            section_m = run.section_m or _DEFAULT_SECTION_M
            return run.model_copy(update={"has_track": True, "section_m": section_m})
        return run

    def match_tables(self, database: Database, *, afresh: bool) -> None:
        """Store each photo's row of the user's tables. ``afresh`` forgets those of earlier runs."""
        if self._scales is not None or afresh:
            database.connection.execute("UPDATE images SET listed_mm_per_px = NULL")
            matches = self._matches(self._scales, database)
            database.update(["listed_mm_per_px"], [(scale_in(row), n) for n, row in matches])
        if self._occluded is not None or afresh:
            database.connection.execute("UPDATE images SET is_occluded = 0")
            matches = self._matches(self._occluded, database)
            database.update(["is_occluded"], [(True, n) for n, _ in matches])

    def place_frames(self, database: Database, *, afresh: bool) -> None:
        run = database.run()
        if afresh or self._track is not None or not run.has_track:
            place_frames(database, run, self._track, self._start_time, self._warn)

    def _matches(self, rows: list[Row] | None, database: Database) -> Iterator[tuple[int, Row]]:
        if not rows:
            return
        table = PhotoRows(rows)
        yield from table.matches(database.images())
        if unmatched := table.unmatched():
            file = rows[0].where.rpartition(", line")[0]
            self._warn(f"{file} lists photos that are not in this run: {first_few(unmatched)}.")


def _changes(options: ReportOptions, *, has_table: bool) -> dict[str, Any]:
    scaling = Scaling.checked(
        None if has_table else options.mm_per_px,
        options.marker_mm,
        options.distance_m,
        options.scale_error_percent,
        per_photo=has_table,
    )
    changes: dict[str, Any] = asdict(scaling) if scaling.is_asked_for else {}
    changes.pop("camera", None)  # It outlasts a change of scale.
    if options.camera is not None:
        is_none = str(options.camera).lower() == "none"
        changes["camera"] = None if is_none else load_camera(options.camera)
    if scaling.error_percent is not None:
        changes["error_percent"] = scaling.error_percent
    if options.standard is not None:
        is_none = str(options.standard).lower() == "none"
        changes["standard"] = None if is_none else load_standard(options.standard)
    if options.units is not None:
        if options.units not in ("mm", "in"):
            raise UsageError(f"The units are mm or in, not {options.units!r}.")
        changes["units"] = options.units
    if options.axis_deg is not None:
        changes["axis_deg"] = checked_axis_deg(options.axis_deg)
    if options.section_m is not None:
        changes["section_m"] = checked_number(
            options.section_m, "A section", (1, 100_000), "metres"
        )
    for name in ("title", "project", "inspector", "date"):
        if (text := getattr(options, name)) is not None:
            changes[name] = printable(str(text))
    return changes


def _scale_rows(given: object) -> list[Row] | None:
    if not isinstance(given, str | os.PathLike) or typed_number(os.fspath(given)) is not None:
        return None
    if not Path(given).is_file():
        raise UsageError(
            f"`mm_per_px` takes a number such as 0.2, or a table's file; not {os.fspath(given)!r}."
        )
    return read_scale_table(Path(given))


def _occluded_rows(path: Path) -> list[Row]:
    rows = read_rows(
        path,
        {"photo": PHOTO_COLUMN, "occluded": "(is)?occluded"},
        is_header=lambda found: "photo" in found,
        expected="the column image, or one name per line",
        bare=("photo",),
    )
    has_column = any("occluded" in row.headings for row in rows)
    return [
        row
        for row in rows
        if not has_column or row.cells.get("occluded", "").lower() not in _NOT_OCCLUDED
    ]
