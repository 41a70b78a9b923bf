"""Tiles, close-ups and thumbnails, as JPEG."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from fastapi import HTTPException, Response

from cracktrace.core.arrays import Rgb
from cracktrace.core.errors import ImageError
from cracktrace.export.stitching import MapFrame, stitch
from cracktrace.pipeline.pictures import encode_jpeg, shrink_to_fit
from cracktrace.results.folder import ResultsFolder
from cracktrace.results.layout import Layout
from cracktrace.results.records import PhotoRecord
from cracktrace.review.maps import SurfaceMap
from cracktrace.review.session import ReviewSession
from cracktrace.sources.mosaic import mosaic_pixels
from cracktrace.sources.originals import Kind, Original, PictureSource
from cracktrace.sources.photo import read_photo
from cracktrace.sources.video import VIDEO_SUFFIXES, frame_stamps

TILE_PX = 512
_THUMBNAIL_PX = 320
# A browser asks for many at once, and each whole photo takes 100 MB.
_DECODING = threading.Semaphore(2)
_SHRINKING, _STITCHING = threading.Lock(), threading.Lock()


def send_jpeg(jpeg: bytes) -> Response:
    """The page puts a version in the address of any picture that may change."""
    return Response(
        jpeg, headers={"Cache-Control": "private, max-age=3600"}, media_type="image/jpeg"
    )


def locate_tile(size_px: tuple[int, int], halvings: int, column: int, row: int) -> list[range]:
    """Return a tile's rows and columns in full-size pixels."""
    span_px = TILE_PX << halvings
    spans = [
        range(number * span_px, min((number + 1) * span_px, side_px))
        for number, side_px in zip((row, column), size_px[::-1], strict=True)
    ]
    if not all(spans):
        raise HTTPException(404, "That lies outside the photo.")
    return spans


def encode_window(original: Original, rows: range, columns: range, halvings: int) -> bytes:
    with _SHRINKING:
        rgb = original.shrunk_window(rows, columns, halvings)
    return encode_jpeg(rgb, quality=92)


class TiledPicture(NamedTuple):
    """``read`` takes rows, columns and a number of halvings, and gives a JPEG."""

    size_px: tuple[int, int]
    read: Callable[[range, range, int], bytes]


def open_picture(session: ReviewSession, image_id: int) -> TiledPicture:
    """Return a photo or, for the negative of its id, the map that it is a part of."""
    record = session.find_record(abs(image_id))
    if image_id > 0:
        return TiledPicture(record.size_px, partial(_read_window, session, record))
    whole = SurfaceMap(session.results.read_surface(record.image_id))
    with _STITCHING:
        rgb = _stitch(whole.surface.layout, session.results.folder)
    return TiledPicture(whole.frame.size_px, partial(_resample_window, rgb, 1))


@lru_cache(maxsize=1)
def _stitch(layout: Layout, folder: ResultsFolder) -> Rgb:
    return stitch(layout, MapFrame.around(layout), folder)


def _read_window(
    session: ReviewSession, record: PhotoRecord, rows: range, columns: range, halvings: int
) -> bytes:
    """Return a piece of a photo. Where that is gone, or far too large, its preview serves."""
    is_overview = halvings and max(record.size_px) >> halvings <= 2 * TILE_PX
    if not (record.kind == Kind.MOSAIC and is_overview):
        with suppress(ImageError):
            return encode_window(session.open_original(record), rows, columns, halvings)
    preview = read_photo(session.results.folder.preview_path(record.id))
    return _resample_window(preview, preview.shape[1] / record.size_px[0], rows, columns, halvings)


def _resample_window(rgb: Rgb, zoom: float, rows: range, columns: range, halvings: int) -> bytes:
    to_picture = np.array([[2**halvings, 0, columns.start], [0, 2**halvings, rows.start]]) * float(
        zoom
    )
    size = [-(-len(span) >> halvings) for span in (columns, rows)]
    flags, border = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
    return encode_jpeg(
        cv2.warpAffine(rgb, to_picture, size, flags=flags, borderMode=border), quality=85
    )


def open_file(path: Path) -> Original:
    """Open a photo, a mosaic or a video's first frame."""
    return _open_file(path, path.stat().st_mtime_ns)


def read_thumbnail(path: Path) -> bytes:
    return _read_thumbnail(path, path.stat().st_mtime_ns)


def encode_thumbnail(rgb: Rgb) -> bytes:
    return encode_jpeg(shrink_to_fit(rgb, _THUMBNAIL_PX), quality=80)


@lru_cache(maxsize=2000)
def _read_thumbnail(path: Path, changed_ns: int) -> bytes:
    with _DECODING:
        return encode_thumbnail(Original(_source_of(path)).read_overview())


@lru_cache(maxsize=1)
def _open_file(path: Path, changed_ns: int) -> Original:
    return Original(_source_of(path))


def _source_of(path: Path) -> PictureSource:
    if path.suffix.lower() in VIDEO_SUFFIXES:
        return PictureSource(path, Kind.FRAME, frame_stamps(path)[0][0])
    return PictureSource(path, Kind.MOSAIC if mosaic_pixels(path) else Kind.PHOTO)
