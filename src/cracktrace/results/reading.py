"""A results folder, as programs, reports and exports read it."""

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
from cracktrace.results.records import Where
from cracktrace.results.run_info import RunInfo


class Results:
    """Reads photos as they are asked for, so it sees what a run adds, and its memory stays flat."""

    def __init__(self, database: Database, folder: ResultsFolder) -> None:
        self.database, self.folder = database, folder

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
        assessor = self.run.assessor
        for listed in self.database.records(**where):
            with self.database.snapshot():
                # A run or a review may have changed it since its page was read.
                if (record := self.database.find_record(id=listed.id)) is None:
                    continue
                photo = Photo.load(self.database, self.folder, assessor, record)
            yield photo

    def photo(self, key: int | str, *, with_rejected: bool = False) -> Photo:
        """Return a photo by its ``image_id``, or by its name below the input folder."""
        where: Where = {"name": key} if isinstance(key, str) else {"image_id": int(key)}
        with self.database.snapshot():
            if (record := self.database.find_record(**where)) is None:
                raise UsageError(f"{self.folder.root} holds no photo {key!r}.")
            return Photo.load(
                self.database, self.folder, self.run.assessor, record, with_rejected=with_rejected
            )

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
    database = Database(connection)
    weakref.finalize(database, connection.close)
    return Results(database, place)
