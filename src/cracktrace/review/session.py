"""One results folder under review.

It is opened to write only for the length of an edit, so other commands can use it in between.
"""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from cracktrace.batch.publishing import publish
from cracktrace.core.errors import CracktraceError, ImageError, UsageError
from cracktrace.pipeline.pictures import encode_jpeg
from cracktrace.results.database import Database
from cracktrace.results.originals import find_original, open_original
from cracktrace.results.reading import open_results
from cracktrace.results.records import PhotoRecord, Status
from cracktrace.results.writer import Writer, open_writer
from cracktrace.review.edits import Edit, Editor
from cracktrace.review.views import View, list_entry, photo_detail, revision_of
from cracktrace.sources.originals import Kind, Original
from cracktrace.sources.photo import read_photo

Order = Literal["grade", "confidence", "unreviewed", "name"]

TILE_PX = 512
_MOST_LISTED = 3000
# The report is written again after a pause in the edits, which grows with what that costs.
_PAUSE_S, _PAUSE_PER_PHOTO_S = 0.5, 0.01
_KEYS: dict[Order, Callable[[View], object]] = {
    "grade": lambda entry: [-part for part in entry["severity"]],
    "confidence": lambda entry: 2 if entry["confidence"] is None else entry["confidence"],
    "unreviewed": lambda entry: (entry["reviewed"] == "yes", [-part for part in entry["severity"]]),
    "name": lambda entry: entry["sequence"],
}


class StaleError(CracktraceError):
    """The page was showing an older state of the photo than the stored one."""


class ReviewSession:
    def __init__(self, results: Path, photos: Path | None) -> None:
        self._results, self._photos = open_results(results), photos
        self._folder = self._results.folder
        self._database_lock, self._picture_lock = threading.RLock(), threading.Lock()
        self._timer: threading.Timer | None = None
        self._original = lru_cache(maxsize=3)(self._open_original)
        self._shown: dict[int, PhotoRecord] = {}
        run, database = self._results.run, self._results.database
        self._entries = {p.id: list_entry(p, run) for p in self._results.photos(status=Status.OK)}
        self.title, self.failed = run.title, database.count(is_inspected=False)
        self._is_behind = database.count(mask_is_stale=True) > 0
        with suppress(UsageError):  # A run is writing, and will bring them up to date itself.
            self.write_outputs()

    def listing(self, order: Order) -> View:
        entries = sorted(self._entries.values(), key=_KEYS[order])  # type: ignore[arg-type]
        reviewed = sum(entry["reviewed"] == "yes" for entry in entries)
        counts = {"total": len(entries), "reviewed": reviewed, "failed": self.failed}
        return {"title": self.title, "photos": entries[:_MOST_LISTED], **counts}

    def detail(self, image_id: int) -> View:
        with self._database_lock:
            record = _find_record(self._results.database, image_id)
            detail = photo_detail(self._results, image_id)
        self._entries[image_id], self._shown[image_id] = detail["entry"], record
        try:
            find_original(record, self._photos)
        except ImageError as error:
            detail["missing"] = str(error)
        return detail

    def edit(self, image_id: int, revision: str, edit: Edit) -> View:
        with self._writer() as writer:
            record = _find_record(writer, image_id)
            if revision != revision_of(record):
                raise StaleError(
                    "This photo was changed in another tab or by another command, so your last "
                    "edit was not saved. It is now shown as it is stored."
                )
            Editor(writer, record, lambda: self._original_of(record)).apply(edit)
            writer.commit()
            self._is_behind = True
            self._write_outputs_soon()
        return self.detail(image_id)

    def tile(self, image_id: int, halvings: int, column: int, row_number: int) -> bytes:
        """Return a piece of the photo. Where that is gone, or far too large, the preview serves."""
        if image_id not in self._shown:
            self.detail(image_id)
        record, span_px = self._shown[image_id], TILE_PX << halvings
        columns, rows = (
            range(number * span_px, min((number + 1) * span_px, side_px))
            for number, side_px in zip((column, row_number), record.size_px, strict=True)
        )
        if not (columns and rows):
            raise LookupError
        with suppress(ImageError), self._picture_lock:
            if (
                record.kind != Kind.MOSAIC
                or max(record.size_px) >> halvings > 2 * TILE_PX
                or not halvings
            ):
                return encode_jpeg(
                    self._original_of(record).shrunk_window(rows, columns, halvings), quality=92
                )
        preview = read_photo(self._folder.preview_path(record.id))
        zoom = preview.shape[1] / record.size_px[0]
        to_preview = (
            np.array([[2**halvings, 0, columns.start], [0, 2**halvings, rows.start]]) * zoom
        )
        size = [-(-len(span) >> halvings) for span in (columns, rows)]
        flags, border = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
        return encode_jpeg(
            cv2.warpAffine(preview, to_preview, size, flags=flags, borderMode=border), quality=85
        )

    def write_outputs(self) -> None:
        """Bring the masks, the tables and the report up to date with the edits."""
        with self._database_lock:
            if self._timer is not None:
                self._timer.cancel()
            if self._is_behind:
                with self._writer() as writer:
                    publish(writer)
                self._is_behind = False

    def _write_outputs_soon(self) -> None:
        def write() -> None:
            try:
                self.write_outputs()
            except (CracktraceError, OSError) as error:  # Excel may have a table open.
                logging.getLogger(__name__).warning(
                    "Edits are saved, but not yet shown in the tables: %s", error
                )

        if self._timer is not None:
            self._timer.cancel()
        self._timer = threading.Timer(_PAUSE_S + _PAUSE_PER_PHOTO_S * len(self._entries), write)
        self._timer.daemon = True
        self._timer.start()

    @contextmanager
    def _writer(self) -> Iterator[Writer]:
        with self._database_lock, open_writer(self._folder) as writer:
            # An earlier version's folder was read from a copy until now.
            self._results.close()
            self._results = open_results(self._folder.root)
            yield writer

    def _original_of(self, record: PhotoRecord) -> Original:
        self._shown.setdefault(record.image_id, record)
        return self._original(record.image_id, record.stamp)

    def _open_original(self, image_id: int, stamp: str | None) -> Original:
        return open_original(self._shown[image_id], self._photos)


def _find_record(database: Database, image_id: int) -> PhotoRecord:
    if (record := database.find_record(image_id=image_id, status=Status.OK)) is None:
        raise LookupError
    return record
