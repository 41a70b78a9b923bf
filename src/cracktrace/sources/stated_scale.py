"""The size of a pixel that a microscope's or an analysis program's TIFF states."""

import math
import re
from contextlib import suppress
from xml.parsers import expat

from PIL import ExifTags, Image

from cracktrace.files.spreadsheet import plain_words
from cracktrace.files.units import length_in_mm

_TAG = ExifTags.Base
_FEI_TAGS = (34680, 34682)
# ImageJ takes a photo's resolution for printing as its scale, and saves it as one.
_PRINT_DPI = (72, 96, 120, 144, 150, 180, 200, 240, 300, 350, 400, 600, 1200)


def stated_mm_per_px(image: Image.Image) -> tuple[float, float] | None:
    """Return a stored pixel's width and height. A resolution alone is for printing."""
    description = str(image.getexif().get(_TAG.ImageDescription, ""))
    with suppress(ArithmeticError, LookupError, TypeError, ValueError, expat.ExpatError):
        if description.startswith("ImageJ="):
            sides_mm = _imagej(image, description)
        elif "<OME" in description:
            sides_mm = _ome(image, description)
        else:
            sides_mm = _fei(image)
        if sides_mm and all(0 < side_mm < math.inf for side_mm in sides_mm):
            return sides_mm[0], sides_mm[1]
    return None


def _imagej(image: Image.Image, description: str) -> list[float]:
    # It escapes what is not ASCII, as the micro sign.
    fields = _fields(re.sub(r"\\u([0-9A-Fa-f]{4})", lambda m: chr(int(m[1], 16)), description))
    units = fields["unit"], fields.get("yunit", fields["unit"])
    sides_mm = [
        _unit_mm(unit) / float(image.getexif()[tag])
        for unit, tag in zip(units, (_TAG.XResolution, _TAG.YResolution), strict=True)
    ]
    is_for_print = units[0] in ("inch", "cm") and any(
        math.isclose(25.4 / sides_mm[0], dpi, rel_tol=0.002) for dpi in _PRINT_DPI
    )
    return [] if is_for_print else sides_mm


def _ome(image: Image.Image, description: str) -> list[float]:
    elements: dict[str, dict[str, str]] = {}
    parser = expat.ParserCreate()
    parser.StartElementHandler = lambda name, own: elements.setdefault(name.split(":")[-1], own)
    # Pillow decodes every text tag as Latin-1.
    parser.Parse(description.encode("latin-1"), True)
    pixels = elements["Pixels"]
    if sorted(int(pixels[f"Size{axis}"]) for axis in "XY") != sorted(image.size):
        return []  # It was resized by a program that kept the description.
    return [
        float(pixels[f"PhysicalSize{axis}"]) * _unit_mm(pixels.get(f"PhysicalSize{axis}Unit", "um"))
        for axis in "XY"
    ]


def _fei(image: Image.Image) -> list[float]:
    fields = _fields("\n".join(str(image.getexif().get(tag, "")) for tag in _FEI_TAGS))
    return [1000 * float(fields[name]) for name in ("PixelWidth", "PixelHeight")]


def _fields(text: str) -> dict[str, str]:
    return dict(line.partition("=")[::2] for line in text.splitlines())


def _unit_mm(name: str) -> float:
    return 1e-6 if name == "nm" else length_in_mm(plain_words(name)) or math.nan
