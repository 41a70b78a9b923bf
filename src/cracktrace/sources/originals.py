"""A photo, a video's frame or a mosaic, as one kind of thing to read."""

import hashlib
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from pathlib import Path

import cv2

from cracktrace.core.arrays import Rgb
from cracktrace.core.photo_facts import PhotoFacts
from cracktrace.sources.mosaic import open_mosaic, read_shrunk, read_window
from cracktrace.sources.photo import read_photo_and_facts
from cracktrace.sources.video import read_frame

_SAMPLE_BYTES, _SAMPLES = 2**20, 32
WHOLLY_MARKED_BYTES = _SAMPLES * _SAMPLE_BYTES
"""The mark of a larger file is made from samples, and may miss an edit."""


class Kind(StrEnum):
    PHOTO = "photo"
    FRAME = "frame"
    MOSAIC = "mosaic"


@dataclass(frozen=True, slots=True)
class PictureSource:
    """``frame`` is the timestamp of a video's frame."""

    path: Path
    kind: Kind = Kind.PHOTO
    frame: int | None = None

    def read(self) -> tuple[Rgb, PhotoFacts]:
        """Decode a photo or a frame whole."""
        if self.frame is None:
            return read_photo_and_facts(self.path)
        return read_frame(self.path, self.frame)


class Original:
    """A source that is open to be read by window. ``size_px`` is its width and height."""

    def __init__(self, source: PictureSource) -> None:
        self._mosaic = open_mosaic(source.path) if source.kind == Kind.MOSAIC else None
        self._halvings: list[Rgb] = []
        if self._mosaic is not None:
            self.size_px = self._mosaic.width_px, self._mosaic.height_px
        else:
            self._halvings = [source.read()[0]]
            self.size_px = self._halvings[0].shape[1], self._halvings[0].shape[0]

    def window(self, rows: range, columns: range) -> Rgb:
        if self._mosaic is not None:
            return read_window(self._mosaic, rows, columns)[0]
        return self._halvings[0][rows.start : rows.stop, columns.start : columns.stop]

    def read_overview(self) -> Rgb:
        """Return all of it, halved until it is under 3,072 px."""
        rows, columns = map(range, self.size_px[::-1])
        return self.shrunk_window(rows, columns, (max(self.size_px) // 3072).bit_length())

    def shrunk_window(self, rows: range, columns: range, halvings: int) -> Rgb:
        """Return a window, given in full-size pixels, at a size that is halved so many times."""
        if self._mosaic is not None:
            size = [-(-len(span) >> halvings) for span in (rows, columns)]
            return read_shrunk(self._mosaic, rows, columns, size)
        while len(self._halvings) <= halvings:
            size = [-(-side // 2) for side in self._halvings[-1].shape[1::-1]]
            self._halvings.append(
                cv2.resize(self._halvings[-1], size, interpolation=cv2.INTER_AREA)
            )
        spans = tuple(slice(s.start >> halvings, -(-s.stop >> halvings)) for s in (rows, columns))
        return self._halvings[halvings][spans]


def hash_content(path: Path) -> str:
    """Tell a file from its edited versions, even after it was copied, without reading all of it."""
    status = path.stat()
    return _mark(path, status.st_size, (status.st_mtime_ns, status.st_ctime_ns))


@lru_cache(maxsize=4)  # Every frame of a video asks.
def _mark(path: Path, size: int, times_ns: tuple[int, int]) -> str:
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        for start in range(0, size, max(_SAMPLE_BYTES, size // _SAMPLES)):
            file.seek(start)
            digest.update(file.read(_SAMPLE_BYTES))
    return digest.hexdigest()
