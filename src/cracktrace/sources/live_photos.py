"""The short clip that a phone saves beside a still, which shows nothing that the still does not."""

import re
from pathlib import Path

from cracktrace.core.errors import ImageError, MissingExtraError
from cracktrace.sources.decoding import IMAGE_SUFFIXES
from cracktrace.sources.video import video_duration_s

_CLIP_SUFFIXES = {".mov", ".mp4"}
# They last about three seconds. A longer video beside a picture of its name has a poster.
_LONGEST_CLIP_S = 8
# What downloading tools add to a clip's name.
_ADDED = re.compile(r"(_hevc|\.heic|\.jpe?g)$")


def pairing_name(path: Path) -> str:
    """Return what the paths of a still and of its clip have in common."""
    return _ADDED.sub("", str(path.with_suffix("")).casefold())


def is_still(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES


def is_clip_of(path: Path, still_names: set[str]) -> bool:
    if path.suffix.lower() not in _CLIP_SUFFIXES or pairing_name(path) not in still_names:
        return False
    try:
        return (video_duration_s(path) or 0) <= _LONGEST_CLIP_S
    except MissingExtraError:  # Photos from a phone must not need the extra.
        return True
    except ImageError:  # It is listed, so that its failure is told.
        return False
