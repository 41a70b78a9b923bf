"""The file that a stored result came from, wherever it is now."""

from pathlib import Path

from cracktrace.core.errors import ImageError
from cracktrace.sources.originals import Original, content_mark
from cracktrace.store.database import ImageRow

_POINT_TO_IT = "Run this command again with --photos and the folder that now holds the originals."


def current_path(row: ImageRow, photos: Path | None) -> Path:
    """Look in ``photos`` first, under ever shorter ends of the file's old path."""
    parts = row.file.parts[1:]
    # The name's own folders must be there: north/a.jpg is never south/a.jpg.
    shortest = max(1, row.name.count("/") + (row.frame is None) - 1)
    moved = (
        [photos.joinpath(*parts[-n:]) for n in range(len(parts), shortest - 1, -1)]
        if photos
        else []
    )
    found = [path for path in (*moved, row.file) if path.is_file()]
    for path in found:
        if row.content_mark in (None, content_mark(path)):  # Format 1 kept no mark.
            return path
    if found:
        raise ImageError(f"{found[0]} has changed since it was inspected. {_POINT_TO_IT}")
    raise ImageError(f"{row.name} is no longer at {row.source}. {_POINT_TO_IT}")


def original_of(row: ImageRow, photos: Path | None) -> Original:
    original = Original(current_path(row, photos), row.frame, is_mosaic=row.is_mosaic)
    if original.size_px != row.size_px:
        raise ImageError(f"{row.name} is not of the size that was inspected. {_POINT_TO_IT}")
    return original
