"""Handing out a run's unfinished items, and storing what comes back."""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import TypeAlias

from cracktrace.core.errors import CracktraceError, ImageError
from cracktrace.core.measurement import Measurement
from cracktrace.core.outline import Outline
from cracktrace.core.progress import Progress
from cracktrace.pipeline.jobs import Failure, PhotoJob, StoredCracks, tile_jobs
from cracktrace.pipeline.stitching import stitch_tiles
from cracktrace.pipeline.tiles import TileJob, tile_grid
from cracktrace.results.folder import MOST_PICTURED
from cracktrace.results.masks import read_outlines, write_mask
from cracktrace.results.records import PhotoRecord, Status, Where
from cracktrace.results.writer import Writer
from cracktrace.sources.discovery import PhotoFile, printable
from cracktrace.sources.mosaic import Mosaic, open_mosaic
from cracktrace.sources.originals import Kind
from cracktrace.sources.pairing import MaskFolder
from cracktrace.workers.local import Lost

Job: TypeAlias = PhotoJob | TileJob
JobResult: TypeAlias = Measurement | bytes | Failure | Lost
Runner: TypeAlias = Callable[[Iterable[Job]], Generator[tuple[Job, JobResult], None, None]]

# A kill costs at most this much finished work. Each commit waits for the disk.
_COMMIT_EVERY_S = 1.0


@dataclass(slots=True)
class _OpenMosaic:
    mosaic: Mosaic
    tiles_left: int


class Work:
    """``count`` is how many need work: the pending, and any not yet searched for a marker."""

    def __init__(self, writer: Writer, masks: MaskFolder | None, *, with_marker: bool) -> None:
        self._writer, self._masks = writer, masks
        self._mosaics: dict[int, _OpenMosaic] = {}
        self._has_plane = writer.read_run().plane is not None
        self._searched = set(writer.searched_elements())
        self._unfinished: list[Where] = [{"status": Status.PENDING}]
        if with_marker:
            self._unfinished[:0] = (
                Where(status=Status.OK, kind=kind, was_searched=False, is_input=True)
                for kind in (Kind.PHOTO, Kind.FRAME)
            )
        self.count = sum(writer.count(**where) for where in self._unfinished)
        self._total = writer.count()
        self._done = self._total - self.count

    def run(self, runner: Runner, progress: Progress) -> None:
        progress(self._done, self._total, "starting")
        finished: deque[tuple[Job, JobResult]] = deque()
        committed_s = time.monotonic()
        try:
            with closing(runner(self._jobs())) as results:
                for job, result in results:
                    finished.append((job, result))
                    if time.monotonic() - committed_s > _COMMIT_EVERY_S:
                        self._commit(finished)
                        committed_s = time.monotonic()
                    self._done += 1
                    progress(self._done, self._total, job.name)
        finally:
            self._commit(finished)

    def _commit(self, finished: deque[tuple[Job, JobResult]]) -> None:
        """Store in bursts: a transaction left open while workers compute would block a review."""
        self._writer.begin()
        while finished:
            self._store(*finished.popleft())
        self._writer.commit()

    def _jobs(self) -> Iterator[Job]:
        for record in chain.from_iterable(self._writer.records(**one) for one in self._unfinished):
            mask: Path | StoredCracks | None = None
            if record.status == Status.OK:
                mask = self._stored_cracks(record)
            elif self._masks is not None:
                mask = self._masks.mask_of(PhotoFile(record.name, record.file))
            if record.kind != Kind.MOSAIC:
                is_pictured = record.sequence <= MOST_PICTURED
                yield PhotoJob(
                    record.id,
                    record.name,
                    record.source_at(record.file),
                    mask,
                    is_pictured,
                    with_features=record.element in self._searched,
                )
                continue
            assert not isinstance(mask, StoredCracks)
            try:
                yield from self._tile_jobs(record, open_mosaic(record.file), mask)
            except CracktraceError as error:
                self._fail(record, printable(str(error)))
            self._writer.commit()

    def _stored_cracks(self, record: PhotoRecord) -> StoredCracks:
        """A finished photo is only searched for a marker. Its stored cracks spare the network."""
        tracings = self._writer.sightings(record)
        outlines = read_outlines(self._writer, self._writer.folder, record, tracings)
        faint_lines = self._writer.faint_lines(record.id)
        return StoredCracks(Outline.join(outlines.values()), tracings, faint_lines)

    def _tile_jobs(
        self, record: PhotoRecord, mosaic: Mosaic, mask: Path | None
    ) -> Iterator[TileJob]:
        finished, count = self._writer.tile_numbers(record.id), len(list(tile_grid(mosaic)))
        self._mosaics[record.id] = _OpenMosaic(mosaic, count - len(finished))
        self._total, self._done = self._total + count - 1, self._done + len(finished)
        for job in tile_jobs(record.id, record.name, mosaic, mask, finished):
            if record.id not in self._mosaics:  # An earlier tile has failed.
                break
            yield job
        if len(finished) == count:
            self._stitch(record)

    def _store(self, job: Job, result: JobResult) -> None:
        record = self._writer.record(job.record_id)
        if record.review is not None:
            self._store_marker(record, result)
        elif isinstance(result, Failure | Lost):
            self._fail(record, result.cause)
        elif isinstance(result, Measurement):
            if isinstance(job, PhotoJob) and isinstance(job.mask, StoredCracks):
                result = replace(result, findings=self._writer.areas(record.id))
            self._finish(record, result)
        elif isinstance(job, TileJob):
            self._writer.add_tile(record.id, job.number, result)
            if (mosaic := self._mosaics.get(record.id)) is not None:
                mosaic.tiles_left -= 1
                if mosaic.tiles_left == 0:
                    self._stitch(record)

    def _store_marker(self, record: PhotoRecord, result: JobResult) -> None:
        """A reviewed photo gains its marker, if its own file is still there, and nothing else."""
        if isinstance(result, Measurement) and record.content_mark in (None, result.content_mark):
            seen = result.facts
            facts = replace(
                record.read_facts(),
                marker_xy=seen.marker_xy,
                marker_code=seen.marker_code,
                marker_fault=seen.marker_fault,
            )
            self._writer.set_facts(record.id, facts)

    def _stitch(self, record: PhotoRecord) -> None:
        self._writer.commit()
        try:
            mosaic = self._mosaics.pop(record.id).mosaic
            found = stitch_tiles(mosaic, self._writer.tiles(record.id))
        except ImageError as error:
            self._fail(record, printable(str(error)))
        else:
            self._finish(record, found)

    def _finish(self, record: PhotoRecord, found: Measurement) -> None:
        # Pictures first, and the status last: a result that is listed is whole.
        folder, outline = self._writer.folder, Outline.join(found.outlines.values())
        write_mask(folder, record, outline, found.size_px, found.facts)
        if found.preview_jpeg is not None:
            folder.write_preview(record.id, found.preview_jpeg)
        self._writer.set_result(record, found)
        if found.tracings and (record.plane or self._has_plane):  # It may leave some out.
            self._writer.set_mask_stale(record.id, True)

    def _fail(self, record: PhotoRecord, cause: str) -> None:
        self._mosaics.pop(record.id, None)
        self._writer.folder.remove_pictures(record)
        self._writer.set_failed(record.id, cause)
