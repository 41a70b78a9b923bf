"""The file that a stored result came from, wherever it is now."""

import os
from functools import lru_cache
from pathlib import Path

import cv2

from cracktrace.core.errors import ImageError
from cracktrace.core.names import Named, PhotoIndex
from cracktrace.results.folder import ResultsFolder, is_our_output
from cracktrace.results.records import PhotoRecord
from cracktrace.sources.discovery import find_photos, printable
from cracktrace.sources.originals import Kind, Original, hash_content
from cracktrace.sources.photo import read_photo

_PREVIEW_BLOCK_PX, _SAME_LEVELS = 4, 8
_POINT_TO_IT = "Name the folder that now holds the originals with `photos`."


def find_original(record: PhotoRecord, photos: Path | None) -> Path:
    """Look in ``photos`` first, by the file's old path and its name in the run; then by content."""
    moved: list[Path] = []
    if photos is not None and photos.is_dir():
        index = _index_files(photos, photos.stat().st_mtime_ns)
        for match in (index.find(record.source), index.find(record.file_name)):
            if record.content_mark is not None or len(match.photos) == 1:
                moved += match.photos
    found = [path for path in (*moved, *record.files) if path.is_file()]
    for path in found:
        if record.content_mark in (None, hash_content(path)):  # Format 1 kept no mark.
            return path
    if photos is not None and photos.is_dir():
        renamed = _index_contents(photos, photos.stat().st_mtime_ns).get(record.content_mark or "")
        if renamed and renamed.is_file() and hash_content(renamed) == record.content_mark:
            return renamed
    if found:
        raise ImageError(f"{found[0]} has changed since it was inspected. {_POINT_TO_IT}")
    raise ImageError(f"{record.name} is no longer at {record.source}. {_POINT_TO_IT}")


@lru_cache(maxsize=1)  # Every photo of a run asks.
def _index_files(folder: Path, changed_ns: int) -> PhotoIndex[Path]:
    root = os.path.abspath(folder)
    return PhotoIndex(Named(one, printable(one.relative_to(root))) for one in _list_files(folder))


@lru_cache(maxsize=1)
def _index_contents(folder: Path, changed_ns: int) -> dict[str, Path]:
    readable = (one for one in _list_files(folder) if one.is_file() and os.access(one, os.R_OK))
    return {hash_content(path): path for path in readable}


def _list_files(folder: Path) -> list[Path]:
    found = find_photos(
        [folder], skip_folder=lambda one: is_our_output(one) or not os.access(one, os.R_OK)
    )
    return [*(photo.path for photo in found.photos), *found.other_files]


def open_original(record: PhotoRecord, photos: Path | None) -> Original:
    original = Original(record.source_at(find_original(record, photos)))
    if original.size_px != record.size_px:
        raise ImageError(f"{record.name} is not of the size that was inspected. {_POINT_TO_IT}")
    return original


def shows_the_same(record: PhotoRecord, folder: ResultsFolder) -> bool:
    """Say whether a photo's file, although changed, still shows what its preview does."""
    try:
        if record.kind != Kind.PHOTO or not record.file.is_file():
            return False
        rgb, preview = read_photo(record.file), read_photo(folder.preview_path(record.id))
    except ImageError:
        return False
    if rgb.shape[1::-1] != record.size_px:
        return False
    # Both are shrunk beyond the preview's size, which averages its JPEG noise away.
    size = [max(1, side // _PREVIEW_BLOCK_PX) for side in preview.shape[1::-1]]
    rgb = cv2.resize(rgb, preview.shape[1::-1], interpolation=cv2.INTER_AREA)
    now, then = (
        cv2.resize(cv2.cvtColor(one, cv2.COLOR_RGB2GRAY), size, interpolation=cv2.INTER_AREA)
        for one in (rgb, preview)
    )
    return bool(cv2.absdiff(now, then).max() <= _SAME_LEVELS)
