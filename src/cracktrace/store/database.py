"""inspection.sqlite: every photo and crack of a run, in pixels."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from cracktrace.core.outcome import Outcome
from cracktrace.core.photo_facts import PhotoFacts
from cracktrace.core.results import Branch, Crack, Flag
from cracktrace.store.run_info import RunInfo
from cracktrace.store.schema import POINT_TYPE, held

NOT_REACHED = "The run stopped before this photo was inspected."

_FACTS = TypeAdapter(PhotoFacts)
_ROWS_AT_ONCE = 500


@dataclass(frozen=True, slots=True)
class ImageRow:
    """One photo, frame or mosaic. It counts as failed until its result is stored.

    Attributes:
        id: Stays the same from run to run. ``position`` is its place in the tables, from 1.
        source: Where the file was, as text; ``path`` has its name's exact bytes.
        mask: The path of its mask below the results folder.
        frame: The timestamp of a video's frame.
        listed_mm_per_px: Its scale in the user's table.
    """

    id: int
    position: int
    name: str
    source: str
    path: bytes
    mask: str
    frame: int | None
    error: str | None
    width_px: int | None
    height_px: int | None
    mm_per_px: float | None
    cracks: int | None
    length_px: float | None
    width_max_px: float | None
    facts: str | None
    listed_mm_per_px: float | None
    is_occluded: bool
    latitude: float | None
    longitude: float | None
    chainage_m: float | None

    @property
    def file(self) -> Path:
        return Path(os.fsdecode(self.path))

    @property
    def size_px(self) -> tuple[int, int]:
        return self.width_px or 1, self.height_px or 1

    def photo_facts(self) -> PhotoFacts:
        return _FACTS.validate_json(self.facts or "{}")


_IMAGE_COLUMNS = ", ".join(field.name for field in fields(ImageRow))


class Database:
    """Nothing is written for good until ``commit``."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection

    def commit(self) -> None:
        self.connection.commit()

    def run(self) -> RunInfo:
        rows = self.connection.execute("SELECT key, value FROM run")
        return RunInfo.model_validate({key: json.loads(value) for key, value in rows})

    def set_run(self, run: RunInfo) -> None:
        rows = [(key, json.dumps(value)) for key, value in run.model_dump(mode="json").items()]
        self.connection.executemany("REPLACE INTO run VALUES (?, ?)", rows)

    def images(self, where: str = "1") -> Iterator[ImageRow]:
        """Yield rows in order, a page at a time, so that they may be changed meanwhile."""
        query = f"SELECT {_IMAGE_COLUMNS} FROM images WHERE position > ? AND ({where})"
        query, last = f"{query} ORDER BY position LIMIT {_ROWS_AT_ONCE}", 0
        while page := [ImageRow(*row) for row in self.connection.execute(query, (last,))]:
            yield from page
            last = page[-1].position

    def image(self, image_id: int) -> ImageRow:
        query = f"SELECT {_IMAGE_COLUMNS} FROM images WHERE id = ?"
        return ImageRow(*self.connection.execute(query, (image_id,)).fetchone())

    def count(self, where: str = "1") -> int:
        return int(
            self.connection.execute(f"SELECT count(*) FROM images WHERE {where}").fetchone()[0]
        )

    def update(self, columns: Iterable[str], rows: Iterable[tuple[object, ...]]) -> None:
        """Set columns of images. Each row holds their values and then the image's id."""
        settings = ", ".join(f"{column} = ?" for column in columns)
        self.connection.executemany(f"UPDATE images SET {settings} WHERE id = ?", rows)

    def forget_result(self, image_id: int) -> None:
        for table in ("tiles", "close_ups", "branches", "cracks"):
            self.connection.execute(f"DELETE FROM {table} WHERE image = ?", (image_id,))

    def add_failure(self, image_id: int, error: str) -> None:
        self.update(["error", "cracks"], [(error, None, image_id)])

    def add_result(self, image_id: int, outcome: Outcome) -> None:
        cracks, insert = outcome.cracks, self.connection.executemany
        self.add_failure(image_id, NOT_REACHED)  # Until the last line, in case of Ctrl-C.
        self.forget_result(image_id)
        insert(
            f"INSERT INTO cracks VALUES ({', '.join('?' * 15)})",
            [
                (
                    *(image_id, c.number, c.length_px, c.width_mean_px, c.width_max_px),
                    *(*c.widest_xy, c.direction_deg, " ".join(c.flags)),
                    *(*c.width_mean_interval_px, *c.width_max_interval_px),
                    *(c.is_pattern, c.confidence),
                )
                for c in cracks
            ],
        )
        insert(
            "INSERT INTO branches VALUES (?, ?, ?, ?)",
            (
                (image_id, crack.number, number, _packed(branch))
                for crack in cracks
                for number, branch in enumerate(crack.branches, start=1)
            ),
        )
        insert(
            "INSERT INTO close_ups VALUES (?, ?, ?)",
            [(image_id, *one) for one in outcome.close_ups.items()],
        )
        values = {
            "error": None,
            "width_px": outcome.size_px[0],
            "height_px": outcome.size_px[1],
            "cracks": len(cracks),
            "length_px": sum(crack.length_px for crack in cracks),
            "width_max_px": max((crack.width_max_px for crack in cracks), default=None),
            "facts": _FACTS.dump_json(outcome.facts, exclude_defaults=True).decode(),
        }
        self.update(values, [(*values.values(), image_id)])

    def cracks(self, image: ImageRow) -> list[Crack]:
        if not image.cracks:
            return []
        branches: dict[int, list[Branch]] = {}
        query = "SELECT crack, points FROM branches WHERE image = ? ORDER BY crack, number"
        for number, points in self.connection.execute(query, (image.id,)):
            table = np.frombuffer(points, POINT_TYPE).reshape(-1, 3)
            branches.setdefault(number, []).append(Branch(table[:, :2], table[:, 2]))
        rows = self.connection.execute(
            "SELECT * FROM cracks WHERE image = ? ORDER BY number", (image.id,)
        )
        return [
            Crack(
                number=number,
                branches=tuple(branches[number]),
                length_px=length_px,
                width_mean_px=mean_px,
                width_max_px=max_px,
                width_mean_interval_px=(rest[0], rest[1]),
                width_max_interval_px=(rest[2], rest[3]),
                widest_xy=(x, y),
                direction_deg=degrees,
                is_pattern=bool(rest[4]),
                confidence=rest[5],
                flags=tuple(map(Flag, flags.split())),
            )
            for _, number, length_px, mean_px, max_px, x, y, degrees, flags, *rest in rows
        ]

    def close_ups(self, image_id: int) -> dict[int, bytes]:
        query = "SELECT crack, jpeg FROM close_ups WHERE image = ?"
        return dict(self.connection.execute(query, (image_id,)))

    def add_tile(self, image_id: int, number: int, content: bytes) -> None:
        self.connection.execute("REPLACE INTO tiles VALUES (?, ?, ?)", (image_id, number, content))

    def tile_numbers(self, image_id: int) -> set[int]:
        query = "SELECT number FROM tiles WHERE image = ?"
        return {number for (number,) in self.connection.execute(query, (image_id,))}

    def tiles(self, image_id: int) -> Iterator[bytes]:
        query = "SELECT content FROM tiles WHERE image = ? ORDER BY number"
        return (content for (content,) in self.connection.execute(query, (image_id,)))


@contextmanager
def open_database(path: Path) -> Iterator[Database]:
    with held(path) as connection:
        yield Database(connection)


def _packed(branch: Branch) -> bytes:
    return np.column_stack([branch.points_xy, branch.width_px]).astype(POINT_TYPE).tobytes()
