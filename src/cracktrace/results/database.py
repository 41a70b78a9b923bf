"""Reading inspection.sqlite: every photo and crack of a run, in pixels."""

import json
import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from cracktrace.core.arrays import Floats
from cracktrace.core.cracks import Tracing
from cracktrace.core.errors import UsageError
from cracktrace.core.faint_lines import FaintLine, unpack_faint_lines
from cracktrace.core.measurement import CloseUps
from cracktrace.core.outline import Outline
from cracktrace.core.review import ElementNotes
from cracktrace.registration import Features
from cracktrace.results.records import COLUMNS, PhotoRecord, Status, Where, to_sql
from cracktrace.results.run_info import RunInfo
from cracktrace.results.steps import Step
from cracktrace.results.tracings import select_tracings

_ROWS_AT_ONCE = 500


class Database:
    """No query is left open between calls, because that would hold up a run's commits."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._open: sqlite3.Connection | None = connection
        self._lock = threading.RLock()

    @property
    def _connection(self) -> sqlite3.Connection:
        if self._open is None:
            raise UsageError(
                "These results are closed. Read all that you need before closing them."
            )
        return self._open

    @cached_property
    def is_copy(self) -> bool:
        """It is an upgraded copy of an earlier version's file, and sees no later change."""
        return not self._query("PRAGMA database_list")[0][2]

    def close(self) -> None:
        with self._lock:
            if self._open is not None:
                self._open.close()
            self._open = None

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Let the queries in a short block see one state, whatever another program writes."""
        with self._lock:
            if self._connection.in_transaction:
                yield
                return
            self._connection.execute("BEGIN")
            try:
                yield
            finally:
                self._connection.rollback()

    def read_run(self) -> RunInfo:
        rows = self._query("SELECT key, value FROM run")
        return RunInfo.model_validate({key: json.loads(value) for key, value in rows})

    def records(self, **where: Unpack[Where]) -> Iterator[PhotoRecord]:
        """Yield records in order, a page at a time, so that they may be changed meanwhile."""
        query = f"SELECT {COLUMNS} FROM images WHERE sequence > :last AND {to_sql(where)}"
        query, last = f"{query} ORDER BY sequence LIMIT {_ROWS_AT_ONCE}", 0
        while page := list(map(PhotoRecord.from_row, self._query(query, {**where, "last": last}))):
            yield from page
            last = page[-1].sequence

    def find_record(self, **where: Unpack[Where]) -> PhotoRecord | None:
        rows = self._query(f"SELECT {COLUMNS} FROM images WHERE {to_sql(where)} LIMIT 1", where)
        return PhotoRecord.from_row(rows[0]) if rows else None

    def record(self, record_id: int) -> PhotoRecord:
        if (record := self.find_record(id=record_id)) is None:
            raise KeyError(record_id)
        return record

    def count(self, **where: Unpack[Where]) -> int:
        return int(self._query(f"SELECT count(*) FROM images WHERE {to_sql(where)}", where)[0][0])

    def tracings(self, record: PhotoRecord) -> list[Tracing]:
        """Return the model's cracks and the reviewer's, in their present shapes, unjudged."""
        if record.status != Status.OK or not (record.cracks or record.revision):
            return []
        review = record.read_review()
        with self.snapshot():
            stored = select_tracings(self._connection, record.id, review.shapes.values())
        return review.reshape(stored)

    def outlines(self, record_id: int) -> dict[int, Outline]:
        rows = self._query("SELECT crack, runs FROM outlines WHERE image = ?", (record_id,))
        present = self.record(record_id).read_review().overlay(dict(rows))
        return {number: Outline.unpack(runs) for number, runs in present.items()}

    def close_ups(self, record_id: int) -> dict[int, CloseUps]:
        rows = self._query(
            "SELECT crack, jpeg, doubtful_jpeg, doubtful_x, doubtful_y FROM close_ups"
            " JOIN cracks USING (image) WHERE image = ? AND number = crack",
            (record_id,),
        )
        stored = {
            n: CloseUps(sound, doubtful, doubtful and (x, y)) for n, sound, doubtful, x, y in rows
        }
        return self.record(record_id).read_review().overlay(stored)

    def faint_lines(self, record_id: int) -> list[FaintLine]:
        rows = self._query("SELECT points FROM faint_lines WHERE image = ?", (record_id,))
        return unpack_faint_lines(np.frombuffer(rows[0][0], "<f4").reshape(-1, 4)) if rows else []

    def count_changes(self) -> int:
        """Return a number that changes whenever another connection has written."""
        return int(self._query("PRAGMA data_version")[0][0])

    def summaries(self) -> list[Any]:
        """Return what ``review.index`` needs of every photo, in order."""
        return self._query(
            "SELECT position, name, status, error, revision, stamp, width_max_px, summary"
            " FROM images ORDER BY sequence"
        )

    def list_input_files(self) -> dict[Path, bool]:
        """Return the files of the latest run, and whether anything of each is pending."""
        rows = self._query(
            "SELECT path, max(status = 'pending') FROM images WHERE own_scaling IS NULL"
            " GROUP BY path"
        )
        return {Path(os.fsdecode(path)): bool(is_pending) for path, is_pending in rows}

    def find_step(self, *, is_undone: bool) -> Step | None:
        """Return the edit that would be undone next, or redone next."""
        rows = self._query(
            "SELECT step, about FROM edits WHERE is_undone = ?"
            f" ORDER BY step {'ASC' if is_undone else 'DESC'} LIMIT 1",
            (is_undone,),
        )
        return Step.load(*rows[0]) if rows else None

    def element_notes(self) -> dict[str, ElementNotes]:
        rows = self._query("SELECT element, findings, recommendations FROM element_notes")
        return {name: ElementNotes(findings=a, recommendations=b) for name, a, b in rows}

    def has_unpublished_edits(self) -> bool:
        has_notes = self._query("SELECT 1 FROM element_notes WHERE is_stale")
        return bool(has_notes or self.count(mask_is_stale=True))

    def element_names(self) -> list[str]:
        query = "SELECT element FROM images GROUP BY element ORDER BY min(sequence)"
        return [name for (name,) in self._query(query)]

    def searched_elements(self) -> list[str]:
        """Return those in which overlaps are looked for: of several still photos, if any."""
        query = "SELECT element FROM images WHERE kind = 'photo' GROUP BY 1 HAVING count(*) > 1"
        return [name for (name,) in self._query(query)] if self.read_run().finds_overlaps else []

    def element_summaries(self) -> dict[str, Any]:
        """Return each element's row of elements.csv and its maps, as they were last published."""
        rows = self._query("SELECT element, summary FROM element_summaries ORDER BY rowid")
        return {name: json.loads(summary) for name, summary in rows}

    def group_sizes(self) -> dict[int, int]:
        """Return how many inspected photos each group has."""
        query = "SELECT group_id, count(*) FROM images WHERE group_id IS NOT NULL AND status = 'ok'"
        return dict(self._query(f"{query} GROUP BY group_id"))

    def features(self, record_id: int) -> Features | None:
        rows = self._query("SELECT content FROM features WHERE image = ?", (record_id,))
        return Features.from_bytes(rows[0][0]) if rows else None

    def shared_ids(self, record_id: int) -> dict[int, str]:
        """Return the ids of a photo's cracks that other photos show too, by their numbers."""
        return dict(self._query("SELECT crack, id FROM sightings WHERE image = ?", (record_id,)))

    def sightings(self, crack_id: str) -> list[tuple[int, int]]:
        """Return the record's id and the number of each sighting; none if one photo shows it."""
        return self._query(
            "SELECT image, crack FROM sightings WHERE id = ? ORDER BY 1, 2", (crack_id,)
        )

    def road_places(self) -> Floats:
        """Return (N, 3) latitude, longitude and chainage of the frames on the road, in order."""
        with self.snapshot():
            rows = self._connection.execute(
                "SELECT coalesce(latitude, 'nan'), coalesce(longitude, 'nan'), chainage_m"
                " FROM images WHERE chainage_m IS NOT NULL ORDER BY sequence"
            )
            return np.fromiter(rows, np.dtype((float, 3)))

    def _query(self, query: str, values: Any = ()) -> list[Any]:
        with self._lock:
            return self._connection.execute(query, values).fetchall()
