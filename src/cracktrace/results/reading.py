"""A results folder, as programs, reports and exports read it."""

import hashlib
import os
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Self, Unpack

from cracktrace.core.errors import UsageError
from cracktrace.results import rows
from cracktrace.results.connection import connect_to_read
from cracktrace.results.database import Database
from cracktrace.results.folder import DATABASE, ResultsFolder
from cracktrace.results.photo import Photo
from cracktrace.results.records import PhotoRecord, Status, Where
from cracktrace.results.run_info import RunInfo
from cracktrace.results.summaries import settings_key_of
from cracktrace.results.surface import Surface, SurfaceCache


class Results:
    """Reads photos as they are asked for, so it sees what a run adds, and its memory stays flat."""

    def __init__(
        self, database: Database, folder: ResultsFolder, cache: SurfaceCache | None = None
    ) -> None:
        self.database, self.folder, self.cache = database, folder, cache or SurfaceCache()

    @property
    def run(self) -> RunInfo:
        """The model, the scale, the standard and the other settings."""
        return self.database.read_run()

    def __len__(self) -> int:
        return self.database.count()

    def __iter__(self) -> Iterator[Photo]:
        return self.photos()

    def photos(self, **where: Unpack[Where]) -> Iterator[Photo]:
        """Yield the photos in the order of the inputs, the failed and the pending included."""
        run = self.run
        for listed in self.database.records(**where):
            with self.database.snapshot():
                # A run or a review may have changed it since its page was read.
                if (record := self.database.find_record(id=listed.id)) is None:
                    continue
                photo = self._load(record, run, with_rejected=False)
            yield photo

    def photo(self, key: int | str, *, with_rejected: bool = False) -> Photo:
        """Return a photo by its ``image_id``, or by its name below the input folder."""
        where: Where = {"name": key} if isinstance(key, str) else {"image_id": int(key)}
        with self.database.snapshot():
            if (record := self.database.find_record(**where)) is None:
                raise UsageError(f"{self.folder.root} holds no photo {key!r}.")
            return self._load(record, self.run, with_rejected=with_rejected)

    def read_surface(self, image_id: int) -> Surface:
        """Return the one that an inspected photo shows."""
        with self.database.snapshot():
            if (record := self.database.find_record(image_id=image_id, status=Status.OK)) is None:
                raise UsageError(f"{self.folder.root} holds no inspected photo {image_id}.")
            return self.cache.find(self.database, record, self.run)

    def _load(self, record: PhotoRecord, run: RunInfo, *, with_rejected: bool) -> Photo:
        surface = (
            self.cache.find(self.database, record, run) if record.status == Status.OK else None
        )
        return Photo.load(self.database, self.folder, record, surface, with_rejected=with_rejected)

    def read_fingerprint(self) -> str:
        """Return what changes with any of its figures, but not when it is moved or copied."""
        digest = hashlib.sha256(settings_key_of(self.run).encode())
        for record in self.database.records():
            marks = record.review and self.database.list_marks([record.id], but="note")
            state = record.status, record.element, marks or None, record.describe_geometry()
            digest.update(repr(state).encode())
        return digest.hexdigest()[:16]

    def photo_rows(self) -> Iterator[rows.Cells]:
        """Yield a dict per photo with the columns of images.csv. What is unknown is None."""
        columns = dict.fromkeys(rows.image_columns(self.run))
        for photo in self:
            cells = rows.image_cells(photo)
            yield {column: cells.get(column) for column in columns}

    def crack_rows(self) -> Iterator[rows.Cells]:
        """Yield a dict per crack with the columns of cracks.csv. What is unknown is None."""
        columns = dict.fromkeys(rows.crack_columns(self.run))
        for photo in self:
            for crack in photo.cracks:
                cells = rows.crack_cells(photo, crack)
                yield {column: cells.get(column) for column in columns}

    def close(self) -> None:
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Results in {self.folder.root}>"


def open_results(folder: str | os.PathLike[str]) -> Results:
    """Open a results folder of any version to read it, even while a run is writing to it.

    Raises:
        UsageError: It is no results folder, or a newer cracktrace wrote it.
    """
    place = ResultsFolder(Path(folder).absolute())
    place.check_has_results()
    connection = connect_to_read(place.root / DATABASE)
    database = Database(connection, place.root)
    weakref.finalize(database, connection.close)
    return Results(database, place)
