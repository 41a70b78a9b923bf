"""What a photo's EXIF data say of its lens, its scale, its place and its time."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any

from PIL import ExifTags, Image

from cracktrace.core.arrays import Rgb
from cracktrace.core.orientations import upright_turn
from cracktrace.core.photo_facts import PhotoFacts
from cracktrace.sources.camera import camera_facts
from cracktrace.sources.stated_scale import stated_mm_per_px
from cracktrace.sources.thumbnail import differs_from_thumbnail
from cracktrace.sources.xmp import xmp_properties

_TAG, _GPS = ExifTags.Base, ExifTags.GPS


def exif_facts(image: Image.Image, rgb: Rgb, orientation: int) -> PhotoFacts:
    """``rgb`` is the upright photo. Tags that are damaged count as missing."""
    exif = image.getexif()
    tags: dict[int, Any] = dict(exif)
    gps: dict[int, Any] = {}
    with suppress(Exception):  # Pillow parses these only now, and raises many types.
        tags |= exif.get_ifd(ExifTags.IFD.Exif)
        gps = exif.get_ifd(ExifTags.IFD.GPSInfo)
    packet = image.info.get("xmp")
    xmp = xmp_properties(packet) if isinstance(packet, bytes | str) else {}
    facts = camera_facts(
        tags,
        xmp,
        (rgb.shape[1], rgb.shape[0]),
        orientation,
        trailer_names=image.info.get("trailer_names", ()),
        differs_from_thumbnail=partial(differs_from_thumbnail, rgb, image),
    )
    if (pixel_mm := stated_mm_per_px(image)) and upright_turn(orientation)[0]:
        pixel_mm = pixel_mm[1], pixel_mm[0]
    facts = replace(facts, taken=_taken(tags), stated_mm_per_px=pixel_mm)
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
