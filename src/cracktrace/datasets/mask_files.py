"""A label that is a picture: a mask of any values, or strokes over the photo."""

import re
from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image

from cracktrace.core.arrays import Floats, Mask, Rgb
from cracktrace.core.errors import ImageError
from cracktrace.datasets.rules import LabelRules
from cracktrace.sources.mask_levels import (
    MOST_CLASSES,
    SeveralClassesError,
    as_label,
    image_levels,
    is_mostly_light,
)
from cracktrace.sources.photo import read_photo

_NAME_IT = "Name the crack's with --crack-class."
# How far JPEG or a soft edge moves a class's value.
_LOSSY_LEVELS = 24
# A change to the photo must be this large to be a stroke, and not JPEG's doing.
_STROKE_LEVELS = 60
_RED = (255, 0, 0)


def mask_in(image: Image.Image, rules: LabelRules) -> tuple[Mask, str | None]:
    """Return a mask file's cracks, and its one class's value where that is certain."""
    if rules.crack_class and (chosen := _chosen(image, rules.crack_class)) is not None:
        return chosen, None
    try:
        levels = image_levels(image)
        is_light = is_mostly_light(levels)
        if is_light and not rules.black_on_white:
            raise ImageError(
                f"It is {np.mean(levels > 127):.0%} light, so it looks black on white. "
                "If its cracks are the dark part, pass --black-on-white; if they are the light "
                "part, name their value with --crack-class."
            )
        if is_light:
            levels = levels.max() - levels
        mask = as_label(levels, is_jpeg=image.format == "JPEG")
    except SeveralClassesError as error:
        found = ", ".join(_values(image) or error.values)
        raise ImageError(f"It holds several classes (values {found}). {_NAME_IT}") from error
    if mask.mean() > 0.5 and rules.black_on_white:
        return ~mask, None
    if mask.mean() > 0.5:
        raise ImageError(
            f"It marks {mask.mean():.0%} of the photo. If its cracks are the rest, pass "
            "--black-on-white; if they are not, name their value with --crack-class."
        )
    values = _values(image)
    is_certain = len(values) == 2 and not is_light and not image.has_transparency_data
    return mask, values[1] if is_certain else None


def is_over_photo(image: Image.Image, rgb: Rgb) -> bool:
    """Say whether a label shows a photo, and not a plain ground, behind its marks."""
    if image.mode not in ("RGB", "RGBA", "P") or image.getcolors(MOST_CLASSES):
        return False
    sparse = image.resize((64, 64), Image.Resampling.NEAREST).convert("RGBA")
    pixels = np.asarray(sparse).astype(int)
    if np.median(pixels[..., 3]) < 255:
        return False
    photo = np.asarray(Image.fromarray(rgb).resize((64, 64), Image.Resampling.NEAREST))
    brightest = pixels[..., :3].max(axis=2)
    is_the_photo = np.median(np.abs(pixels[..., :3] - photo)) <= 2 and brightest.std() > 0
    is_plain = np.mean(np.abs(brightest - np.median(brightest)) <= 1) > 0.7
    return bool(np.mean((brightest < 16) | (brightest >= 240)) < 0.8 or is_the_photo > is_plain)


def strokes_in(drawn: Rgb, rgb: Rgb, classes: Sequence[str]) -> Mask:
    """Return the strokes added to a photo. Rust and paint are in both, and so are none."""
    ink = np.array(next(filter(None, map(_colour, classes)), _RED), np.float32)
    hue = (ink - ink.mean()) / max(float(np.abs(ink - ink.mean()).sum()) / 2, 1)

    def tint(pixels: Rgb) -> Floats:
        return np.asarray(pixels @ hue)

    own_tint = tint(drawn)
    gain = own_tint - tint(rgb)
    strokes = (gain > _STROKE_LEVELS) & (own_tint > _STROKE_LEVELS)
    if strokes.any():  # JPEG smears colour, so cut at half of the strokes' full tint.
        strokes &= gain > np.percentile(gain[strokes], 90) / 2
    other = cv2.absdiff(drawn, rgb).max(axis=2) > _STROKE_LEVELS
    if not strokes.any() and other.sum() > 20 and not classes:
        raise ImageError(
            "It looks like a photo, but has no red strokes and is no plain copy of its own photo. "
            "If the strokes have another colour, give it as --crack-class '#0000ff'."
        )
    return np.asarray(strokes)


def paper_strokes_in(drawn: Rgb) -> Mask:
    """CGHN-Net's own rule, which takes anything red for a stroke."""
    return np.asarray((drawn[..., 0] > 150) & (drawn[..., 1] < 80) & (drawn[..., 2] < 80))


def _values(image: Image.Image) -> list[str]:
    """Return a picture's few values as --crack-class takes them, darkest first."""
    if image.mode.startswith("I"):
        numbers = np.unique(np.asarray(image)).tolist()
        return list(map(str, numbers)) if len(numbers) <= MOST_CLASSES else []
    plain = image if image.mode == "P" else image.convert("RGB")
    values = sorted(value for _, value in plain.getcolors(MOST_CLASSES) or [])
    if image.mode == "P":
        return list(map(str, values))
    colours = [bytes(value) for value in values]  # type: ignore[arg-type]
    return [str(rgb[0]) if len(set(rgb)) == 1 else f"#{rgb.hex()}" for rgb in colours]


def _chosen(image: Image.Image, classes: Sequence[str]) -> Mask | None:
    """Select by value or colour. None if the classes are all names, which a picture lacks."""
    numbers = [int(text) for text in classes if re.fullmatch(r"\s*[0-9]{1,5}\s*", text)]
    colours = list(filter(None, map(_colour, classes)))
    if not numbers and not colours:
        return None
    mask = np.zeros(image.size[::-1], bool)
    if image.mode == "P" or image.mode.startswith("I"):
        mask |= np.isin(np.asarray(image), numbers)
    else:
        colours += [(number,) * 3 for number in numbers if number < 256]
    rgb = read_photo(image.convert("RGB"))
    is_lossy = image.format == "JPEG" or not image.getcolors(64)
    slack = _LOSSY_LEVELS * is_lossy
    for colour in np.array(colours):
        mask |= cv2.inRange(rgb, colour - slack, colour + slack) > 0
    return mask


def _colour(text: str) -> tuple[int, ...] | None:
    if re.fullmatch("#[0-9a-fA-F]{6}", text.strip()):
        return tuple(bytes.fromhex(text.strip()[1:]))
    return None
