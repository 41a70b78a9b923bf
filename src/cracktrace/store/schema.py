"""Opening inspection.sqlite, whichever released version wrote it."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cracktrace.core.errors import UsageError
from cracktrace.store.migrations import APPLICATION_ID, STEPS

FORMAT_VERSION = len(STEPS)


@contextmanager
def held(path: Path, *, wait_s: float = 0) -> Iterator[sqlite3.Connection]:
    """Open or create the file, and hold it against other runs until the block ends."""
    try:
        connection = sqlite3.connect(path, timeout=wait_s)
        try:
            _upgrade(connection, _version(connection, path))
            yield connection
        finally:
            connection.close()
    except sqlite3.Error as error:
        raise OSError(f"{path}: {error}") from error


def _version(connection: sqlite3.Connection, path: Path) -> int:
    foreign = UsageError(f"{path} is not a cracktrace database. Choose another `out`.")
    try:
        connection.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT;")
        tables, application_id, version = (
            connection.execute(query).fetchone()[0]
            for query in (
                "SELECT count(*) FROM sqlite_master",
                "PRAGMA application_id",
                "PRAGMA user_version",
            )
        )
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise UsageError(f"Another run or program is using {path}.") from error
        if error.sqlite_errorcode == sqlite3.SQLITE_NOTADB:
            raise foreign from error
        raise
    if tables and application_id != APPLICATION_ID:
        raise foreign
    if version > FORMAT_VERSION:
        raise UsageError(f"{path} was written by a newer cracktrace. Upgrade to open it.")
    return int(version) if tables else 0


def _upgrade(connection: sqlite3.Connection, version: int) -> None:
    if version == FORMAT_VERSION:
        return
    with connection:
        connection.execute("BEGIN EXCLUSIVE")
        for step in STEPS[version:]:
            step(connection)
        connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
