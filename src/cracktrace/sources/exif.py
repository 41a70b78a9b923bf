"""What a photo's EXIF data say of its lens, its place and its time."""

import math
import re
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any

from PIL import ExifTags, Image

from cracktrace.core.photo_facts import PhotoFacts

_TAG, _GPS = ExifTags.Base, ExifTags.GPS
_FULL_FRAME_DIAGONAL_MM = math.hypot(36, 24)
_MM_PER_UNIT = {2: 25.4, 3: 10, 4: 1, 5: 0.001}
# The pixel pitch is exact where it is right, but some cameras state a thumbnail's.
_MAX_DISAGREEMENT = 0.1
_MAX_ASPECT = 2.4
_EDITORS = re.compile("photoshop|lightroom|gimp|darktable|capture one|paint|magick|irfan", re.I)


def exif_facts(exif: Image.Exif, size_px: tuple[int, int]) -> PhotoFacts:
    """Tags that are damaged count as missing."""
    tags: dict[int, Any] = dict(exif)
    gps: dict[int, Any] = {}
    with suppress(Exception):  # Pillow parses these only now, and raises many types.
        tags |= exif.get_ifd(ExifTags.IFD.Exif)
        gps = exif.get_ifd(ExifTags.IFD.GPSInfo)
    focal_px = _focal_px(tags, size_px)
    facts = PhotoFacts(
        focal_px=None if isinstance(focal_px, str) else focal_px,
        optics_fault=focal_px if isinstance(focal_px, str) else None,
        focal_mm=_positive(tags.get(_TAG.FocalLength)),
        taken=_taken(tags),
    )
    latitude = _degrees(gps.get(_GPS.GPSLatitude), gps.get(_GPS.GPSLatitudeRef), 90)
    longitude = _degrees(gps.get(_GPS.GPSLongitude), gps.get(_GPS.GPSLongitudeRef), 180)
    # Without a fix, receivers write zeros or mark the data void.
    if (
        None in (latitude, longitude)
        or latitude == longitude == 0
        or gps.get(_GPS.GPSStatus) == "V"
    ):
        return facts
    return replace(facts, latitude=latitude, longitude=longitude)


def _focal_px(tags: dict[int, Any], size_px: tuple[int, int]) -> float | str:
    if (_positive(tags.get(_TAG.DigitalZoomRatio)) or 1) > 1.02:
        return "It was zoomed digitally, which cameras count into the focal length or not."
    long_px, short_px = max(size_px), min(size_px)
    shot_px = [_positive(tags.get(tag)) for tag in (_TAG.ExifImageWidth, _TAG.ExifImageHeight)]
    shot_short_px, shot_long_px = (
        sorted(filter(None, shot_px)) if all(shot_px) else (short_px, long_px)
    )
    aspect = long_px / short_px
    if abs(aspect * shot_short_px / shot_long_px - 1) > 0.02 or aspect > _MAX_ASPECT:
        return "It was cropped after it was taken, so its field of view is not known."

    by_equivalent = by_pitch = None
    if equivalent_mm := _positive(tags.get(_TAG.FocalLengthIn35mmFilm)):
        by_equivalent = equivalent_mm * math.hypot(*size_px) / _FULL_FRAME_DIAGONAL_MM
    focal_mm, density = (
        _positive(tags.get(t)) for t in (_TAG.FocalLength, _TAG.FocalPlaneXResolution)
    )
    unit_mm = _MM_PER_UNIT.get(int(_positive(tags.get(_TAG.FocalPlaneResolutionUnit)) or 2))
    if focal_mm and density and unit_mm:
        sensor_mm = shot_long_px * unit_mm / density
        # An editor that resizes a photo rewrites its size tags, but not its pixel pitch.
        is_edited = _EDITORS.search(str(tags.get(_TAG.Software, ""))) is not None
        if by_equivalent or (4 < sensor_mm < 70 and focal_mm < 9 * sensor_mm and not is_edited):
            by_pitch = focal_mm / sensor_mm * long_px
    if by_pitch and (not by_equivalent or abs(by_pitch / by_equivalent - 1) < _MAX_DISAGREEMENT):
        return by_pitch
    lacking = "a sensor size that can be trusted" if focal_mm else "a focal length"
    return by_equivalent or f"Its EXIF data lack {lacking}."


def _positive(value: Any) -> float | None:
    with suppress(TypeError, ValueError, ZeroDivisionError):
        return float(value) if 0 < float(value) < math.inf else None
    return None


def _degrees(parts: Any, side: Any, most: float) -> float | None:
    with suppress(TypeError, ValueError, ZeroDivisionError, AttributeError):
        degrees = sum(float(part) / 60**place for place, part in enumerate(parts))
        if abs(degrees) <= most:
            return -abs(degrees) if side.strip("\0 ").upper() in ("S", "W") else degrees
    return None


def _taken(tags: dict[int, Any]) -> str | None:
    when, fraction, zone = (
        str(tags.get(tag, "")).strip("\0 ")
        for tag in (_TAG.DateTimeOriginal, _TAG.SubsecTimeOriginal, _TAG.OffsetTimeOriginal)
    )
    with suppress(ValueError):
        text = f"{when.replace(':', '-', 2)}.{fraction or 0}{zone.strip(': ')}"
        return datetime.fromisoformat(text).isoformat()
    return None
