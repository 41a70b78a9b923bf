"""Reading inspection.sqlite: every photo and crack of a run, in pixels."""

import json
import os
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from cracktrace.core.arrays import Floats
from cracktrace.core.cracks import Tracing
from cracktrace.core.errors import UsageError
from cracktrace.core.faint_lines import FaintLine, unpack_faint_lines
from cracktrace.core.findings import Finding
from cracktrace.core.measurement import StoredCloseUp, close_up_side_px, doubtful_side_px
from cracktrace.core.outline import Outline
from cracktrace.core.review import ElementNotes
from cracktrace.defects.marks import MARK, Mark
from cracktrace.registration import Features
from cracktrace.results.records import COLUMNS, PhotoRecord, Status, Where, to_sql
from cracktrace.results.run_info import RunInfo
from cracktrace.results.steps import Step
from cracktrace.results.tracings import select_tracings

_ROWS_AT_ONCE = 500


class Database:
    """No query is left open between calls, because that would hold up a run's commits."""

    def __init__(self, connection: sqlite3.Connection, root: Path) -> None:
        self._open: sqlite3.Connection | None = connection
        self._lock, self._root, self._token = (
            threading.RLock(),
            Path(os.path.abspath(root)),
            object(),
        )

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
        while page := self._select(query, {**where, "last": last}):
            yield from page
            last = page[-1].sequence

    def find_record(self, **where: Unpack[Where]) -> PhotoRecord | None:
        query = f"SELECT {COLUMNS} FROM images WHERE {to_sql(where)} LIMIT 1"
        return next(iter(self._select(query, where)), None)

    def removed_records(self) -> list[PhotoRecord]:
        """Return those that count in no figure, but can come back with their reviews."""
        return self._select(f"SELECT {COLUMNS} FROM removed_images ORDER BY id")

    def record(self, record_id: int) -> PhotoRecord:
        if (record := self.find_record(id=record_id)) is None:
            raise KeyError(record_id)
        return record

    def count(self, **where: Unpack[Where]) -> int:
        return int(self._query(f"SELECT count(*) FROM images WHERE {to_sql(where)}", where)[0][0])

    def sightings(self, record: PhotoRecord) -> list[Tracing]:
        """Return the cracks that were found in a photo, as they were found."""
        if record.status != Status.OK or not record.cracks:
            return []
        with self.snapshot():
            return select_tracings(self._connection, record.id)

    def sighting(self, record_id: int, number: int) -> Tracing:
        with self.snapshot():
            return select_tracings(self._connection, record_id, number)[0]

    def areas(self, record_id: int) -> list[Finding]:
        """Return those that a detector has found."""
        rows = self._query("SELECT kind, outline FROM areas WHERE image = ?", (record_id,))
        return [
            Finding(
                0,
                kind,
                tuple(map(tuple, json.loads(outline))),
                source="model",
                id=f"{record_id}-{at}",
            )
            for at, (kind, outline) in enumerate(rows)
        ]

    def read_merge(self, key: str) -> list[Tracing] | None:
        """Return a group's cracks, if they have been stored as merged from this state."""
        with self.snapshot():
            rows = self._query("SELECT group_id FROM merges WHERE key = ?", (key,))
            return select_tracings(self._connection, -rows[0][0]) if rows else None

    def list_marks(self, record_ids: Sequence[int], *, but: str = "") -> list[int]:
        """Return the keys of the marks on these photos that stand, in the order of their making."""
        rows = self._query(
            "SELECT key FROM marks JOIN steps ON step = number WHERE NOT is_undone AND key IN"
            " (SELECT mark FROM marked WHERE image IN (SELECT value FROM json_each(?)))"
            " AND kind != ? ORDER BY marks.rowid",
            (json.dumps(record_ids), but),
        )
        return [key for (key,) in rows]

    def read_mark(self, key: int) -> Mark:
        query = "SELECT content FROM marks WHERE key = ?"
        return MARK.validate_json(self._query(query, (key,))[0][0])

    def outlines(self, record_id: int) -> dict[int, Outline]:
        rows = self._query("SELECT crack, runs FROM outlines WHERE image = ?", (record_id,))
        return {number: Outline.unpack(runs) for number, runs in rows}

    def close_ups(self, record_id: int) -> list[StoredCloseUp]:
        rows = self._query(
            "SELECT jpeg, widest_x, widest_y, width_max_px,"
            " doubtful_jpeg, doubtful_x, doubtful_y, width_doubtful_px"
            " FROM close_ups JOIN cracks USING (image) WHERE image = ? AND number = crack",
            (record_id,),
        )
        return [
            StoredCloseUp(jpeg, (x, y), find_side(width_px))
            for row in rows
            for find_side, (jpeg, x, y, width_px) in (
                (close_up_side_px, row[:4]),
                (doubtful_side_px, row[4:]),
            )
            if jpeg is not None
        ]

    def faint_lines(self, record_id: int) -> list[FaintLine]:
        rows = self._query("SELECT points FROM faint_lines WHERE image = ?", (record_id,))
        return unpack_faint_lines(np.frombuffer(rows[0][0], "<f4").reshape(-1, 4)) if rows else []

    def read_state(self) -> object:
        """Return something that changes whenever this connection or another has written."""
        return self._token, self._query("PRAGMA data_version")[0][0], self._connection.total_changes

    def summaries(self) -> list[Any]:
        """Return what ``review.index`` needs of every photo, in order."""
        return self._query(
            "SELECT position, name, status, error, revision, stamp, width_max_px, summary"
            " FROM images ORDER BY sequence"
        )

    def find_step(self, *, is_undone: bool) -> Step | None:
        """Return the edit that would be undone next, or redone next. A removed photo's wait."""
        rows = self._query(
            "SELECT number, about FROM steps WHERE is_undone = ?"
            " AND image IN (SELECT id FROM images)"
            f" ORDER BY number {'ASC' if is_undone else 'DESC'} LIMIT 1",
            (is_undone,),
        )
        return Step.load(*rows[0]) if rows else None

    def list_steps(self) -> list[Step]:
        """Return the edits that stand, in order."""
        query = "SELECT number, about FROM steps WHERE number AND NOT is_undone ORDER BY number"
        return [Step.load(*row) for row in self._query(query)]

    def read_documents(self, kind: str, keys: Sequence[str] | None) -> list[tuple[str, str]]:
        query = "SELECT key, content FROM documents WHERE kind = ?"
        if keys is None:
            return self._query(f"{query} ORDER BY rowid", (kind,))
        query += " AND key IN (SELECT value FROM json_each(?))"
        return self._query(query, (kind, json.dumps(keys)))

    def read_attachment(self, key: str) -> bytes | None:
        rows = self._query("SELECT content FROM attachments WHERE key = ?", (key,))
        return rows[0][0] if rows else None

    def element_notes(self) -> dict[str, ElementNotes]:
        rows = self._query("SELECT name, findings, recommendations FROM elements")
        return {name: ElementNotes(findings=a, recommendations=b) for name, a, b in rows}

    def element_ids(self) -> dict[str, int]:
        return dict(self._query("SELECT name, id FROM elements"))

    def read_revision(self) -> int:
        """Return a number that rises with every change that an output may show."""
        return int(self._query("SELECT stored FROM revision")[0][0])

    def is_published(self) -> bool:
        """Say whether the masks, the tables and the report were made from this revision."""
        return bool(self._query("SELECT stored = published FROM revision")[0][0])

    def element_names(self) -> list[str]:
        query = "SELECT element FROM images GROUP BY element ORDER BY min(sequence)"
        return [name for (name,) in self._query(query)]

    def searched_elements(self) -> list[str]:
        """Return those in which overlaps are looked for: of several photos or frames."""
        query = "SELECT element FROM images WHERE kind != 'mosaic' GROUP BY 1 HAVING count(*) > 1"
        return [name for (name,) in self._query(query)] if self.read_run().finds_overlaps else []

    def element_summaries(self) -> dict[str, Any]:
        """Return each element's row of elements.csv and its maps, as they were last published."""
        rows = self._query("SELECT element, summary FROM element_summaries ORDER BY rowid")
        return {name: json.loads(summary) for name, summary in rows}

    def list_groups(self) -> list[int]:
        query = "SELECT DISTINCT group_id FROM images WHERE group_id IS NOT NULL AND status = 'ok'"
        return [group_id for (group_id,) in self._query(query)]

    def features(self, record_id: int) -> Features | None:
        rows = self._query("SELECT content FROM features WHERE image = ?", (record_id,))
        return Features.from_bytes(rows[0][0]) if rows else None

    def road_places(self) -> Floats:
        """Return (N, 3) latitude, longitude and chainage of the frames on the road, in order."""
        with self.snapshot():
            rows = self._connection.execute(
                "SELECT coalesce(latitude, 'nan'), coalesce(longitude, 'nan'), chainage_m"
                " FROM images WHERE chainage_m IS NOT NULL ORDER BY sequence"
            )
            return np.fromiter(rows, np.dtype((float, 3)))

    def _select(self, query: str, values: Any = ()) -> list[PhotoRecord]:
        return [PhotoRecord.from_row(row, self._root) for row in self._query(query, values)]

    def _query(self, query: str, values: Any = ()) -> list[Any]:
        with self._lock:
            return self._connection.execute(query, values).fetchall()
