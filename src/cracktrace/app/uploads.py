"""Photos that the browser sends, saved below a project's own folder."""

import filecmp
import shutil
import uuid
from collections.abc import AsyncIterator
from itertools import count
from pathlib import Path

from pathvalidate import sanitize_filename

from cracktrace.core.errors import UsageError
from cracktrace.sources.decoding import IMAGE_SUFFIXES
from cracktrace.sources.video import VIDEO_SUFFIXES

SUFFIXES = IMAGE_SUFFIXES | VIDEO_SUFFIXES
SIDECARS = frozenset({".srt", ".nmea", ".nma", ".gpx", ".tfw", ".tifw", ".wld", ".prj"})
"""Files that tell where a video or a mosaic was taken, and lie beside it."""
LARGEST_BYTES = 2_000_000_000
MOST_FILES = 50_000
_MOST_FOLDERS, _LONGEST_PART = 8, 200
# Results need room too.
_RESERVE_BYTES = 200_000_000


def check_upload(folder: Path, name: str, size_bytes: int) -> Path:
    """Return where a file of this name, such as "Pier 1/a.jpg", belongs."""
    parts = name.replace("\\", "/").split("/")
    if len(parts) > _MOST_FOLDERS + 1 or any(not part or part[0] == "." for part in parts):
        raise UsageError(
            f"{name[:200]!r} is not the name of a photo within {_MOST_FOLDERS} folders."
        )
    # What some system would not take in a name, or would take for a drive, is replaced.
    safe = [sanitize_filename(part, "_", max_len=_LONGEST_PART) or "_" for part in parts]
    if (path := folder.joinpath(*safe)).suffix.lower() not in SUFFIXES | SIDECARS:
        raise UsageError(f"{path.name} is not a photo or a video in a format that is read.")
    if not path.resolve().is_relative_to(folder.resolve()):
        raise UsageError(f"{name} would lie outside the project.")
    if size_bytes > LARGEST_BYTES:
        raise UsageError(
            f"{path.name} is over {LARGEST_BYTES / 1e9:g} GB. Open its folder instead, so that it "
            "is read where it is."
        )
    if size_bytes + _RESERVE_BYTES > shutil.disk_usage(folder.parent).free:
        raise UsageError(f"The disk has no room for {path.name}.")
    return path


async def save_upload(path: Path, chunks: AsyncIterator[bytes]) -> Path:
    """Replace nothing: another photo of the same name gets a number, and the same one is kept."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            async for chunk in chunks:
                file.write(chunk)
        names = (path.with_stem(f"{path.stem} ({n})") if n > 1 else path for n in count(1))
        for target in names:
            if not target.exists():
                return partial.rename(target)
            if filecmp.cmp(partial, target, shallow=False):
                break
        return target
    finally:
        partial.unlink(missing_ok=True)
