"""The parts of the migration to version 4 that SQL cannot do."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cracktrace.core.arrays import Floats
from cracktrace.core.cracks import Branch, Tracing
from cracktrace.core.names import split_path
from cracktrace.defects import marks
from cracktrace.defects.strokes import trace_whole
from cracktrace.results.records import relate
from cracktrace.results.steps import Step, insert_step
from cracktrace.results.tracings import POINT_TYPE, select_tracings

_HELD_POINTS, _ROUNDING = 25, 1.01
_MARKS_PER_STEP = 1_000_000


class RelativePaths:
    """Earlier versions kept only whole paths, and the job may have moved since."""

    def __init__(self, root: Path) -> None:
        self._root = Path(os.path.abspath(root))

    def find(self, path: bytes) -> bytes | None:
        """Look for the longest end of the old path that lies in or beside the results folder."""
        parts = split_path(os.fsdecode(path))
        for first in range(1, len(parts)):
            for folder in (self._root.parent, self._root):
                with suppress(OSError):
                    if (found := folder.joinpath(*parts[first:])).is_file():
                        return relate(os.fsencode(found), self._root)
        return relate(path, self._root) if os.path.isabs(path) else None


def hold_single_readings(sql: sqlite3.Connection) -> None:
    """Versions 1 and 2 stored widths as they were read, and a running median gave the greatest."""
    query = """SELECT id FROM images WHERE method IS NULL OR method GLOB '["0.[12].*'"""
    for (image,) in sql.execute(query).fetchall():
        for crack in select_tracings(sql, image):
            for number, branch in enumerate(limit_widths(crack), start=1):
                table = branch.to_table().astype(POINT_TYPE)
                sql.execute(
                    "UPDATE branches SET points = ?, readings = ?"
                    " WHERE image = ? AND crack = ? AND number = ?",
                    (table[:, :3].tobytes(), table[:, 3:].tobytes(), image, crack.number, number),
                )


def limit_widths(crack: Tracing) -> tuple[Branch, ...]:
    """Return its branches with no reading above its greatest width."""
    points, greatest_px = Branch.join(crack.branches), crack.width_max_px or np.inf
    widths_px = np.fmin(points.width_px, greatest_px)
    if (points.width_px > _ROUNDING * greatest_px).any():
        held_px = np.concatenate([_median_smooth(branch.width_px) for branch in crack.branches])
        # A stub set no greatest width.
        stubs_px = np.fmin(points.width_px, np.fmax.reduce(held_px))
        widths_px = np.fmin(greatest_px, np.where(np.isnan(held_px), stubs_px, held_px))
    is_read = points.width_px > 0
    factors = np.divide(widths_px, points.width_px, np.ones(points.count), where=is_read)
    return points.with_widths(points.widths_px * factors).split(crack.branches)


def _median_smooth(width_px: Floats) -> Floats:
    """Return the running median; NaN for a stub."""
    held_px, known = np.full(len(width_px), np.nan), np.flatnonzero(np.isfinite(width_px))
    if len(known) >= _HELD_POINTS // 2:
        size = min(_HELD_POINTS, len(known))
        medians_px = np.median(sliding_window_view(width_px[known], size), axis=1)
        held_px[known] = np.pad(medians_px, (size // 2, (size - 1) // 2), mode="edge")
    return held_px


def turn_reviews_into_marks(sql: sqlite3.Connection) -> None:
    """Each photo had a review of its own, and each step kept the ones that it replaced."""
    rows = sql.execute("SELECT step, image, other_review, about, is_undone FROM edits").fetchall()
    query = """SELECT id, group_id, review FROM images
        WHERE review NOT NULL OR id IN (SELECT image FROM edits)"""
    photos = {image: _OldPhoto(sql, image, *rest) for image, *rest in sql.execute(query).fetchall()}
    after = {}
    for step, image, other, _, is_undone in sorted(rows, reverse=True):
        after[step, image] = json.loads(other or "{}") if is_undone else photos[image].review
        if not is_undone:
            photos[image].review = json.loads(other or "{}")
    first = [(0, image, None, Step("An earlier edit", 0).dump(), 0) for image in photos]
    for image, photo in photos.items():  # Its history may not go back to its first edit.
        after[0, image], photo.review = photo.review, {}
    for number, steps in groupby([*first, *sorted(rows)], key=lambda row: row[0]):
        _, images, _, about, is_undone = zip(*steps, strict=True)
        made = [mark for image in images for mark in photos[image].change(after[number, image])]
        if any(isinstance(mark, marks.EraseMark) for mark in made):
            groups = {photos[image].group for image in images}
            made += (m for one in photos.values() if one.group in groups for m in one.restate())
        # All photos' shapes come first, or one's verdict would fall on what another has cut off.
        made.sort(key=lambda mark: (mark.kind != "erase", mark.kind != "line"))
        keyed = dict(enumerate(made, start=number * _MARKS_PER_STEP + 1))
        step = Step.load(number, about[0])
        if number and photos[images[0]].group > 0:  # Its cracks now have their surface's numbers.
            step = replace(step, description=f"{step.description} (as then numbered)")
        insert_step(sql, step, images[0] if number else 0, keyed)
        sql.execute("UPDATE steps SET is_undone = ? WHERE number = ?", (is_undone[0], number))
    for image, photo in photos.items():
        photo.store(image)


class _OldPhoto:
    """``review`` is as it stood at the step that is being converted."""

    def __init__(
        self, sql: sqlite3.Connection, image: int, group: int | None, text: str | None
    ) -> None:
        self._sql, self._image, self.group, self._last = sql, image, group or -image, text
        self.review: dict[str, Any] = json.loads(text or "{}")
        self._found = {one.number: one for one in select_tracings(sql, image)}
        query = "SELECT crack, id FROM sightings WHERE image = ?"
        self._ids = {n: one.id for n, one in self._found.items()} | dict(
            sql.execute(query, (image,))
        )
        # Version 2 stored drawn cracks among the model's.
        lowest = sql.execute(
            "SELECT min(number, 0) FROM cracks WHERE image = ? ORDER BY 1", (image,)
        )
        lowest_number = next(lowest, (0,))[0]
        self._moved = {n: lowest_number - n for n, one in self._found.items() if one.is_drawn}
        columns = {
            "cracks": "number",
            "branches": "crack",
            "outlines": "crack",
            "close_ups": "crack",
        }
        for table, column in columns.items():
            sql.executemany(
                f"UPDATE {table} SET {column} = ?2 WHERE image = {image:d} AND {column} = ?1",
                self._moved.items(),
            )

    def change(self, new: dict[str, Any]) -> list[marks.Mark]:
        """Return the marks that lead to this review."""
        old, before = self.review, self._place(self.review)
        self.review, now, made = new, self._place(new), list[marks.Mark]()
        reshaped = {n for n in before.keys() | now.keys() if before.get(n) != now.get(n)}
        for number in reshaped & before.keys():
            made.append(marks.EraseMark(strokes=self._trace(before[number]), is_retraced=True))
        made += (self._add_line(n, now[n]) for n in sorted(reshaped & now.keys()))
        for number, stored in now.items():
            was = {} if number in reshaped else old
            made += self._judge(str(number), stored, was)
        made += self._annotate(old)
        return made

    def restate(self) -> Iterator[marks.Mark]:
        """Say all of its cracks again, as they may have been erased and traced anew."""
        for number, stored in self._place(self.review).items():
            yield from self._judge(str(number), stored, {})

    def store(self, image: int) -> None:
        last = json.loads(self._last or "{}")
        kept = {key: last[key] for key in ("scale", "is_done") if key in last}
        self._sql.execute(
            "UPDATE images SET review = ?, cracks = ? WHERE id = ?",
            (self._last and json.dumps(kept), len(self._found) - len(self._moved), image),
        )

    def _place(self, review: dict[str, Any]) -> dict[int, int]:
        """Return the number under which each crack's shape is stored."""
        shapes = {int(number): stored for number, stored in review.get("shapes", {}).items()}
        shown = {n: n for n in self._found if n not in self._moved}
        shown |= {n: self._moved[n] for n in review.get("added", ()) if n in self._moved}
        return {number: stored for number, stored in (shown | shapes).items() if stored}

    def _read(self, stored: int) -> Tracing:
        return select_tracings(self._sql, self._image, stored)[0]

    def _trace(self, stored: int) -> marks.Strokes:
        return {self._image: trace_whole(self._read(stored).branches)}

    def _add_line(self, number: int, stored: int) -> marks.Mark:
        if number in self._ids and stored < 0:
            query = "UPDATE cracks SET id = ? WHERE image = ? AND number = ?"
            self._sql.execute(query, (self._ids[number], self._image, stored))
        return marks.LineMark(
            strokes={self._image: []}, sighting=stored, touches=False, number=number
        )

    def _judge(self, key: str, stored: int, old: dict[str, Any]) -> Iterator[marks.Mark]:
        def read(review: dict[str, Any]) -> list[Any]:
            tables = "verdicts", "width_verdicts", "notes", "overrides"
            verdict, *others = (review.get(table, {}).get(key) for table in tables)
            is_vouched = review.get("is_done") and int(key) in review.get("added", ())
            return [verdict or ("accepted" if is_vouched else None), *others]

        (verdict, widths, note, override), was = read(self.review), read(old)
        if (verdict or override) and [verdict, widths, override] != [was[0], was[1], was[3]]:
            given: Any = verdict or "accepted"
            yield marks.VerdictMark(strokes=self._trace(stored), verdict=given, widths=widths)
        if note != was[2]:
            yield marks.NoteMark(
                strokes=self._trace(stored), text=note or "", replaces=was[2] or ""
            )
        if override != was[3]:
            yield marks.GradeMark(strokes=self._trace(stored), override=override)

    def _annotate(self, old: dict[str, Any]) -> Iterator[marks.Mark]:
        new, image = self.review, self._image

        def list_only(review: dict[str, Any], other: dict[str, Any], table: str) -> list[Any]:
            return [one for one in review.get(table, ()) if one not in other.get(table, ())]

        for one in list_only(old, new, "gauge_readings"):
            yield marks.GaugeMark(strokes={image: [[one["xy"]]]}, mm=None)
        for one in list_only(new, old, "gauge_readings"):
            is_widest = one.get("is_widest", False)
            yield marks.GaugeMark(strokes={image: [[one["xy"]]]}, mm=one["mm"], is_widest=is_widest)
        for one in list_only(old, new, "findings"):
            yield marks.AreaMark(strokes={image: [one["outline_xy"]]}, finding=None)
        for one in list_only(new, old, "findings"):
            about = {"finding": one["kind"], "note": one.get("note", ""), "number": one["number"]}
            yield marks.AreaMark(strokes={image: [one["outline_xy"]]}, **about)
        if any(new.get(key) != old.get(key) for key in ("scale", "is_done")):
            is_done = new.get("is_done", False)
            yield marks.PhotoMark(strokes={image: []}, scale=new.get("scale"), is_done=is_done)
