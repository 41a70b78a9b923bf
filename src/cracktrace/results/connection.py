"""Opening inspection.sqlite, whichever released version wrote it.

One run at a time may write. Any number of programs may read meanwhile, and a review may edit.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path, PurePath
from urllib.parse import quote

from filelock import FileLock, Timeout

from cracktrace.core.errors import UsageError
from cracktrace.results.migrations import APPLICATION_ID, STEPS

FORMAT_VERSION = len(STEPS)
LOCK_FILE = ".inspection.lock"
# A review publishes for moments at a time. A commit waits for readers, and they for it.
WRITER_WAIT_S, _BUSY_WAIT_S = 5.0, 30.0
# Changes stay in memory up to this many pages, because spilling them would shut readers out.
_UNSPILLED_PAGES = 16_000


def connect_to_read(path: Path) -> sqlite3.Connection:
    """Change nothing. An earlier version's file is upgraded in a temporary copy."""
    with _explain_errors(path):
        # Not "ro": after a kill, the first reader must roll back the write that was cut short.
        uri = f"{to_sqlite_uri(path.absolute())}?mode=rw"
        connection = sqlite3.connect(uri, timeout=_BUSY_WAIT_S, uri=True, check_same_thread=False)
        try:
            if _read_version(connection, path) < FORMAT_VERSION:
                with closing(connection) as stored:
                    connection = sqlite3.connect("", check_same_thread=False)
                    stored.backup(connection)
                _upgrade(connection, path)
            connection.execute("PRAGMA query_only = ON")
        except BaseException:
            connection.close()
            raise
    return connection


def is_current(path: Path) -> bool:
    """Say whether the file has this version's format."""
    with _explain_errors(path), _connect(path) as connection:
        return _read_version(connection, path) == FORMAT_VERSION


@contextmanager
def connect_to_write(path: Path) -> Iterator[sqlite3.Connection]:
    """Open or create the file, and keep other writers out until the block ends."""
    with _explain_errors(path), _connect(path) as connection:
        _read_version(connection, path)  # Leave no lock file beside someone else's.
        with FileLock(path.with_name(LOCK_FILE), WRITER_WAIT_S):
            connection.execute(f"PRAGMA cache_spill = {_UNSPILLED_PAGES}")
            _upgrade(connection, path)
            try:
                yield connection
            finally:
                connection.rollback()


@contextmanager
def connect_to_edit(path: Path) -> Iterator[sqlite3.Connection]:
    """Make one short transaction between those of a run, and commit it if the block ends well."""
    with _explain_errors(path), _connect(path) as connection:
        _upgrade(connection, path)
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection


def to_sqlite_uri(path: PurePath) -> str:
    """SQLite takes no host, so a Windows share's goes into the path: file:////nas/jobs."""
    text = quote(os.fsencode(path.as_posix()), safe="/:")
    return f"file://{text}" if text.startswith("/") else f"file:///{text}"


def _connect(path: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(path, timeout=_BUSY_WAIT_S))


@contextmanager
def _explain_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except Timeout as error:
        raise UsageError(f"Another run is writing to {path.parent}.") from error
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", None)
        if code == sqlite3.SQLITE_BUSY:
            raise UsageError(f"Another run or program is using {path}.") from error
        if code == sqlite3.SQLITE_NOTADB:
            raise _foreign(path) from error
        raise OSError(f"{path}: {error}") from error


def _read_version(connection: sqlite3.Connection, path: Path) -> int:
    tables, application_id, version = connection.execute(
        "SELECT (SELECT count(*) FROM sqlite_master), *"
        " FROM pragma_application_id, pragma_user_version"
    ).fetchall()[0]
    if tables and application_id != APPLICATION_ID:
        raise _foreign(path)
    if version > FORMAT_VERSION:
        raise UsageError(f"{path} was written by a newer cracktrace. Upgrade to open it.")
    return int(version) if tables else 0


def _foreign(path: Path) -> UsageError:
    return UsageError(f"{path} is not a cracktrace database. Choose another folder.")


def _upgrade(connection: sqlite3.Connection, path: Path) -> None:
    if steps := STEPS[_read_version(connection, path) :]:
        with connection:
            connection.execute("BEGIN EXCLUSIVE")
            for step in steps:
                step(connection, path.parent)
            connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
