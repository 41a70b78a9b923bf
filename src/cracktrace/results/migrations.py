"""The tables of inspection.sqlite, as one step for each version of the format.

A new file goes through the same steps as an old one, so the two cannot differ. A released step
never changes.
"""

import sqlite3
import zlib
from collections.abc import Callable
from pathlib import Path

import numpy as np

from cracktrace.core.arrays import Floats
from cracktrace.core.cracks import Flag
from cracktrace.core.names import element_of
from cracktrace.core.outline import Outline
from cracktrace.defects.ids import make_crack_id
from cracktrace.geometry.course import course_of
from cracktrace.results import version_4
from cracktrace.results.tracings import POINT_TYPE

APPLICATION_ID = int.from_bytes(b"CRTR")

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
# SQLite drops a NOT NULL only with its table. Unfinished mosaics' tiles hold too little to use.
_VERSION_3 = """
CREATE TABLE new_cracks (
    image INTEGER NOT NULL REFERENCES images,
    number INTEGER NOT NULL,
    length_px REAL NOT NULL,
    width_mean_px REAL,
    width_max_px REAL,
    widest_x REAL NOT NULL,
    widest_y REAL NOT NULL,
    direction_deg REAL NOT NULL,
    flags TEXT NOT NULL,
    width_mean_low_px REAL,
    width_mean_high_px REAL,
    width_max_low_px REAL,
    width_max_high_px REAL,
    is_pattern INTEGER,
    confidence REAL,
    is_drawn INTEGER NOT NULL DEFAULT 0,
    width_doubtful_px REAL,
    width_doubtful_low_px REAL,
    width_doubtful_high_px REAL,
    doubtful_x REAL,
    doubtful_y REAL,
    id TEXT,
    PRIMARY KEY (image, number)
);
INSERT INTO new_cracks SELECT *, NULL, NULL, NULL, NULL, NULL, crack_id(
    (SELECT name FROM images WHERE id = image), number, length_px
) FROM cracks;
DROP TABLE cracks;
ALTER TABLE new_cracks RENAME TO cracks;
ALTER TABLE branches ADD readings BLOB;
UPDATE branches SET readings = readings_of(
    points, (SELECT flags FROM cracks WHERE image = branches.image AND number = branches.crack)
);
ALTER TABLE close_ups ADD doubtful_jpeg BLOB;
CREATE TABLE outlines (image INTEGER, crack INTEGER, runs BLOB, PRIMARY KEY (image, crack));
INSERT INTO outlines SELECT image, crack, outline_of(pixels) FROM patches;
DROP TABLE patches;
DELETE FROM tiles;
ALTER TABLE images ADD sequence INTEGER;
ALTER TABLE images ADD kind TEXT;
ALTER TABLE images ADD status TEXT;
ALTER TABLE images ADD method TEXT;
ALTER TABLE images ADD was_searched INTEGER;
ALTER TABLE images ADD is_kept INTEGER NOT NULL DEFAULT 0;
ALTER TABLE images ADD own_scaling TEXT;
CREATE INDEX cracks_by_id ON cracks (id);
UPDATE images SET
    sequence = position,
    kind = iif(mask LIKE '%.tif', 'mosaic', iif(frame IS NULL, 'photo', 'frame')),
    status = iif(error IS NULL, 'ok', iif(error LIKE 'The run stopped %', 'pending', 'failed')),
    method = (SELECT json_extract(value, '$') FROM run WHERE key = 'method'),
    was_searched = coalesce(facts LIKE '%"marker_%', 0);
REPLACE INTO run SELECT 'last_image_id', coalesce(max(max(id, position)), 0) FROM images;
CREATE TABLE edits (
    step INTEGER, image INTEGER, other_review TEXT, about TEXT, is_undone INTEGER,
    PRIMARY KEY (step, image)
);
INSERT INTO edits SELECT row_number() OVER (ORDER BY image, revision), image, review, json_array(
    'An earlier edit', (SELECT position FROM images WHERE id = image), json_array(), NULL
), 0 FROM earlier_reviews;
DROP TABLE earlier_reviews;
CREATE INDEX edits_by_image ON edits (image);
CREATE TABLE element_notes (
    element TEXT PRIMARY KEY, findings TEXT, recommendations TEXT, is_stale INTEGER
);
ALTER TABLE images ADD summary TEXT;
CREATE INDEX images_in_sequence ON images (sequence)
"""
_VERSION_3_ELEMENTS = """
ALTER TABLE images ADD element TEXT;
ALTER TABLE images ADD axis_deg REAL;
ALTER TABLE images ADD plane TEXT;
ALTER TABLE images ADD is_matched INTEGER NOT NULL DEFAULT 0;
ALTER TABLE images ADD group_key TEXT;
ALTER TABLE images ADD group_id INTEGER;
ALTER TABLE images ADD placement TEXT;
ALTER TABLE images ADD carried_scale TEXT;
ALTER TABLE images ADD linked_revision INTEGER;
UPDATE images SET element = element_of(name, source, frame);
CREATE INDEX images_by_element ON images (element, sequence);
CREATE INDEX images_by_group ON images (group_id, sequence) WHERE group_id IS NOT NULL;
CREATE TABLE features (image INTEGER PRIMARY KEY, content BLOB);
CREATE TABLE pairs (first INTEGER, second INTEGER, registration BLOB, PRIMARY KEY (first, second));
CREATE INDEX pairs_by_second ON pairs (second);
CREATE TABLE sightings (image INTEGER, crack INTEGER, id TEXT, PRIMARY KEY (image, crack));
CREATE INDEX sightings_by_id ON sightings (id);
CREATE TABLE element_summaries (element TEXT PRIMARY KEY, summary TEXT)
"""
# Unfinished mosaics' tiles were decided by rules that are gone.
_VERSION_4 = """
CREATE TABLE faint_lines (image INTEGER PRIMARY KEY, points BLOB);
DELETE FROM tiles;
ALTER TABLE branches ADD photo_ids BLOB;
CREATE TABLE areas (image INTEGER, kind TEXT, outline TEXT);
CREATE INDEX areas_by_image ON areas (image);
CREATE TABLE merges (group_id INTEGER PRIMARY KEY, key TEXT);
CREATE TABLE steps (number INTEGER PRIMARY KEY, image INTEGER, about TEXT, is_undone INTEGER);
CREATE INDEX steps_by_image ON steps (image);
CREATE TABLE marks (key INTEGER UNIQUE, step INTEGER, kind TEXT, content TEXT);
CREATE INDEX marks_by_step ON marks (step);
CREATE TABLE marked (image INTEGER, mark INTEGER, PRIMARY KEY (image, mark));
CREATE INDEX marked_by_mark ON marked (mark);
CREATE TABLE elements (
    id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE, findings TEXT, recommendations TEXT
);
INSERT INTO elements SELECT NULL, element, '', '' FROM images GROUP BY 2 ORDER BY min(sequence);
INSERT INTO elements SELECT NULL, element, findings, recommendations FROM element_notes WHERE 1
    ON CONFLICT (name) DO UPDATE
    SET findings = excluded.findings, recommendations = excluded.recommendations;
CREATE TABLE documents (kind TEXT, key TEXT, content TEXT, PRIMARY KEY (kind, key));
CREATE TABLE attachments (key TEXT PRIMARY KEY, content BLOB);
CREATE TABLE revision AS SELECT 1 AS stored, 0 AS published;
DROP TABLE element_notes;
INSERT OR IGNORE INTO run SELECT 'overlaps', 'false' FROM images LIMIT 1;
ALTER TABLE images DROP carried_scale;
ALTER TABLE images DROP linked_revision;
ALTER TABLE images ADD relative_path BLOB;
ALTER TABLE images ADD element_id INTEGER;
ALTER TABLE images ADD chosen_element TEXT;
ALTER TABLE images ADD material TEXT;
ALTER TABLE images ADD is_excluded INTEGER NOT NULL DEFAULT 0;
UPDATE images SET
    summary = NULL,
    relative_path = find_relative_path(path),
    element_id = (SELECT id FROM elements WHERE name = element),
    chosen_element = nullif(element, element_of(name, source, frame)),
    mask_is_stale = mask_is_stale OR group_id IS NOT NULL;
CREATE TABLE removed_images AS SELECT * FROM images WHERE 0
"""
_VERSION_4_TRIGGER = """
CREATE TRIGGER marks_go_with_their_step AFTER DELETE ON steps BEGIN
    DELETE FROM marked WHERE mark IN (SELECT key FROM marks WHERE step = old.number);
    DELETE FROM marks WHERE step = old.number;
END
"""


def _execute(connection: sqlite3.Connection, script: str) -> None:
    """``executescript`` would commit, and an upgrade must happen whole or not at all."""
    for statement in script.split(";"):
        connection.execute(statement)


def _to_version_1(connection: sqlite3.Connection, root: Path) -> None:
    _execute(connection, _VERSION_1)


def _to_version_2(connection: sqlite3.Connection, root: Path) -> None:
    _execute(connection, _VERSION_2)
    query = "SELECT image, number, width_mean_px, width_max_px, flags FROM cracks"
    for image, number, *widths_px, flags in connection.execute(query).fetchall():
        rows = connection.execute(
            "SELECT points FROM branches WHERE image = ? AND crack = ?", (image, number)
        )
        lines_xy = [np.frombuffer(points, POINT_TYPE).reshape(-1, 3)[:, :2] for (points,) in rows]
        ends_px = _intervals_px(np.array(widths_px), flags).ravel().tolist()
        connection.execute(
            "UPDATE cracks SET width_mean_low_px = ?, width_mean_high_px = ?, width_max_low_px = ?,"
            " width_max_high_px = ?, is_pattern = ? WHERE image = ? AND number = ?",
            (*ends_px, course_of(lines_xy)[1], image, number),
        )


def _to_version_3(connection: sqlite3.Connection, root: Path) -> None:
    def readings_of(points: bytes, flags: str) -> bytes:
        """Earlier versions knew no doubt, and their figures must not change."""
        widths_px = np.frombuffer(points, POINT_TYPE)[2::3]
        readings = np.column_stack([_intervals_px(widths_px, flags), np.isfinite(widths_px)])
        return readings.astype(POINT_TYPE).tobytes()

    def outline_of(pixels: bytes) -> bytes:
        pixels_xy = np.frombuffer(zlib.decompress(pixels), "<i4").reshape(-1, 2)
        return Outline.from_pixels(pixels_xy[np.lexsort(pixels_xy.T)]).pack()

    connection.create_function("crack_id", 3, make_crack_id)
    connection.create_function("outline_of", 1, outline_of)
    connection.create_function("readings_of", 2, readings_of)
    connection.create_function("element_of", 3, element_of)
    _execute(connection, _VERSION_3)
    _execute(connection, _VERSION_3_ELEMENTS)


def _to_version_4(connection: sqlite3.Connection, root: Path) -> None:
    connection.create_function("element_of", 3, element_of)
    connection.create_function("find_relative_path", 1, version_4.RelativePaths(root).find)
    _execute(connection, _VERSION_4)
    connection.execute(_VERSION_4_TRIGGER)
    version_4.hold_single_readings(connection)
    version_4.turn_reviews_into_marks(connection)
    _execute(connection, "DROP TABLE edits; DROP TABLE sightings")


def _intervals_px(widths_px: Floats, flags: str) -> Floats:
    """Return the (N, 2) intervals that version 2 gave to sharp cracks."""
    margins_px = np.maximum(np.minimum(0.3 + 0.25 * widths_px, 1.2), 0.1 * widths_px)
    below_px = widths_px if Flag.WIDTH_FROM_MASK in flags else np.minimum(margins_px, widths_px)
    return np.column_stack([widths_px - below_px, widths_px + margins_px])


STEPS: tuple[Callable[[sqlite3.Connection, Path], None], ...] = (
    _to_version_1,
    _to_version_2,
    _to_version_3,
    _to_version_4,
)
