"""Setting a run's inputs against what the folder holds. The lists stay in SQLite, not in memory."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from cracktrace.core.errors import CracktraceError, UsageError
from cracktrace.core.names import fold_case, stem_of
from cracktrace.core.wording import counted, first_few
from cracktrace.sources.discovery import printable
from cracktrace.sources.originals import Original, content_mark
from cracktrace.store.database import NOT_REACHED, Database, ImageRow
from cracktrace.store.folder import MASKS, ResultsFolder

# File systems allow 255 bytes.
_MAX_STEM_BYTES = 230
_MOST_NAMED = 5

_TABLES = """
CREATE TEMP TABLE planned (
    position INTEGER PRIMARY KEY, name, source, path, frame, stamp, error, stem, suffix, mask, id
);
CREATE INDEX temp.planned_by_stem ON planned (stem);
CREATE INDEX temp.planned_by_path ON planned (path, frame);
CREATE TEMP TABLE taken (key TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TEMP TABLE owned (key TEXT PRIMARY KEY) WITHOUT ROWID;
"""


@dataclass(frozen=True, slots=True)
class Planned:
    """
    Attributes:
        stamp: Changes whenever the file, or the mask that the user gave for it, does.
        error: Why it is known already that this one cannot be inspected.
    """

    name: str
    path: Path
    stamp: str
    frame: int | None = None
    is_mosaic: bool = False
    error: str | None = None


def adopt_plan(
    database: Database,
    folder: ResultsFolder,
    items: Iterable[Planned],
    *,
    keep_results: bool,
    overwrite: bool,
) -> None:
    """Make the database list these items, keeping the results of those that are unchanged.

    Nothing is deleted until it is sure that no one else's file is in the way, and that no review
    would be lost. A result that this run cannot make again is dropped only with ``overwrite``.
    """
    sql = database.connection
    sql.executescript(_TABLES)
    sql.executemany(
        "INSERT INTO planned VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL)", map(_row, items)
    )
    _name_masks(database)
    for row in database.images():
        if _has_files(row):
            sql.execute("INSERT OR IGNORE INTO owned VALUES (?)", (fold_case(row.mask),))
    for (mask,) in sql.execute("SELECT mask FROM planned"):
        if not sql.execute("SELECT 1 FROM owned WHERE key = ?", (fold_case(mask),)).fetchone():
            folder.refuse_existing([mask])

    if keep_results:
        sql.execute(
            "UPDATE planned SET id = (SELECT id FROM images WHERE name = planned.name"
            " AND path = planned.path AND stamp = planned.stamp AND mask = planned.mask"
            " AND frame IS planned.frame) WHERE error IS NULL"
        )
    sql.execute("CREATE INDEX temp.planned_by_id ON planned (id)")
    _keep_reviewed(database, folder, keep_results=keep_results)
    if not overwrite:
        _refuse_to_drop(database, folder)
    folder.remove_outputs(database.run().tables)
    for row in database.images():
        is_planned = sql.execute("SELECT 1 FROM planned WHERE id = ?", (row.id,)).fetchone()
        if not is_planned:
            if _has_files(row):
                folder.remove_pictures(row)
            database.forget_result(row.id)
            sql.execute("DELETE FROM images WHERE id = ?", (row.id,))
        elif row.error is not None or not (folder.root / row.mask).is_file():
            database.add_failure(row.id, NOT_REACHED)  # What failed is tried again.
    sql.execute(
        "UPDATE images SET (position, source, path, stamp) ="
        " (SELECT position, source, path, stamp FROM planned WHERE id = images.id)"
    )
    sql.execute(
        "INSERT INTO images (position, name, source, path, frame, stamp, mask, error)"
        " SELECT position, name, source, path, frame, stamp, mask, coalesce(error, ?)"
        " FROM planned WHERE id IS NULL ORDER BY position",
        (NOT_REACHED,),
    )


def _keep_reviewed(database: Database, folder: ResultsFolder, *, keep_results: bool) -> None:
    """Know a reviewed photo by its content too, and stop rather than replace its result."""
    sql, lost = database.connection, []
    for row in database.images("review IS NOT NULL"):
        query = (
            "SELECT position, id, path, stamp FROM planned WHERE stem = ? AND name = ? AND mask = ?"
        )
        planned = sql.execute(query, (fold_case(stem_of(row.name)), row.name, row.mask)).fetchone()
        is_same = (
            keep_results
            and planned is not None
            and (planned[1] == row.id or _is_copy(row, *planned[2:]))
        )
        if is_same and (folder.root / row.mask).is_file():
            sql.execute("UPDATE planned SET id = ? WHERE position = ?", (row.id, planned[0]))
        else:
            lost.append(row.name)
    if lost:
        raise UsageError(
            f"This run would replace or drop the results of reviewed photos: {first_few(lost)}. "
            "Nothing was changed. Choose another `out`; 'cracktrace report' changes the scale or "
            "the standard and keeps the review."
        )


def _refuse_to_drop(database: Database, folder: ResultsFolder) -> None:
    """Stop if a photo with a result has moved, is left out, or can no longer be read."""
    query = "SELECT stamp, error FROM planned WHERE path = ? AND frame IS ?"
    is_readable: dict[bytes, bool] = {}
    count, examples = 0, []
    for row in database.images(
        "error IS NULL AND NOT EXISTS (SELECT 1 FROM planned WHERE planned.id = images.id)"
    ):
        planned = database.connection.execute(query, (row.path, row.frame)).fetchone()
        if planned is None:
            cause = "not among this run's inputs"
        elif planned[1] is not None:
            cause = planned[1].rstrip(".")
        elif planned[0] == row.stamp:
            continue
        else:
            if row.path not in is_readable:  # One frame stands for its video.
                is_readable[row.path] = _is_readable(row)
            if is_readable[row.path]:
                continue
            cause = "it can no longer be read"
        count += 1
        if count <= _MOST_NAMED:
            examples.append(f"{row.source if row.frame is None else row.name} ({cause})")
    if count:
        raise UsageError(
            f"{folder.root} holds results for {counted(count, 'photo')} that this run would "
            f"delete: {', '.join(examples)}{', ...' if count > _MOST_NAMED else ''}. Nothing was "
            "changed. Restore the inputs, choose another `out`, or pass `overwrite` to drop them."
        )


def _is_readable(row: ImageRow) -> bool:
    try:
        if content_mark(row.file) != row.content_mark:
            Original(row.file, row.frame, is_mosaic=row.is_mosaic)
    except (CracktraceError, OSError):
        return False
    return True


def _is_copy(row: ImageRow, path: bytes, stamp: str) -> bool:
    # What follows a stamp's third word is about the user's mask.
    has_same_mask = stamp.split(" ", 3)[3:] == (row.stamp or "").split(" ", 3)[3:]
    return (
        bool(stamp) and has_same_mask and content_mark(Path(os.fsdecode(path))) == row.content_mark
    )


def _has_files(row: ImageRow) -> bool:
    """An item at which a run was killed may have its pictures but not yet its result."""
    return row.error in (None, NOT_REACHED)


def _row(item: Planned) -> tuple[object, ...]:
    stem, suffix = fold_case(stem_of(item.name)), ".tif" if item.is_mosaic else ".png"
    source, path = printable(item.path), os.fsencode(item.path)
    return item.name, source, path, item.frame, item.stamp, item.error, stem, suffix


def _name_masks(database: Database) -> None:
    """Name the masks so that none overwrites another on any file system."""
    sql = database.connection

    def take(key: str) -> bool:
        return sql.execute("INSERT OR IGNORE INTO taken VALUES (?)", (fold_case(key),)).rowcount > 0

    # A folder named a.png is in the way of a mask too.
    for (name,) in sql.execute(
        "SELECT name FROM planned WHERE name LIKE '%.png/%' OR name LIKE '%.tif/%'"
    ):
        for parent in PurePosixPath(name).parents:
            take(str(parent))
    rows = sql.execute(
        "SELECT position, name, suffix, (SELECT count(*) FROM planned WHERE stem = own.stem)"
        " FROM planned AS own ORDER BY position"
    )
    for position, name, suffix, uses in rows:
        folder, slash, stem = (stem_of(name) if uses == 1 else name).rpartition("/")
        mask = folder + slash + stem.encode()[:_MAX_STEM_BYTES].decode(errors="ignore")
        while not take(mask + suffix):
            mask += f"~{position}"
        sql.execute(
            "UPDATE planned SET mask = ? WHERE position = ?", (f"{MASKS}/{mask}{suffix}", position)
        )
