"""Handing out a run's unfinished items, and storing what comes back."""

import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeAlias

from cracktrace.core.errors import CracktraceError, ImageError
from cracktrace.core.outcome import Outcome
from cracktrace.core.progress import Progress
from cracktrace.files.writing import written_whole
from cracktrace.pipeline.jobs import Earlier, Failure, PhotoJob
from cracktrace.pipeline.mosaics import join_tiles, tile_jobs
from cracktrace.pipeline.tiles import TileJob, tile_grid
from cracktrace.sources.discovery import PhotoFile, printable
from cracktrace.sources.mosaic import Mosaic, open_mosaic
from cracktrace.sources.pairing import MaskFolder
from cracktrace.store.database import (
    IS_MOSAIC,
    NOT_REACHED,
    WAS_SEARCHED_FOR_MARKER,
    Database,
    ImageRow,
)
from cracktrace.store.folder import MOST_PICTURED, ResultsFolder
from cracktrace.workers.local import Lost

Job: TypeAlias = PhotoJob | TileJob
Runner: TypeAlias = Callable[
    [Iterable[Job]], Generator[tuple[Job, Outcome | bytes | Failure | Lost], None, None]
]

# A kill costs at most this much finished work. Each commit waits for the disk.
_COMMIT_EVERY_S = 1.0


@dataclass(slots=True)
class _OpenMosaic:
    mosaic: Mosaic
    tiles_left: int


def unfinished(*, with_marker: bool) -> str:
    """Return the SQL condition for items that need work."""
    not_looked_at = f"error IS NULL AND NOT {WAS_SEARCHED_FOR_MARKER} AND NOT {IS_MOSAIC}"
    return f"error = '{NOT_REACHED}'" + f" OR ({not_looked_at})" * with_marker


class Work:
    def __init__(
        self, database: Database, folder: ResultsFolder, masks: MaskFolder | None, where: str
    ) -> None:
        self._database, self._folder, self._masks, self._where = database, folder, masks, where
        self._mosaics: dict[int, _OpenMosaic] = {}
        self._total = database.count()
        self._done = self._total - database.count(where)

    def run(self, runner: Runner, progress: Progress) -> None:
        committed_s = time.monotonic()
        progress(self._done, self._total, "starting")
        with closing(runner(self._jobs())) as results:
            for job, result in results:
                self._store(job, result)
                if time.monotonic() - committed_s > _COMMIT_EVERY_S:
                    self._database.commit()
                    committed_s = time.monotonic()
                self._done += 1
                progress(self._done, self._total, job.name)
        self._database.commit()

    def _jobs(self) -> Iterator[Job]:
        for row in self._database.images(self._where):
            given = self._masks.mask_of(PhotoFile(row.name, row.file)) if self._masks else None
            if not row.is_mosaic:
                # A finished photo is only searched for a marker: its own mask spares the network.
                mask = given if row.error else self._earlier(row)
                is_pictured = row.position <= MOST_PICTURED
                yield PhotoJob(row.id, row.name, row.file, row.frame, mask, is_pictured)
                continue
            try:
                yield from self._tile_jobs(row, open_mosaic(row.file), given)
            except CracktraceError as error:
                self._fail(row.id, printable(str(error)))

    def _earlier(self, row: ImageRow) -> Earlier:
        cracks = self._database.cracks(row)
        return Earlier(self._folder.mask_path(row).read_bytes(), cracks)

    def _tile_jobs(self, row: ImageRow, mosaic: Mosaic, mask: Path | None) -> Iterator[TileJob]:
        finished, grid = self._database.tile_numbers(row.id), list(tile_grid(mosaic))
        self._mosaics[row.id] = _OpenMosaic(mosaic, len(grid) - len(finished))
        self._total, self._done = self._total + len(grid) - 1, self._done + len(finished)
        for job in tile_jobs(row.id, row.name, mosaic, mask, finished):
            if row.id not in self._mosaics:  # An earlier tile has failed.
                break
            yield job
        if len(finished) == len(grid):
            self._stitch(row.id)

    def _store(self, job: Job, result: Outcome | bytes | Failure | Lost) -> None:
        if isinstance(result, Failure | Lost):
            self._fail(job.image_id, result.cause)
        elif isinstance(result, Outcome):
            self._finish(self._database.image(job.image_id), result)
        elif isinstance(job, TileJob):
            self._database.add_tile(job.image_id, job.number, result)
            if (mosaic := self._mosaics.get(job.image_id)) is not None:
                mosaic.tiles_left -= 1
                if mosaic.tiles_left == 0:
                    self._stitch(job.image_id)

    def _stitch(self, image_id: int) -> None:
        self._database.commit()
        row, mosaic = self._database.image(image_id), self._mosaics.pop(image_id).mosaic
        try:
            with written_whole(self._folder.mask_path(row)) as path:
                outcome = join_tiles(mosaic, partial(self._database.tiles, image_id), path)
        except ImageError as error:
            self._fail(image_id, printable(str(error)))
        else:
            self._finish(row, outcome)

    def _finish(self, row: ImageRow, outcome: Outcome) -> None:
        # Pictures first, and the row's error is cleared last: a result that is listed is whole.
        self._folder.write_pictures(row, outcome)
        self._database.add_result(row.id, outcome)

    def _fail(self, image_id: int, cause: str) -> None:
        self._mosaics.pop(image_id, None)
        self._folder.remove_pictures(self._database.image(image_id))
        self._database.add_failure(image_id, cause)
