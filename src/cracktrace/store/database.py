"""inspection.sqlite: every photo and crack of a run, in pixels."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, fields
from pathlib import Path

import numpy as np

from cracktrace.core.errors import UsageError
from cracktrace.core.results import Branch, Crack, Flag, Inspection

FORMAT_VERSION = 1
NOT_REACHED = "The run stopped before this photo was inspected."
_APPLICATION_ID = int.from_bytes(b"CRTR")
_POINT_TYPE = np.dtype("<f4")

_SCHEMA = f"""
BEGIN EXCLUSIVE;
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE run (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE images (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    source TEXT NOT NULL,
    mask TEXT NOT NULL,
    error TEXT,
    width_px INTEGER,
    height_px INTEGER,
    mm_per_px REAL,
    cracks INTEGER,
    length_px REAL,
    width_max_px REAL
);
CREATE TABLE cracks (
    image INTEGER NOT NULL REFERENCES images,
    number INTEGER NOT NULL,
    length_px REAL NOT NULL,
    width_mean_px REAL NOT NULL,
    width_max_px REAL NOT NULL,
    widest_x REAL NOT NULL,
    widest_y REAL NOT NULL,
    direction_deg REAL NOT NULL,
    flags TEXT NOT NULL,
    PRIMARY KEY (image, number)
);
CREATE TABLE branches (
    image INTEGER NOT NULL,
    crack INTEGER NOT NULL,
    number INTEGER NOT NULL,
    points BLOB NOT NULL,
    PRIMARY KEY (image, crack, number),
    FOREIGN KEY (image, crack) REFERENCES cracks
);
COMMIT;
"""


@dataclass(frozen=True, slots=True)
class RunInfo:
    """What made the results. ``model`` is None where masks were supplied."""

    title: str
    started: str
    version: str
    model: str | None
    model_sha256: str | None
    mm_per_px: float | None


@dataclass(frozen=True, slots=True)
class ImageRow:
    """One photo. It counts as failed until its result is stored and ``error`` is cleared.

    Attributes:
        source: Where the photo was, as an absolute path.
        mask: The path of its mask below the results folder.
        length_px: The summed length of its cracks.
    """

    id: int
    name: str
    source: str
    mask: str
    error: str | None = NOT_REACHED
    width_px: int | None = None
    height_px: int | None = None
    mm_per_px: float | None = None
    cracks: int | None = None
    length_px: float | None = None
    width_max_px: float | None = None


class Database:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def start_run(self, run: RunInfo, images: Sequence[ImageRow]) -> None:
        """Forget the earlier run, and list this one's photos."""
        with self._connection as database:
            for table in ("branches", "cracks", "images", "run"):
                database.execute(f"DELETE FROM {table}")
            database.executemany(
                "INSERT INTO run VALUES (?, ?)",
                [(key, json.dumps(value)) for key, value in asdict(run).items()],
            )
            places = ", ".join(f":{field.name}" for field in fields(ImageRow))
            database.executemany(f"INSERT INTO images VALUES ({places})", map(asdict, images))

    def add_failure(self, image_id: int, error: str) -> None:
        with self._connection as database:
            database.execute("UPDATE images SET error = ? WHERE id = ?", (error, image_id))

    def add_result(self, image_id: int, result: Inspection) -> None:
        with self._connection as database:
            database.execute(
                "UPDATE images SET error = NULL, height_px = ?, width_px = ?, mm_per_px = ?,"
                " cracks = ?, length_px = ?, width_max_px = ? WHERE id = ?",
                (
                    *result.mask.shape,
                    result.mm_per_px,
                    len(result.cracks),
                    sum(crack.length_px for crack in result.cracks),
                    max((crack.width_max_px for crack in result.cracks), default=None),
                    image_id,
                ),
            )
            for crack in result.cracks:
                sizes_px = (crack.length_px, crack.width_mean_px, crack.width_max_px)
                rest = (*crack.widest_xy, crack.direction_deg, " ".join(crack.flags))
                database.execute(
                    "INSERT INTO cracks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    (image_id, crack.number, *sizes_px, *rest),
                )
                database.executemany(
                    "INSERT INTO branches VALUES (?, ?, ?, ?)",
                    [
                        (image_id, crack.number, number, _packed(branch))
                        for number, branch in enumerate(crack.branches, start=1)
                    ],
                )

    def run(self) -> RunInfo:
        rows = self._connection.execute("SELECT key, value FROM run")
        return RunInfo(**{key: json.loads(value) for key, value in rows})

    def images(self) -> list[ImageRow]:
        return [
            ImageRow(*row) for row in self._connection.execute("SELECT * FROM images ORDER BY id")
        ]

    def cracks(self, image: ImageRow) -> list[Crack]:
        rows = self._connection.execute(
            "SELECT * FROM cracks WHERE image = ? ORDER BY number", (image.id,)
        )
        return [
            Crack(
                number=number,
                branches=self._branches(image.id, number),
                length_px=length_px,
                width_mean_px=mean_px,
                width_max_px=max_px,
                widest_xy=(x, y),
                direction_deg=direction_deg,
                flags=tuple(map(Flag, flags.split())),
                mm_per_px=image.mm_per_px,
            )
            for _, number, length_px, mean_px, max_px, x, y, direction_deg, flags in rows
        ]

    def _branches(self, image_id: int, crack_number: int) -> tuple[Branch, ...]:
        rows = self._connection.execute(
            "SELECT points FROM branches WHERE image = ? AND crack = ? ORDER BY number",
            (image_id, crack_number),
        )
        tables = [np.frombuffer(points, _POINT_TYPE).reshape(-1, 3) for (points,) in rows]
        return tuple(Branch(table[:, :2], table[:, 2]) for table in tables)


@contextmanager
def open_database(path: Path) -> Iterator[Database]:
    """Open or create the file, and hold it against other runs until the block ends."""
    connection = sqlite3.connect(path, timeout=0)
    try:
        _prepare(connection, path)
        yield Database(connection)
    except sqlite3.Error as error:
        raise OSError(f"{path}: {error}") from error
    finally:
        connection.close()


def _prepare(connection: sqlite3.Connection, path: Path) -> None:
    foreign = UsageError(f"{path} is not a cracktrace database. Choose another --out.")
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
    if tables == 0:
        connection.executescript(_SCHEMA)
    elif application_id != _APPLICATION_ID:
        raise foreign
    elif version > FORMAT_VERSION:
        raise UsageError(f"{path} was written by a newer cracktrace. Upgrade to open it.")


def _packed(branch: Branch) -> bytes:
    return np.column_stack([branch.points_xy, branch.width_px]).astype(_POINT_TYPE).tobytes()
