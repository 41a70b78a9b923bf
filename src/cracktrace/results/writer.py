"""Changing inspection.sqlite. Nothing is written for good until ``commit``."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from sqlite3 import Connection

from cracktrace.core.cracks import Tracing, find_widest
from cracktrace.core.faint_lines import pack_faint_lines
from cracktrace.core.measurement import Measurement
from cracktrace.core.outline import Outline
from cracktrace.core.photo_facts import PhotoFacts
from cracktrace.defects.ids import assign_ids
from cracktrace.results.connection import connect_to_write
from cracktrace.results.database import Database
from cracktrace.results.folder import DATABASE, ResultsFolder
from cracktrace.results.records import FACTS, PENDING_ERROR, PhotoRecord, Status
from cracktrace.results.run_info import RunInfo
from cracktrace.results.tracings import insert_tracings, select_tracings

# Its neighbours are searched again, as they may have been joined only through it.
_FORGET_OVERLAPS = (
    "UPDATE images SET is_matched = 0 WHERE id IN (SELECT first + second - :id FROM pairs"
    " WHERE (first = :id OR second = :id) AND registration IS NOT NULL)",
    "UPDATE images SET is_matched = 0, group_key = NULL, group_id = NULL, placement = NULL,"
    " summary = NULL WHERE id = :id",
    "DELETE FROM pairs WHERE first = :id OR second = :id",
)
_TABLES_OF_RESULT = (
    *("marked", "outlines", "tiles", "close_ups", "faint_lines", "branches", "cracks"),
    *("areas", "features"),
)


class Writer(Database):
    def __init__(self, connection: Connection, folder: ResultsFolder) -> None:
        super().__init__(connection, folder.root)
        self.folder = folder

    @property
    def connection(self) -> Connection:
        """For the other modules of this package."""
        return self._connection

    def begin(self) -> None:
        """Keep a review's edits out until the commit, so that what is read meanwhile stays true."""
        if not self._connection.in_transaction:
            self._connection.execute("BEGIN IMMEDIATE")

    def commit(self) -> None:
        self._connection.commit()

    def note_change(self) -> None:
        """From now on, the outputs are behind."""
        self._connection.execute("UPDATE revision SET stored = stored + 1")

    def set_published(self, revision: int) -> None:
        self._connection.execute("UPDATE revision SET published = ?", (revision,))

    def set_run(self, run: RunInfo) -> None:
        rows = [(key, json.dumps(value)) for key, value in run.model_dump(mode="json").items()]
        self._connection.executemany("REPLACE INTO run VALUES (?, ?)", rows)

    def set_attachment(self, key: str, content: bytes | None) -> None:
        self._connection.execute("REPLACE INTO attachments VALUES (?, ?)", (key, content))

    def set_listed_scales(self, scales: Iterable[tuple[int, float | None]]) -> None:
        """Replace what the user's table says. Photos that have left the inputs keep theirs."""
        self._connection.execute(
            "UPDATE images SET listed_mm_per_px = NULL WHERE own_scaling IS NULL"
        )
        self._set_column("listed_mm_per_px", scales)

    def set_occluded(self, record_ids: Iterable[int]) -> None:
        self._connection.execute("UPDATE images SET is_occluded = 0 WHERE own_scaling IS NULL")
        self._set_column("is_occluded", ((record_id, True) for record_id in record_ids))

    def set_road_places(self, places: Iterable[tuple[int, Sequence[float]]]) -> None:
        """Replace all latitudes, longitudes and chainages. SQLite stores NaN as NULL."""
        self._connection.execute(
            "UPDATE images SET latitude = NULL, longitude = NULL, chainage_m = NULL"
        )
        self._connection.executemany(
            "UPDATE images SET latitude = ?, longitude = ?, chainage_m = ? WHERE id = ?",
            ((*place, record_id) for record_id, place in places),
        )

    def set_facts(self, record_id: int, facts: PhotoFacts) -> None:
        self._update(
            record_id,
            facts=FACTS.dump_json(facts, exclude_defaults=True).decode(),
            was_searched=bool(facts.marker_xy or facts.marker_fault),
        )

    def set_mask_stale(self, record_id: int, is_stale: bool) -> None:
        self._update(record_id, mask_is_stale=is_stale)

    def set_failed(self, record_id: int, error: str) -> None:
        self._update(record_id, status=Status.FAILED, error=error, cracks=None, mask_is_stale=False)

    def set_pending(self, record_id: int) -> None:
        self._update(
            record_id, status=Status.PENDING, error=PENDING_ERROR, cracks=None, mask_is_stale=False
        )

    def set_result(self, record: PhotoRecord, found: Measurement) -> None:
        self.set_pending(record.id)  # Until the last line, in case of Ctrl-C.
        # Rows under another mark are another photo's, or only half stored, and reserve no id.
        is_same = found.content_mark == record.content_mark
        earlier = select_tracings(self._connection, record.id) if is_same else []
        self.delete_result(record.id)
        tracings = assign_ids(
            found.tracings, earlier, self._is_id_taken, record.name, found.content_mark
        )
        insert_tracings(self._connection, record.id, tracings)
        self.add_outlines(record.id, found.outlines)
        self._connection.executemany(
            "INSERT INTO close_ups VALUES (?, ?, ?, ?)",
            [(record.id, number, *jpegs) for number, jpegs in found.close_ups.items()],
        )
        self._connection.executemany(
            "INSERT INTO areas VALUES (?, ?, ?)",
            [(record.id, one.kind, json.dumps(one.outline_xy)) for one in found.findings],
        )
        self.set_facts(record.id, found.facts)
        if found.faint_lines:
            points = pack_faint_lines(found.faint_lines).tobytes()
            self._connection.execute("INSERT INTO faint_lines VALUES (?, ?)", (record.id, points))
        if found.features is not None:
            self.set_features(record.id, found.features)
        self._update(
            record.id,
            status=Status.OK,
            error=None,
            revision=0,
            content_mark=found.content_mark,
            width_px=found.size_px[0],
            height_px=found.size_px[1],
            cracks=len(tracings),
            length_px=sum(crack.length_px for crack in tracings if not crack.is_doubtful),
            width_max_px=(widest := find_widest(tracings)) and widest.width_max_px,
        )

    def delete_result(self, record_id: int) -> None:
        """Its edits, which are all undone, go too."""
        self._connection.execute("DELETE FROM steps WHERE image = ?", (record_id,))
        for table in _TABLES_OF_RESULT:
            self._connection.execute(f"DELETE FROM {table} WHERE image = ?", (record_id,))
        self._forget_overlaps(record_id)

    def set_aside(self, record: PhotoRecord, *, is_excluded: bool) -> None:
        """Take a photo out of every figure, but keep its result and its review."""
        self._forget_overlaps(record.id)
        self._update(record.id, is_excluded=is_excluded)
        self._move_record(record.id, "images", "removed_images")

    def bring_back(self, record_id: int) -> None:
        self._move_record(record_id, "removed_images", "images")
        last = self._query("SELECT max(sequence) FROM images")[0][0]
        is_inspected = self.record(record_id).status == Status.OK
        self._update(record_id, is_excluded=False, mask_is_stale=is_inspected, sequence=last + 1)

    def set_merge(self, group_id: int, key: str, tracings: Sequence[Tracing]) -> None:
        """Store a group's cracks as merged, among the sightings, under the negative of its id."""
        self.delete_merge(group_id)
        self._connection.execute("INSERT INTO merges VALUES (?, ?)", (group_id, key))
        insert_tracings(self._connection, -group_id, tracings)

    def list_merges(self) -> dict[int, str]:
        return dict(self._query("SELECT group_id, key FROM merges"))

    def delete_merge(self, group_id: int) -> None:
        self._connection.execute("DELETE FROM merges WHERE group_id = ?", (group_id,))
        for table in ("branches", "cracks"):
            self._connection.execute(f"DELETE FROM {table} WHERE image = ?", (-group_id,))

    def expire_surface(self, record: PhotoRecord) -> None:
        """Note that its surface's defects have changed, in every photo of that."""
        self._connection.execute(
            "UPDATE images SET revision = revision + 1, mask_is_stale = 1"
            " WHERE status = 'ok' AND (id = ? OR group_id = ?)",
            (record.id, record.group_id),
        )

    def set_features(self, record_id: int, features: bytes) -> None:
        self._connection.execute("REPLACE INTO features VALUES (?, ?)", (record_id, features))

    def add_outlines(self, record_id: int, outlines: Mapping[int, Outline]) -> None:
        rows = [(record_id, number, outline.pack()) for number, outline in outlines.items()]
        self._connection.executemany("INSERT OR IGNORE INTO outlines VALUES (?, ?, ?)", rows)

    def set_summaries(self, summaries: Iterable[tuple[str, float | None, int]]) -> None:
        """Take each photo's summary, its scale and its record's id."""
        query = "UPDATE images SET summary = ?, mm_per_px = ? WHERE id = ?"
        self._connection.executemany(query, summaries)

    def add_tile(self, record_id: int, number: int, content: bytes) -> None:
        self._connection.execute(
            "REPLACE INTO tiles VALUES (?, ?, ?)", (record_id, number, content)
        )

    def tile_numbers(self, record_id: int) -> set[int]:
        return {n for (n,) in self._query("SELECT number FROM tiles WHERE image = ?", (record_id,))}

    def tiles(self, record_id: int) -> Iterator[bytes]:
        query = "SELECT content FROM tiles WHERE image = ? ORDER BY number"
        return (content for (content,) in self._connection.execute(query, (record_id,)))

    def _is_id_taken(self, crack_id: str) -> bool:
        return bool(self._query("SELECT 1 FROM cracks WHERE id = ?", (crack_id,)))

    def _forget_overlaps(self, record_id: int) -> None:
        for statement in _FORGET_OVERLAPS:
            self._connection.execute(statement, {"id": record_id})

    def _move_record(self, record_id: int, source: str, target: str) -> None:
        rows = f"FROM {source} WHERE id = {record_id:d}"
        self._connection.execute(f"INSERT INTO {target} SELECT * {rows}")
        self._connection.execute(f"DELETE {rows}")

    def _update(self, record_id: int, **values: object) -> None:
        settings = ", ".join(f"{column} = ?" for column in values)
        self._connection.execute(
            f"UPDATE images SET {settings} WHERE id = ?", (*values.values(), record_id)
        )

    def _set_column(self, column: str, values: Iterable[tuple[int, object]]) -> None:
        for record_id, value in list(values):
            self._update(record_id, **{column: value})


@contextmanager
def open_writer(folder: ResultsFolder) -> Iterator[Writer]:
    with connect_to_write(folder.root / DATABASE) as connection:
        yield Writer(connection, folder)
