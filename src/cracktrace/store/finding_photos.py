"""The file that a stored result came from, wherever it is now."""

import os
from functools import lru_cache
from pathlib import Path

from cracktrace.core.errors import ImageError
from cracktrace.core.names import Named, PhotoIndex
from cracktrace.sources.discovery import find_photos, printable
from cracktrace.sources.originals import Original, content_mark
from cracktrace.store.database import ImageRow
from cracktrace.store.folder import is_our_output

_POINT_TO_IT = "Run this command again with `photos` and the folder that now holds the originals."


def current_path(row: ImageRow, photos: Path | None) -> Path:
    """Look in ``photos`` first, by the file's old path and by its name in the run."""
    moved: list[Path] = []
    if photos is not None and photos.is_dir():
        index = _index_files(photos, photos.stat().st_mtime_ns)
        name = row.name if row.frame is None else row.name.rpartition("/")[0]
        for match in (index.find(row.source), index.find(name)):
            if row.content_mark is not None or len(match.photos) == 1:
                moved += match.photos
    found = [path for path in (*moved, row.file) if path.is_file()]
    for path in found:
        if row.content_mark in (None, content_mark(path)):  # Format 1 kept no mark.
            return path
    if found:
        raise ImageError(f"{found[0]} has changed since it was inspected. {_POINT_TO_IT}")
    raise ImageError(f"{row.name} is no longer at {row.source}. {_POINT_TO_IT}")


@lru_cache(maxsize=1)  # Every photo of a run asks.
def _index_files(folder: Path, changed_ns: int) -> PhotoIndex[Path]:
    found = find_photos(
        [folder], skip_folder=lambda one: is_our_output(one) or not os.access(one, os.R_OK)
    )
    paths = [*(photo.path for photo in found.photos), *found.other_files]
    root = os.path.abspath(folder)
    return PhotoIndex(Named(path, printable(path.relative_to(root))) for path in paths)


def original_of(row: ImageRow, photos: Path | None) -> Original:
    original = Original(current_path(row, photos), row.frame, is_mosaic=row.is_mosaic)
    if original.size_px != row.size_px:
        raise ImageError(f"{row.name} is not of the size that was inspected. {_POINT_TO_IT}")
    return original
