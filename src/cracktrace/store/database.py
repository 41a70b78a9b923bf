"""inspection.sqlite: every photo and crack of a run, in pixels."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from pathlib import Path

from pydantic import TypeAdapter

from cracktrace.core.errors import UsageError
from cracktrace.core.outcome import CloseUps, Outcome
from cracktrace.core.photo_facts import PhotoFacts
from cracktrace.core.results import Crack, find_widest
from cracktrace.core.review import Review
from cracktrace.store.crack_rows import insert_cracks, select_cracks
from cracktrace.store.run_info import RunInfo
from cracktrace.store.schema import held

NOT_REACHED = "The run stopped before this photo was inspected."

# Conditions on the images table.
IS_MOSAIC = "mask LIKE '%.tif'"
WAS_SEARCHED_FOR_MARKER = """facts LIKE '%"marker_%'"""

_FACTS = TypeAdapter(PhotoFacts)
_ROWS_AT_ONCE = 500
_UNREVIEWED = Review()


@dataclass(frozen=True, slots=True)
class ImageRow:
    """One photo, frame or mosaic. It counts as failed until its result is stored.

    Attributes:
        id: Stays the same from run to run. ``position`` is its place in the tables, from 1.
        source: Where the file was, as text; ``path`` has its name's exact bytes.
        mask: The path of its mask below the results folder.
        frame: The timestamp of a video's frame.
        listed_mm_per_px: Its scale in the user's table.
        stamp: Its size and times when it was inspected. ``content_mark`` survives copying.
        revision: Counts the edits of its review, undoing among them.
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
    stamp: str | None
    review: str | None
    revision: int
    content_mark: str | None

    @property
    def is_mosaic(self) -> bool:
        return self.mask.endswith(".tif")

    def photo_review(self) -> Review:
        return _UNREVIEWED if self.review is None else Review.model_validate_json(self.review)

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
        for table in ("earlier_reviews", "patches", "tiles", "close_ups", "branches", "cracks"):
            self.connection.execute(f"DELETE FROM {table} WHERE image = ?", (image_id,))

    def add_failure(self, image_id: int, error: str) -> None:
        self.update(["error", "cracks"], [(error, None, image_id)])

    def add_result(self, image_id: int, outcome: Outcome) -> None:
        self.add_failure(image_id, NOT_REACHED)  # Until the last line, in case of Ctrl-C.
        self.forget_result(image_id)
        self._add_cracks(image_id, outcome.cracks, outcome.close_ups)
        values = {
            "error": None,
            "review": None,
            "revision": 0,
            "content_mark": outcome.content_mark,
            "width_px": outcome.size_px[0],
            "height_px": outcome.size_px[1],
            "facts": _FACTS.dump_json(outcome.facts, exclude_defaults=True).decode(),
            **_totals(outcome.cracks),
        }
        self.update(values, [(*values.values(), image_id)])

    def add_drawn_crack(self, image_id: int, crack: Crack, close_ups: CloseUps) -> int:
        """Store a reviewer's crack after all others, and return its number."""
        query = "SELECT coalesce(max(number), 0) + 1 FROM cracks WHERE image = ?"
        number: int = self.connection.execute(query, (image_id,)).fetchone()[0]
        self._add_cracks(image_id, [replace(crack, number=number)], {number: close_ups})
        return number

    def set_review(self, image: ImageRow, review: Review) -> None:
        before = (image.id, image.revision, image.review)
        self.connection.execute("INSERT INTO earlier_reviews VALUES (?, ?, ?)", before)
        self._store_review(image, review.model_dump_json())

    def undo_review(self, image: ImageRow) -> None:
        query = (
            "SELECT revision, review FROM earlier_reviews WHERE image = ? ORDER BY revision DESC"
        )
        if (latest := self.connection.execute(query, (image.id,)).fetchone()) is None:
            raise UsageError("There is nothing to undo on this photo.")
        query = "DELETE FROM earlier_reviews WHERE image = ? AND revision = ?"
        self.connection.execute(query, (image.id, latest[0]))
        self._store_review(image, latest[1])

    def _store_review(self, image: ImageRow, review: str | None) -> None:
        values: dict[str, object] = {
            "review": review,
            "revision": image.revision + 1,
            "mask_is_stale": True,
        }
        values |= _totals(self.cracks(replace(image, review=review, revision=image.revision + 1)))
        self.update(values, [(*values.values(), image.id)])

    def _add_cracks(
        self, image_id: int, cracks: Sequence[Crack], close_ups: Mapping[int, CloseUps]
    ) -> None:
        insert_cracks(self.connection, image_id, cracks)
        self.connection.executemany(
            "INSERT INTO close_ups VALUES (?, ?, ?, ?)",
            [(image_id, number, one.sound, one.doubtful) for number, one in close_ups.items()],
        )

    def cracks(self, image: ImageRow, *, with_rejected: bool = False) -> list[Crack]:
        """Return a photo's cracks as its review leaves them."""
        if not image.revision:
            return select_cracks(self.connection, image.id) if image.cracks else []
        cracks = image.photo_review().laid_over(select_cracks(self.connection, image.id))
        return [crack for crack in cracks if with_rejected or crack.review != "rejected"]

    def close_ups(self, image_id: int) -> dict[int, CloseUps]:
        rows = self.connection.execute(
            "SELECT crack, jpeg, doubtful_jpeg, doubtful_x, doubtful_y FROM close_ups"
            " JOIN cracks USING (image) WHERE image = ? AND number = crack",
            (image_id,),
        )
        return {
            n: CloseUps(sound, doubtful, doubtful and (x, y)) for n, sound, doubtful, x, y in rows
        }

    def add_tile(self, image_id: int, number: int, content: bytes) -> None:
        self.connection.execute("REPLACE INTO tiles VALUES (?, ?, ?)", (image_id, number, content))

    def tile_numbers(self, image_id: int) -> set[int]:
        query = "SELECT number FROM tiles WHERE image = ?"
        return {number for (number,) in self.connection.execute(query, (image_id,))}

    def tiles(self, image_id: int) -> Iterator[bytes]:
        query = "SELECT content FROM tiles WHERE image = ? ORDER BY number"
        return (content for (content,) in self.connection.execute(query, (image_id,)))


@contextmanager
def open_database(path: Path, *, wait_s: float = 0) -> Iterator[Database]:
    with held(path, wait_s=wait_s) as connection:
        yield Database(connection)


def _totals(cracks: Sequence[Crack]) -> dict[str, object]:
    widest = find_widest(cracks)
    return {
        "cracks": len(cracks),
        "length_px": sum(crack.length_px for crack in cracks if not crack.is_doubtful),
        "width_max_px": widest and widest.width_max_px,
    }
