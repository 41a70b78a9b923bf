"""A label that is a picture: a mask of any values, or strokes over the photo."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from cracktrace.core.arrays import Grey, Ints, Mask, Rgb
from cracktrace.core.errors import ImageError
from cracktrace.research.datasets.class_maps import ClassMap, select_values
from cracktrace.research.datasets.formats.drawing import names_a_crack, normalise_class
from cracktrace.research.datasets.rules import LabelRules
from cracktrace.sources.decoding import decode
from cracktrace.sources.mask_levels import (
    MOST_CLASSES,
    SeveralClassesError,
    as_label,
    image_levels,
    is_mostly_light,
)
from cracktrace.sources.photo import read_photo

_NAME_IT = "Pass `crack_class` with the crack's value."
# How far JPEG or a soft edge moves a class's value.
_LOSSY_LEVELS = 24
# A change to the photo must be this large to be a stroke, and not JPEG's doing.
_STROKE_LEVELS = 60
_RED = (255, 0, 0)


def extract_mask(
    image: Image.Image, rules: LabelRules, class_map: ClassMap | None = None
) -> tuple[Mask, str | None]:
    """Return a mask file's cracks, and its one class's name or value where that is certain."""
    chosen = _select_classes(image, rules.crack_class)
    named = _select_by_name(image, rules, class_map) if class_map else None
    if named is not None:
        return named if chosen is None else (named[0] | chosen, None)
    if chosen is None:
        return _only_class(image, rules)
    if _is_lossy(image):  # Compression keeps a thin line from reaching its class's value.
        with suppress(ImageError):
            only, _ = _only_class(image, replace(rules, black_on_white=True))
            is_same = 2 * np.count_nonzero(only & chosen) > np.count_nonzero(chosen)
            if is_same and not _has_other_class(only, chosen):
                return only, None
    return chosen, None


def _select_by_name(
    image: Image.Image, rules: LabelRules, class_map: ClassMap
) -> tuple[Mask, str | None] | None:
    """Return None if the map does not name the picture's values."""
    if rules.black_on_white or _is_lossy(image) or (found := class_map.classes_in(image)) is None:
        return None
    if rules.crack_class:
        values = [
            value for name in rules.crack_class for value in found.get(normalise_class(name), ())
        ]
        return select_values(image, values), None
    name = next(iter(found), None)
    if len(found) > 1 or (name and not names_a_crack(name) and len(class_map.classes) > 1):
        raise ImageError(
            f"It holds {' and '.join(found)}, of the classes in {class_map.path.name}: "
            f"{', '.join(class_map.classes)}. Name the cracks' with `crack_class`."
        )
    return select_values(image, found.get(name or "", [])), name


def _has_other_class(marked: Mask, chosen: Mask) -> bool:
    """Say whether a mark that is no thin line lies away from the chosen class."""
    square = np.ones((5, 5), np.uint8)
    rest = marked & (cv2.dilate(chosen.view(np.uint8), square) == 0)
    return bool(cv2.erode(rest.view(np.uint8), square[:4, :4]).any())


def _only_class(image: Image.Image, rules: LabelRules) -> tuple[Mask, str | None]:
    try:
        levels = image_levels(image)
        is_light = is_mostly_light(levels)
        if is_light and not rules.black_on_white:
            raise ImageError(
                f"It is {np.mean(levels > 127):.0%} light, so it looks black on white. "
                "If its cracks are the dark part, pass `black_on_white`; if they are the light "
                "part, name their value with `crack_class`."
            )
        if is_light:
            levels = levels.max() - levels
        mask = as_label(levels, is_jpeg=image.format == "JPEG")
        if image.mode == "RGB" and _is_lossy(image):
            _refuse_two_hues(np.asarray(image)[levels > _STROKE_LEVELS])
    except SeveralClassesError as error:
        found = ", ".join(_values(image) or error.values)
        raise ImageError(f"It holds several classes (values {found}). {_NAME_IT}") from error
    if mask.mean() > 0.5 and rules.black_on_white:
        return ~mask, None
    if mask.mean() > 0.5:
        raise ImageError(
            f"It marks {mask.mean():.0%} of the photo. If its cracks are the rest, pass "
            "`black_on_white`; if they are not, name their value with `crack_class`."
        )
    values = _values(image)
    is_certain = len(values) == 2 and not is_light and not image.has_transparency_data
    return mask, values[1] if is_certain else None


def shows_photo(path: Path) -> bool:
    """Say whether a picture is a photo, perhaps drawn on, and not marks on a plain ground."""
    try:
        pixels = _sample_shades(decode(path))
    except ImageError:  # Reading it as a label will name the cause.
        return False
    return pixels is not None and not _has_ground(pixels.max(axis=2))


def is_over_photo(image: Image.Image, rgb: Rgb) -> bool:
    """Say whether a label shows a photo, and not a plain ground, behind its marks."""
    if image.mode not in ("RGB", "RGBA", "P") or (pixels := _sample_shades(image)) is None:
        return False
    photo = np.asarray(Image.fromarray(rgb).resize((64, 64), Image.Resampling.NEAREST))
    brightest = pixels.max(axis=2)
    is_the_photo = np.median(np.abs(pixels - photo)) <= 2 and brightest.std() > 0
    is_plain = np.mean(np.abs(brightest - np.median(brightest)) <= 1) > 0.7
    return bool(not _has_ground(brightest) or is_the_photo > is_plain)


def _sample_shades(image: Image.Image) -> Ints | None:
    """Return 64 x 64 of a picture's colours, or None if it has few or is mostly clear."""
    sparse = image.resize((64, 64), Image.Resampling.NEAREST)
    if image.mode.startswith(("I", "F")):
        is_few = len(np.unique(np.asarray(sparse))) <= MOST_CLASSES
        return None if is_few else read_photo(sparse).astype(int)
    pixels = np.asarray(sparse.convert("RGBA")).astype(int)
    is_clear = np.median(pixels[..., 3]) < 255
    return None if is_clear or image.getcolors(MOST_CLASSES) else pixels[..., :3]


def _has_ground(brightest: Ints) -> bool:
    is_black = brightest < 16
    return bool(is_black.mean() > 0.5 or np.mean(is_black | (brightest >= 240)) >= 0.8)


def extract_strokes(drawn: Rgb, rgb: Rgb, classes: Sequence[str]) -> Mask:
    """Return the strokes added to a photo. Rust and paint are in both, and so are none."""
    inks = list(filter(None, map(_colour, classes)))
    change = cv2.absdiff(drawn, rgb).max(axis=2)
    strokes = np.any([_strokes_of(ink, drawn, rgb, change) for ink in inks or [_RED]], axis=0)
    if not strokes.any() and not inks and np.count_nonzero(change > _STROKE_LEVELS) > 20:
        raise ImageError(
            "It looks like a photo, but has no red strokes and is no plain copy of its own photo. "
            "If the strokes have another colour, give it as `crack_class` '#0000ff'."
        )
    return np.asarray(strokes)


def _strokes_of(ink: tuple[int, ...], drawn: Rgb, rgb: Rgb, change: Grey) -> Mask:
    hue = np.array(ink, np.float32) - np.float32(np.mean(ink))
    if np.ptp(hue) < _STROKE_LEVELS:  # Black, white or grey.
        is_ink = np.abs(drawn - np.array(ink, np.int16)).max(axis=2) <= 2 * _LOSSY_LEVELS
        return np.asarray(is_ink & (change > _LOSSY_LEVELS))
    hue /= np.abs(hue).sum() / 2
    tint = drawn @ hue
    gain = np.minimum(tint - rgb @ hue, tint + _LOSSY_LEVELS)
    strokes = gain > _STROKE_LEVELS
    if not strokes.any() and np.count_nonzero(gain > _STROKE_LEVELS / 2) > 20:  # See-through ink.
        strokes = gain > _STROKE_LEVELS / 2
    # JPEG smears colour, so cut at half of the strokes' full tint.
    return np.asarray(
        strokes & (gain > np.percentile(gain[strokes], 90) / 2) if strokes.any() else strokes
    )


def extract_red_strokes(drawn: Rgb) -> Mask:
    """CGHN-Net's own rule, which takes anything red for a stroke."""
    return np.asarray((drawn[..., 0] > 150) & (drawn[..., 1] < 80) & (drawn[..., 2] < 80))


def _values(image: Image.Image) -> list[str]:
    """Return a picture's few values as `crack_class` takes them, darkest first."""
    if image.mode.startswith("I"):
        numbers = np.unique(np.asarray(image)).tolist()
        return list(map(str, numbers)) if len(numbers) <= MOST_CLASSES else []
    plain = image if image.mode == "P" else image.convert("RGB")
    values = sorted(value for _, value in plain.getcolors(MOST_CLASSES) or [])
    if image.mode == "P":
        return list(map(str, values))
    colours = [bytes(value) for value in values]  # type: ignore[arg-type]
    return [str(rgb[0]) if len(set(rgb)) == 1 else f"#{rgb.hex()}" for rgb in colours]


def _select_classes(image: Image.Image, classes: Sequence[str]) -> Mask | None:
    """Select by value or colour. None if the classes are all names, which a picture lacks."""
    numbers = [int(text) for text in classes if re.fullmatch(r"\s*[0-9]{1,5}\s*", text)]
    colours = list(filter(None, map(_colour, classes)))
    if not numbers and not colours:
        return None
    if image.mode.startswith("I"):
        return np.isin(np.asarray(image), numbers)
    rgba = np.asarray(image.convert("RGBA"))
    rgb, mask = np.ascontiguousarray(rgba[..., :3]), np.zeros(rgba.shape[:2], bool)
    if image.mode == "P":
        mask |= np.isin(np.asarray(image), numbers)
    else:
        colours += [(number,) * 3 for number in numbers if number < 256]
    ground = np.median(rgb[::4, ::4], axis=(0, 1))
    for colour in np.array(colours):
        apart = float(np.abs(colour - ground).max())
        slack = min(_LOSSY_LEVELS, apart // 3 if apart else _LOSSY_LEVELS) * _is_lossy(image)
        core = cv2.inRange(rgb, colour - slack, colour + slack)
        if slack and apart:  # Its blurred rim is nearer to the class than to the ground.
            rim = cv2.inRange(rgb, colour - apart / 2, colour + apart / 2)
            core = np.minimum(cv2.dilate(core, np.ones((3, 3), np.uint8)), rim)
        mask |= core > 0
    return np.asarray(mask & (rgba[..., 3] > 0))


def _is_lossy(image: Image.Image) -> bool:
    return not image.mode.startswith("I") and (image.format == "JPEG" or not image.getcolors(64))


def _refuse_two_hues(marked: Rgb) -> None:
    """JPEG hides classes among thousands of colours, but keeps their hues apart."""
    vivid = marked[np.ptp(marked, axis=1) > _STROKE_LEVELS]
    if len(vivid) > 100:
        hues = cv2.cvtColor(vivid[None], cv2.COLOR_RGB2HSV)[0, :, 0].astype(int)
        is_other = np.abs((hues - np.bincount(hues).argmax() + 90) % 180 - 90) > 20
        if is_other.sum() > max(50, 0.03 * len(hues)):
            colours = (
                np.median(vivid[own], axis=0).astype(np.uint8) for own in (~is_other, is_other)
            )
            raise SeveralClassesError([f"#{bytes(colour).hex()}" for colour in colours])


def _colour(text: str) -> tuple[int, ...] | None:
    if re.fullmatch("#[0-9a-fA-F]{6}", text.strip()):
        return tuple(bytes.fromhex(text.strip()[1:]))
    return None
