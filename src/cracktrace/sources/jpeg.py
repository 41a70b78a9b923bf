"""Decoding JPEG. libjpeg only warns of lost data, and what it fills in would pass as sound."""

import re
import struct
from contextlib import suppress
from io import BytesIO
from pathlib import Path

import cv2
import numpy as np
import simplejpeg
from PIL import Image

from cracktrace.core.arrays import Grey

JPEG_FORMATS = ("JPEG", "MPO")

_START, _SCAN, _END = b"\xff\xd8", b"\xff\xda", b"\xff\xd9"
# Frames, tables, the restart interval, Adobe's colour transform and the scan; and then the rest.
_SEGMENT = re.compile(rb"\xff(?:([\xc0-\xcf\xda\xdb\xdd\xee])|[\xe0-\xfe])(..)", re.DOTALL)
_FILL_LEVEL, _FILL_SHAPE = 128, (8, 32)
_PADDING = bytes(range(1, 255))
_TRAILER_NAME = re.compile(rb"\0([A-Z][A-Za-z]+_[A-Za-z_]+)")


def decode_jpeg(path: Path, header: Image.Image, *, keep_grey: bool = False) -> Grey:
    """Return the stored RGB pixels of a file whose header Pillow has just read.

    The names in a Samsung's trailer join the header's ``info``, as Pillow does not read them.

    Raises:
        ValueError: Data are missing.
    """
    space = {"CMYK": "CMYK", "L": "GRAY" if keep_grey else "RGB"}.get(header.mode, "RGB")
    content, trailer = _split_trailer(path.read_bytes())
    header.info["trailer_names"] = _TRAILER_NAME.findall(trailer)
    pixels = _decode_whole(content, space, header)
    if space == "CMYK":  # JPEG stores the inks inverted.
        return np.asarray(Image.frombytes("CMYK", header.size, (~pixels).tobytes()).convert("RGB"))
    return pixels[..., 0] if space == "GRAY" else pixels


def _decode_whole(content: bytes, space: str, header: Image.Image) -> Grey:
    with suppress(ValueError):
        return np.asarray(simplejpeg.decode_jpeg(content, space, strict=True))
    # Many cameras' files draw a harmless warning, so look for the loss itself.
    content = _without_metadata(content)
    end = content.find(_END, content.find(_SCAN))
    if end < 0:
        return _decode_unclosed(content, space, header)
    pixels = _decode_leniently(content, space)
    if _has_grey_fill(pixels):
        raise ValueError("a part of the picture is missing")
    if header.info.get("progressive"):
        # It loses detail and shows no fill. Only a scan that was cut short reads on into padding.
        padded = _decode_leniently(content[:end] + _PADDING + _END, space)
        if not np.array_equal(padded, pixels):
            raise ValueError("the picture's detail is missing")
    return pixels


def _decode_unclosed(content: bytes, space: str, header: Image.Image) -> Grey:
    """Without an end marker, a file is whole only if its data end just where its picture does."""
    closed, coefficients = bytearray(content), 0
    for scan in re.finditer(_SCAN, content):
        components = int.from_bytes(content[scan.end() + 2 : scan.end() + 3])
        at = scan.end() + 3 + 2 * components
        if not header.info.get("progressive"):  # Phones leave these zero, which draws a warning.
            closed[at : at + 3] = 0, 63, 0
        first, last, precision = closed[at : at + 3].ljust(3, b"\1")
        coefficients += components * (last - first + 1) * (precision % 16 == 0)
    if coefficients == 64 * len(header.getbands()):
        # Zeros may pad the file, but its data may end in one too.
        whole = bytes(closed[: len(closed.rstrip(b"\0")) + 2]) + _END
        with suppress(ValueError):
            return np.asarray(simplejpeg.decode_jpeg(whole, space, strict=True))
    raise ValueError("a part of the picture is missing")


def _split_trailer(content: bytes) -> tuple[bytes, bytes]:
    """Samsung appends records and their directory, to a panorama in place of the end marker."""
    if content.endswith(b"SEFT"):
        directory = len(content) - 8 - int.from_bytes(content[-8:-4], "little")
        with suppress(struct.error, ValueError):
            entries = struct.iter_unpack("<4xI4x", content[directory + 12 : -8])
            start = directory - max(entries)[0]
            if start > 0 and content.startswith(b"SEFH", directory):
                return content[:start], content[start:]
    return content, b""


def _decode_leniently(content: bytes, space: str) -> Grey:
    """Pillow passes over warnings, and knows the rare subsamplings that simplejpeg does not."""
    with Image.open(BytesIO(content), formats=["JPEG"]) as image:
        pixels = np.atleast_3d(np.array(image.convert("L" if space == "GRAY" else space)))
    return ~pixels if space == "CMYK" else pixels


def _without_metadata(content: bytes) -> bytes:
    """Keep the header's segments that pixels need. A thumbnail would hold an end marker too."""
    kept, place = [_START], len(_START)
    while (segment := _SEGMENT.search(content, place)) and not segment[0].startswith(_SCAN):
        place = segment.start(2) + int.from_bytes(segment[2])
        if segment[1]:
            kept.append(content[segment.start() : place])
    return b"".join([*kept, content[segment.start() :] if segment else b""])


def _has_grey_fill(pixels: Grey) -> bool:
    level = np.full(pixels.shape[2], _FILL_LEVEL)
    is_fill = cv2.inRange(pixels, level, level)
    return bool(cv2.erode(is_fill, np.ones(_FILL_SHAPE, np.uint8), borderValue=[0]).any())
