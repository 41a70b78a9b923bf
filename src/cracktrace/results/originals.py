"""The file that a stored result came from, wherever it is now."""

import os
from functools import lru_cache
from pathlib import Path

from cracktrace.core.errors import ImageError
from cracktrace.core.names import Named, PhotoIndex
from cracktrace.results.folder import is_our_output
from cracktrace.results.records import PhotoRecord
from cracktrace.sources.discovery import find_photos, printable
from cracktrace.sources.originals import Original, content_mark

_POINT_TO_IT = "Name the folder that now holds the originals with `photos`."


def find_original(record: PhotoRecord, photos: Path | None) -> Path:
    """Look in ``photos`` first, by the file's old path and by its name in the run."""
    moved: list[Path] = []
    if photos is not None and photos.is_dir():
        index = _index_files(photos, photos.stat().st_mtime_ns)
        name = record.name if record.frame is None else record.name.rpartition("/")[0]
        for match in (index.find(record.source), index.find(name)):
            if record.content_mark is not None or len(match.photos) == 1:
                moved += match.photos
    found = [path for path in (*moved, record.file) if path.is_file()]
    for path in found:
        if record.content_mark in (None, content_mark(path)):  # Format 1 kept no mark.
            return path
    if found:
        raise ImageError(f"{found[0]} has changed since it was inspected. {_POINT_TO_IT}")
    raise ImageError(f"{record.name} is no longer at {record.source}. {_POINT_TO_IT}")


@lru_cache(maxsize=1)  # Every photo of a run asks.
def _index_files(folder: Path, changed_ns: int) -> PhotoIndex[Path]:
    found = find_photos(
        [folder], skip_folder=lambda one: is_our_output(one) or not os.access(one, os.R_OK)
    )
    paths = [*(photo.path for photo in found.photos), *found.other_files]
    root = os.path.abspath(folder)
    return PhotoIndex(Named(path, printable(path.relative_to(root))) for path in paths)


def open_original(record: PhotoRecord, photos: Path | None) -> Original:
    original = Original(record.source_at(find_original(record, photos)))
    if original.size_px != record.size_px:
        raise ImageError(f"{record.name} is not of the size that was inspected. {_POINT_TO_IT}")
    return original
