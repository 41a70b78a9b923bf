"""Setting a run's inputs against what the folder holds. The lists stay in SQLite, not in memory.

A photo is known by its content, so it keeps its result under another name. A reviewed result is
never replaced or dropped.
"""

import os
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Unpack

from cracktrace.core.errors import CracktraceError, UsageError
from cracktrace.core.names import fold_case, stem_of
from cracktrace.core.wording import counted
from cracktrace.results.mask_names import name_masks
from cracktrace.results.masks import read_outlines
from cracktrace.results.originals import shows_the_same
from cracktrace.results.records import PENDING_ERROR, SCALING, PhotoRecord, Status, Where
from cracktrace.results.writer import Writer
from cracktrace.sources.discovery import printable
from cracktrace.sources.originals import WHOLLY_MARKED_BYTES, Original, Source, content_mark

_MOST_NAMED = 5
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


class _Stamp(NamedTuple):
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
    source: Source
    stamp: str
    error: str | None = None


def adopt_plan(
    writer: Writer, items: Iterable[PlannedItem], method: str, *, overwrite: bool
) -> None:
    """Make the database list these items, keeping the results of those that are unchanged.

    Nothing is deleted until it is sure that no one else's file is in the way. A result that this
    run cannot make again is dropped only with ``overwrite``.
    """
    writer.connection.executescript(_TABLES)
    for item in items:
        _add_item(writer, item)
    _match_records(writer)
    for record in _unmatched(writer, is_reviewed=True):
        _add_absent(writer, record)
    name_masks(writer.connection)
    _refuse_foreign_masks(writer)
    if not overwrite:
        _refuse_to_drop(writer)

    for record in writer.records(is_reviewed=True):
        # The mask file may be about to go, and an earlier version kept the outlines only there.
        outlines = read_outlines(writer, writer.folder, record, writer.tracings(record))
        writer.add_outlines(record.id, outlines)
    writer.commit()
    earlier = writer.read_run()
    writer.folder.remove_outputs(earlier.tables)
    scaling = SCALING.dump_json(earlier.assessor.scaling).decode()
    for record in writer.records():
        _update_record(writer, record, method, scaling)
    _insert_records(writer, method)


def _add_item(writer: Writer, item: PlannedItem, record_id: int | None = None) -> None:
    source = item.source
    writer.connection.execute(
        "INSERT INTO planned VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, ?, ?, NULL)",
        (
            *(item.name, fold_case(stem_of(item.name))),
            *(printable(source.path), os.fsencode(source.path), source.kind, source.frame),
            *(
                item.stamp,
                _split_stamp(item.stamp).size,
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

    for record in writer.records():
        match(record, "path = ? AND stamp = ?", record.path, record.stamp)
    # Only a file of the same size can be a copy, so no other is read.
    sizes = ((_split_stamp(r.stamp).size,) for r in _unmatched(writer) if r.content_mark)
    for size in sizes:
        sql.execute("INSERT OR IGNORE INTO sought VALUES (?)", size)
    query = "SELECT DISTINCT path FROM planned WHERE id IS NULL AND size IN sought"
    for (path,) in sql.execute(query).fetchall():
        with suppress(OSError):
            mark = content_mark(Path(os.fsdecode(path)))
            sql.execute("UPDATE planned SET content_mark = ? WHERE path = ?", (mark, path))
    # Of identical photos, each first takes its own name, and then a reviewed one goes first.
    for record in _unmatched(writer):
        match(record, "content_mark = ? AND name = ?", record.content_mark, record.name)
    for is_reviewed in (True, False):
        for record in _unmatched(writer, is_reviewed=is_reviewed):
            match(record, "content_mark = ?", record.content_mark)
    for record in _unmatched(writer):
        # Version 1 kept no mark of the content, so the path must do.
        if record.review is None or record.content_mark is None:
            match(record, "path = ?", record.path)
        elif shows_the_same(record, writer.folder):  # Only its tags were edited.
            match(record, "path = ?", record.path)
            mark = content_mark(record.file)
            sql.execute("UPDATE planned SET content_mark = ? WHERE id = ?", (mark, record.id))
            sql.execute("UPDATE images SET content_mark = ? WHERE id = ?", (mark, record.id))


def _unmatched(writer: Writer, **where: Unpack[Where]) -> Iterator[PhotoRecord]:
    return (record for record in writer.records(**where) if _planned_for(writer, record) is None)


def _planned_for(writer: Writer, record: PhotoRecord) -> sqlite3.Row | None:
    rows = writer.connection.execute("SELECT * FROM planned WHERE id = ?", (record.id,))
    rows.row_factory = sqlite3.Row
    return rows.fetchone()  # type: ignore[no-any-return]


def _is_same_picture(record: PhotoRecord, planned: sqlite3.Row) -> bool:
    if planned["stamp"] == record.stamp:
        return True
    now, then = _split_stamp(planned["stamp"]), _split_stamp(record.stamp)
    is_unedited = now.size <= WHOLLY_MARKED_BYTES or now.modified_ns == then.modified_ns
    return (
        is_unedited
        and record.content_mark is not None
        and planned["content_mark"] == record.content_mark
    )


def _refuse_foreign_masks(writer: Writer) -> None:
    sql = writer.connection
    for record in writer.records():
        # A pending photo may have its mask already, or still.
        if record.status != Status.FAILED:
            sql.execute("INSERT OR IGNORE INTO owned VALUES (?)", (fold_case(record.mask),))
    for (mask,) in sql.execute("SELECT mask FROM planned"):
        if not sql.execute("SELECT 1 FROM owned WHERE key = ?", (fold_case(mask),)).fetchone():
            writer.folder.refuse_existing([mask])


def _refuse_to_drop(writer: Writer) -> None:
    """Stop if a photo with a result has moved, is left out, or can no longer be read."""
    is_readable: dict[bytes, bool] = {}
    count, examples = 0, []
    for record in writer.records(status=Status.OK, is_reviewed=False):
        planned = _planned_for(writer, record)
        if planned is None:
            cause = "not among this run's inputs"
        elif planned["error"] is not None:
            cause = planned["error"].rstrip(".")
        elif _is_same_picture(record, planned):
            continue
        else:
            if record.path not in is_readable:  # One frame stands for its video.
                is_readable[record.path] = _is_readable(record)
            if is_readable[record.path]:
                continue
            cause = "it can no longer be read"
        count += 1
        if count <= _MOST_NAMED:
            examples.append(f"{record.source if record.frame is None else record.name} ({cause})")
    if count:
        raise UsageError(
            f"{writer.folder.root} holds results for {counted(count, 'photo')} that this run would "
            f"delete: {', '.join(examples)}{', ...' if count > _MOST_NAMED else ''}. No result "
            "was changed. Restore the inputs, choose another `out`, or pass `overwrite` to drop "
            "them."
        )


def _is_readable(record: PhotoRecord) -> bool:
    try:
        Original(record.source_at(record.file))
    except (CracktraceError, OSError):
        return False
    return True


def _update_record(writer: Writer, record: PhotoRecord, method: str, earlier_scaling: str) -> None:
    sql, folder, planned = writer.connection, writer.folder, _planned_for(writer, record)
    has_files = record.status != Status.FAILED
    if planned is None:
        if has_files:
            folder.remove_pictures(record)
        writer.delete_result(record.id)
        sql.execute("DELETE FROM images WHERE id = ?", (record.id,))
        return
    is_current = (
        _is_same_picture(record, planned)
        and _split_stamp(planned["stamp"]).of_others == _split_stamp(record.stamp).of_others
        and record.method == method
        and not (planned["error"] or planned["is_absent"])
    )
    is_kept = record.review is not None and not is_current
    if is_kept or (is_current and record.status == Status.OK):
        if planned["mask"] != record.mask:
            folder.remove_mask(record)
        has_mask = planned["mask"] == record.mask and (folder.root / record.mask).is_file()
        if not has_mask or folder.lacks_preview(replace(record, sequence=planned["sequence"])):
            writer.set_mask_stale(record.id, True)
    else:
        if has_files:
            folder.remove_pictures(record)
        if not is_current:
            sql.execute("DELETE FROM tiles WHERE image = ?", (record.id,))
        if planned["error"]:
            writer.set_failed(record.id, planned["error"])
        else:
            writer.set_pending(record.id)  # What failed is tried again.
    sql.execute(
        "UPDATE images SET name = ?, source = ?, path = ?, mask = ?, stamp = ?, method = ?,"
        " is_kept = ?, own_scaling = ? WHERE id = ?",
        (
            *(planned[column] for column in ("name", "source", "path", "mask")),
            *((record.stamp, record.method) if is_kept else (planned["stamp"], method)),
            is_kept,
            (record.own_scaling or earlier_scaling) if planned["is_absent"] else None,
            record.id,
        ),
    )


def _insert_records(writer: Writer, method: str) -> None:
    """Put the stored records in the new order, and add the rest under ids never given before."""
    sql, run = writer.connection, writer.read_run()
    sql.execute("UPDATE images SET sequence = (SELECT sequence FROM planned WHERE id = images.id)")
    last_id = run.last_image_id
    added = sql.execute(
        "INSERT INTO images (id, position, sequence, name, source, path, kind, frame, stamp, mask,"
        " method, was_searched, status, error)"
        " SELECT :last + row_number() OVER own, :last + row_number() OVER own, sequence, name,"
        " source, path, kind, frame, stamp, mask, :method, 0,"
        " iif(error IS NULL, 'pending', 'failed'), coalesce(error, :pending)"
        " FROM planned WHERE id IS NULL WINDOW own AS (ORDER BY sequence)",
        {"last": last_id, "method": method, "pending": PENDING_ERROR},
    ).rowcount
    writer.set_run(run.model_copy(update={"last_image_id": last_id + added}))


def _split_stamp(stamp: str | None) -> _Stamp:
    parts = _STAMP.fullmatch(stamp or "")
    assert parts is not None
    return _Stamp(int(parts[1] or -1), parts[2], parts[3])
