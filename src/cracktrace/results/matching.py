"""Which stored photo each of a run's inputs is. The inputs are listed in a temporary table."""

import os
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Unpack

from cracktrace.core.names import fold_case, stem_of
from cracktrace.results.originals import shows_the_same
from cracktrace.results.records import PhotoRecord, Where
from cracktrace.results.writer import Writer
from cracktrace.sources.discovery import printable
from cracktrace.sources.originals import WHOLLY_MARKED_BYTES, PictureSource, hash_content

# A stamp is a file's size and two times, and then what concerns its sidecars and its given mask.
_STAMP = re.compile(r"(\d*)(?: (-?\d+) -?\d+)?(.*)", re.DOTALL)

_TABLES = """
CREATE TEMP TABLE planned (
    sequence INTEGER PRIMARY KEY, name, stem, source, path, kind, frame, stamp, size, error,
    mask, id INTEGER, is_absent DEFAULT 0, content_mark
);
CREATE INDEX temp.planned_by_stem ON planned (stem);
CREATE INDEX temp.planned_by_path ON planned (path, frame);
CREATE INDEX temp.planned_by_id ON planned (id);
CREATE INDEX temp.planned_by_content ON planned (content_mark, frame) WHERE id IS NULL;
CREATE TEMP TABLE sought (size PRIMARY KEY) WITHOUT ROWID;
CREATE TEMP TABLE owned (key TEXT PRIMARY KEY) WITHOUT ROWID;
"""


class Stamp(NamedTuple):
    size: int
    modified_ns: str | None
    of_others: str


@dataclass(frozen=True, slots=True)
class PlannedItem:
    """
    Attributes:
        stamp: Changes whenever the file, or the mask that the user gave for it, does.
        error: Why it is known already that this one cannot be inspected.
    """

    name: str
    source: PictureSource
    stamp: str
    error: str | None = None


def match_inputs(writer: Writer, items: Iterable[PlannedItem]) -> None:
    """Fill the table planned. The photos that the user has removed are passed over."""
    writer.connection.executescript(_TABLES)
    for item in items:
        _add_item(writer, item)
    _match_records(writer)
    writer.connection.execute(
        "DELETE FROM planned WHERE id IN (SELECT id FROM removed_images WHERE is_excluded)"
    )


def keep_reviewed(writer: Writer) -> None:
    """List the reviewed photos that are not among the inputs, unless another has replaced one."""
    for record in _find_unmatched(writer, is_reviewed=True):
        query, path = "SELECT 1 FROM planned WHERE path = ?", os.fsencode(record.file)
        if record.frame is not None or not writer.connection.execute(query, (path,)).fetchone():
            _add_absent(writer, record)


def _add_item(writer: Writer, item: PlannedItem, record_id: int | None = None) -> None:
    source = item.source
    writer.connection.execute(
        "INSERT INTO planned VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, ?, ?, NULL)",
        (
            *(item.name, fold_case(stem_of(item.name))),
            *(printable(source.path), os.fsencode(source.path), source.kind, source.frame),
            *(
                item.stamp,
                split_stamp(item.stamp).size,
                item.error,
                record_id,
                record_id is not None,
            ),
        ),
    )


def _add_absent(writer: Writer, record: PhotoRecord) -> None:
    """List a reviewed photo that is not among the inputs, under a name that none of them has."""
    name, query = record.name, "SELECT 1 FROM planned WHERE stem = ? AND name = ?"
    while writer.connection.execute(query, (fold_case(stem_of(name)), name)).fetchone():
        name = f"{stem_of(name)} (reviewed){name.removeprefix(stem_of(name))}"
    _add_item(
        writer, PlannedItem(name, record.source_at(record.file), record.stamp or ""), record.id
    )


def _match_records(writer: Writer) -> None:
    """Know a stored photo by its unchanged file, or else by its content, or else by its path."""
    sql = writer.connection

    def match(record: PhotoRecord, condition: str, *values: object) -> None:
        sql.execute(
            "UPDATE planned SET id = ? WHERE sequence = (SELECT sequence FROM planned"
            f" WHERE id IS NULL AND {condition} AND frame IS ? AND kind = ? LIMIT 1)",
            (record.id, *values, record.frame, record.kind),
        )

    removed = writer.removed_records()

    def find_lost() -> Iterator[PhotoRecord]:
        yield from _find_unmatched(writer)
        yield from (record for record in removed if planned_for(writer, record) is None)

    for record in chain(writer.records(), removed):
        match(record, "path = ? AND stamp = ?", os.fsencode(record.file), record.stamp)
    # Only a file of the same size can be a copy, so no other is read.
    sizes = ((split_stamp(r.stamp).size,) for r in find_lost() if r.content_mark)
    for size in sizes:
        sql.execute("INSERT OR IGNORE INTO sought VALUES (?)", size)
    query = "SELECT DISTINCT path FROM planned WHERE id IS NULL AND size IN sought"
    for (path,) in sql.execute(query).fetchall():
        with suppress(OSError):
            mark = hash_content(Path(os.fsdecode(path)))
            sql.execute("UPDATE planned SET content_mark = ? WHERE path = ?", (mark, path))
    # Of identical photos, each first takes its own name, and then a reviewed one goes first.
    for record in find_lost():
        match(record, "content_mark = ? AND name = ?", record.content_mark, record.name)
    for is_reviewed in (True, False):
        for record in _find_unmatched(writer, is_reviewed=is_reviewed):
            match(record, "content_mark = ?", record.content_mark)
    for record in find_lost():
        match(record, "content_mark = ?", record.content_mark)
    for record in (one for one in find_lost() if one.is_excluded and one.content_mark is None):
        match(record, "path = ?", os.fsencode(record.file))
    for record in _find_unmatched(writer):
        # Version 1 kept no mark of the content, so the path must do.
        if record.review is None or record.content_mark is None:
            match(record, "path = ?", os.fsencode(record.file))
        elif shows_the_same(record, writer.folder):  # Only its tags were edited.
            match(record, "path = ?", os.fsencode(record.file))
            mark = hash_content(record.file)
            sql.execute("UPDATE planned SET content_mark = ? WHERE id = ?", (mark, record.id))
            sql.execute("UPDATE images SET content_mark = ? WHERE id = ?", (mark, record.id))


def _find_unmatched(writer: Writer, **where: Unpack[Where]) -> Iterator[PhotoRecord]:
    return (record for record in writer.records(**where) if planned_for(writer, record) is None)


def planned_for(writer: Writer, record: PhotoRecord) -> sqlite3.Row | None:
    rows = writer.connection.execute("SELECT * FROM planned WHERE id = ?", (record.id,))
    rows.row_factory = sqlite3.Row
    return rows.fetchone()  # type: ignore[no-any-return]


def is_same_picture(record: PhotoRecord, planned: sqlite3.Row) -> bool:
    if planned["stamp"] == record.stamp:
        return True
    now, then = split_stamp(planned["stamp"]), split_stamp(record.stamp)
    is_unedited = now.size <= WHOLLY_MARKED_BYTES or now.modified_ns == then.modified_ns
    return (
        is_unedited
        and record.content_mark is not None
        and planned["content_mark"] == record.content_mark
    )


def split_stamp(stamp: str | None) -> Stamp:
    parts = _STAMP.fullmatch(stamp or "")
    assert parts is not None
    return Stamp(int(parts[1] or -1), parts[2], parts[3])
