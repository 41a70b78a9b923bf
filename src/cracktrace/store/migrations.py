"""The tables of inspection.sqlite, as one step for each version of the format.

A new file goes through the same steps as an old one, so the two cannot differ. A released step
never changes.
"""

import sqlite3
from collections.abc import Callable

import numpy as np

from cracktrace.core.intervals import width_interval_px
from cracktrace.core.results import Flag
from cracktrace.geometry.course import course_of

APPLICATION_ID = int.from_bytes(b"CRTR")
POINT_TYPE = np.dtype("<f4")

_VERSION_1 = f"""
PRAGMA application_id = {APPLICATION_ID};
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
)
"""
_VERSION_2 = """
ALTER TABLE images ADD position INTEGER;
ALTER TABLE images ADD path BLOB;
ALTER TABLE images ADD frame INTEGER;
ALTER TABLE images ADD stamp TEXT;
ALTER TABLE images ADD facts TEXT;
ALTER TABLE images ADD listed_mm_per_px REAL;
ALTER TABLE images ADD is_occluded INTEGER NOT NULL DEFAULT 0;
ALTER TABLE images ADD latitude REAL;
ALTER TABLE images ADD longitude REAL;
ALTER TABLE images ADD chainage_m REAL;
ALTER TABLE images ADD review TEXT;
ALTER TABLE images ADD revision INTEGER NOT NULL DEFAULT 0;
ALTER TABLE images ADD mask_is_stale INTEGER NOT NULL DEFAULT 0;
ALTER TABLE images ADD content_mark TEXT;
UPDATE images SET position = id, path = CAST(source AS BLOB);
CREATE INDEX images_in_order ON images (position);
CREATE INDEX images_by_name ON images (name);
ALTER TABLE cracks ADD width_mean_low_px REAL;
ALTER TABLE cracks ADD width_mean_high_px REAL;
ALTER TABLE cracks ADD width_max_low_px REAL;
ALTER TABLE cracks ADD width_max_high_px REAL;
ALTER TABLE cracks ADD is_pattern INTEGER;
ALTER TABLE cracks ADD confidence REAL;
ALTER TABLE cracks ADD is_drawn INTEGER NOT NULL DEFAULT 0;
CREATE TABLE earlier_reviews (
    image INTEGER, revision INTEGER, review TEXT, PRIMARY KEY (image, revision)
);
CREATE TABLE patches (image INTEGER, crack INTEGER, pixels BLOB, PRIMARY KEY (image, crack));
CREATE TABLE close_ups (image INTEGER, crack INTEGER, jpeg BLOB, PRIMARY KEY (image, crack));
CREATE TABLE tiles (image INTEGER, number INTEGER, content BLOB, PRIMARY KEY (image, number))
"""


def _execute(connection: sqlite3.Connection, script: str) -> None:
    """``executescript`` would commit, and an upgrade must happen whole or not at all."""
    for statement in script.split(";"):
        connection.execute(statement)


def _to_version_1(connection: sqlite3.Connection) -> None:
    _execute(connection, _VERSION_1)


def _to_version_2(connection: sqlite3.Connection) -> None:
    _execute(connection, _VERSION_2)
    query = "SELECT image, number, width_mean_px, width_max_px, flags FROM cracks"
    for image, number, *widths_px, flags in connection.execute(query).fetchall():
        rows = connection.execute(
            "SELECT points FROM branches WHERE image = ? AND crack = ?", (image, number)
        )
        lines_xy = [np.frombuffer(points, POINT_TYPE).reshape(-1, 3)[:, :2] for (points,) in rows]
        is_read = Flag.WIDTH_FROM_MASK not in flags
        ends_px = [
            end for low, high in map(width_interval_px, widths_px) for end in (low * is_read, high)
        ]
        connection.execute(
            "UPDATE cracks SET width_mean_low_px = ?, width_mean_high_px = ?, width_max_low_px = ?,"
            " width_max_high_px = ?, is_pattern = ? WHERE image = ? AND number = ?",
            (*ends_px, course_of(lines_xy)[1], image, number),
        )


STEPS: tuple[Callable[[sqlite3.Connection], None], ...] = (_to_version_1, _to_version_2)
