"""Naming a run's masks so that none overwrites another on any file system."""

from pathlib import PurePosixPath
from sqlite3 import Connection

from cracktrace.core.names import fold_case, stem_of
from cracktrace.results.folder import MASKS
from cracktrace.sources.originals import Kind

# File systems allow 255 bytes.
_MAX_STEM_BYTES = 230


def name_masks(sql: Connection) -> None:
    """Fill the column mask of the table planned."""
    sql.execute("CREATE TEMP TABLE taken (key TEXT PRIMARY KEY) WITHOUT ROWID")

    def take(key: str) -> bool:
        return sql.execute("INSERT OR IGNORE INTO taken VALUES (?)", (fold_case(key),)).rowcount > 0

    # A folder named a.png is in the way of a mask too.
    for (name,) in sql.execute(
        "SELECT name FROM planned WHERE name LIKE '%.png/%' OR name LIKE '%.tif/%'"
    ):
        for parent in PurePosixPath(name).parents:
            take(str(parent))
    rows = sql.execute(
        "SELECT sequence, name, kind, (SELECT count(*) FROM planned WHERE stem = own.stem)"
        " FROM planned AS own ORDER BY sequence"
    )
    for sequence, name, kind, uses in rows:
        folder, slash, stem = (stem_of(name) if uses == 1 else name).rpartition("/")
        mask = folder + slash + stem.encode()[:_MAX_STEM_BYTES].decode(errors="ignore")
        suffix = ".tif" if kind == Kind.MOSAIC else ".png"
        while not take(mask + suffix):
            mask += f"~{sequence}"
        sql.execute(
            "UPDATE planned SET mask = ? WHERE sequence = ?", (f"{MASKS}/{mask}{suffix}", sequence)
        )
