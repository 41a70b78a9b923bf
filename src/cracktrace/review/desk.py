"""One results folder under review.

The database is held only for the length of a request, so other commands can use it in between.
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

from cracktrace.core.errors import CracktraceError, ImageError
from cracktrace.export.outputs import write_outputs
from cracktrace.pipeline.pictures import jpeg
from cracktrace.review.edits import Edit, Editor
from cracktrace.review.views import View, list_entry, photo_detail, revision_of
from cracktrace.sources.originals import Original
from cracktrace.sources.photo import read_photo
from cracktrace.store.database import Database, ImageRow
from cracktrace.store.finding_photos import current_path, original_of
from cracktrace.store.folder import ResultsFolder
from cracktrace.store.survey import all_photos

Order = Literal["grade", "confidence", "unreviewed", "name"]

TILE_PX = 512
_MOST_LISTED = 3000
# The report is written again after a pause in the edits, which grows with what that costs.
_PAUSE_S, _PAUSE_PER_PHOTO_S = 0.5, 0.01
_KEYS: dict[Order, Callable[[View], object]] = {
    "grade": lambda entry: [-part for part in entry["severity"]],
    "confidence": lambda entry: 2 if entry["confidence"] is None else entry["confidence"],
    "unreviewed": lambda entry: (entry["reviewed"] == "yes", [-part for part in entry["severity"]]),
    "name": lambda entry: entry["position"],
}


class StaleError(CracktraceError):
    """The page was showing an older state of the photo than the stored one."""


class Desk:
    def __init__(self, results: Path, photos: Path | None) -> None:
        self._folder, self._photos = ResultsFolder(results), photos
        self._database_lock, self._picture_lock = threading.RLock(), threading.Lock()
        self._timer: threading.Timer | None = None
        self._original = lru_cache(maxsize=3)(self._open_original)
        self._shown: dict[int, ImageRow] = {}
        with self._database() as database:
            run = database.run()
            self._entries = {p.row.id: list_entry(p, run) for p in all_photos(database) if p.result}
            self.title, self.failed = run.title, database.count("error IS NOT NULL")
            self._is_behind = database.count("mask_is_stale") > 0
        self.write_outputs()

    def listing(self, order: Order) -> View:
        entries = sorted(self._entries.values(), key=_KEYS[order])  # type: ignore[arg-type]
        reviewed = sum(entry["reviewed"] == "yes" for entry in entries)
        counts = {"total": len(entries), "reviewed": reviewed, "failed": self.failed}
        return {"title": self.title, "photos": entries[:_MOST_LISTED], **counts}

    def detail(self, image_id: int) -> View:
        with self._database() as database:
            row = self._row(database, image_id)
            detail = photo_detail(database, row)
        self._entries[image_id], self._shown[image_id] = detail["entry"], row
        try:
            current_path(row, self._photos)
        except ImageError as error:
            detail["missing"] = str(error)
        return detail

    def edit(self, image_id: int, revision: str, edit: Edit) -> View:
        with self._database() as database:
            row = self._row(database, image_id)
            if revision != revision_of(row, database.run()):
                raise StaleError(
                    "This photo was changed in another tab or by another command, so your last "
                    "edit was not saved. It is now shown as it is stored."
                )
            Editor(database, self._folder, row, lambda: self._original_of(row)).apply(edit)
            database.commit()
            self._is_behind = True
            self._write_outputs_soon()
        return self.detail(image_id)

    def tile(self, image_id: int, halvings: int, column: int, row_number: int) -> bytes:
        """Return a piece of the photo. Where that is gone, or far too large, the preview serves."""
        if image_id not in self._shown:
            self.detail(image_id)
        row, span_px = self._shown[image_id], TILE_PX << halvings
        columns, rows = (
            range(number * span_px, min((number + 1) * span_px, side_px))
            for number, side_px in zip((column, row_number), row.size_px, strict=True)
        )
        if not (columns and rows):
            raise LookupError
        with suppress(ImageError), self._picture_lock:
            if not row.is_mosaic or max(row.size_px) >> halvings > 2 * TILE_PX or not halvings:
                return jpeg(
                    self._original_of(row).shrunk_window(rows, columns, halvings), quality=92
                )
        preview = read_photo(self._folder.preview_path(image_id))
        zoom = preview.shape[1] / row.size_px[0]
        to_preview = (
            np.array([[2**halvings, 0, columns.start], [0, 2**halvings, rows.start]]) * zoom
        )
        size = [-(-len(span) >> halvings) for span in (columns, rows)]
        flags, border = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
        return jpeg(
            cv2.warpAffine(preview, to_preview, size, flags=flags, borderMode=border), quality=85
        )

    def write_outputs(self) -> None:
        """Bring the masks, the tables and the report up to date with the edits."""
        with self._database_lock:
            if self._timer is not None:
                self._timer.cancel()
            if self._is_behind:
                with self._database() as database:
                    write_outputs(database, self._folder)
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
    def _database(self) -> Iterator[Database]:
        with self._database_lock, self._folder.finished_results() as database:
            yield database

    def _row(self, database: Database, image_id: int) -> ImageRow:
        row = next(database.images(f"id = {int(image_id)} AND error IS NULL"), None)
        if row is None:
            raise LookupError
        return row

    def _original_of(self, row: ImageRow) -> Original:
        self._shown.setdefault(row.id, row)
        return self._original(row.id, row.stamp)

    def _open_original(self, image_id: int, stamp: str | None) -> Original:
        return original_of(self._shown[image_id], self._photos)
