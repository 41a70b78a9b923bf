"""What the values in a mask file mean."""

from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image

from cracktrace.core.arrays import Floats, Grey, Mask
from cracktrace.core.errors import ImageError
from cracktrace.sources.photo import read_photo

# JPEG leaves faint ripples on a black ground.
RIPPLE_LEVELS = 48
# More values than this are the shades of a soft edge, not classes.
MOST_CLASSES = 8
_ADVICE = "Save it with cracks as 255 and everything else as 0."


class SeveralClassesError(ImageError):
    def __init__(self, values: Sequence[object]) -> None:
        self.values = list(map(str, values))
        super().__init__(f"It holds several classes (values {', '.join(self.values)}). {_ADVICE}")


def image_levels(image: Image.Image) -> Grey:
    """Return how strongly each pixel is marked, from 0 to 255."""
    if image.mode.startswith(("I", "F")):
        return array_levels(np.asarray(image))
    if image.mode in ("1", "L") and not image.has_transparency_data:
        return np.asarray(image.convert("L"))
    rgba = np.asarray(image.convert("RGBA"))
    levels, alpha = array_levels(rgba[..., :3]), rgba[..., 3]
    # On a transparent layer, whatever was drawn is the crack, even in black or half opaque.
    if (alpha == 0).mean() > 0.5:
        return cv2.convertScaleAbs(alpha, alpha=255 / max(int(alpha.max()), 1))
    return np.where(alpha > 0, levels, 0)


def array_levels(samples: Floats) -> Grey:
    if samples.ndim == 2 and samples.dtype == np.uint8:
        return samples
    if samples.dtype.kind in "ui" and samples.size and 255 < samples.max() < 2**16:
        # Unlike a dark photo, a faint 16-bit map must stay faint.
        samples = np.rint(samples / 257).astype(np.uint8)
    rgb = read_photo(samples)
    colours = [colour for _, colour in Image.fromarray(rgb).getcolors(MOST_CLASSES) or []]
    if len(colours) > 2 and np.ptp(rgb, axis=2).any():
        raise SeveralClassesError(colours)
    return np.asarray(np.maximum(np.maximum(rgb[..., 0], rgb[..., 1]), rgb[..., 2]))


def is_mostly_light(levels: Grey) -> bool:
    return bool(2 * np.count_nonzero(levels > 127) > levels.size)


def as_probability(levels: Grey) -> Floats:
    """Read a model's output: a mask of two values, or else a map on a scale of 255."""
    values = _values(levels)
    # A map has shades. Two values are a mask, even in a palette's dark red.
    if len(values) == 2:
        return np.asarray(levels == values[1], np.float32)
    return np.asarray(levels / 255, np.float32)


def as_label(levels: Grey, *, is_jpeg: bool) -> Mask:
    """Read a mask that a person vouches for. What could mean two things is refused."""
    values = _values(levels)
    if len(values) <= 2:  # The brighter of two values is the crack; one value must be black.
        return np.asarray(levels > (values[0] if len(values) == 2 else 0))
    if len(values) <= MOST_CLASSES:
        raise SeveralClassesError(values)
    if np.median(levels) > RIPPLE_LEVELS:
        raise ImageError(
            "Its background is not black: it is black on white, or drawn over the photo."
        )
    if values[-1] <= (RIPPLE_LEVELS if is_jpeg else 128):
        raise ImageError(
            f"Its values reach only {values[-1]}, so they could be classes, dark strokes or faint "
            f"probabilities. {_ADVICE}"
        )
    if (second := _second_plateau(levels, values[-1])) is not None:
        raise SeveralClassesError([0, f"about {second}", values[-1]])
    # A JPEG's strokes may be of any colour. Otherwise the nearer of black and white wins.
    full = np.percentile(levels[levels > RIPPLE_LEVELS], 90) if is_jpeg else 255
    return np.asarray(levels > full / 2)


def _values(levels: Grey) -> list[int]:
    return np.flatnonzero(Image.fromarray(levels).histogram()).tolist()


def _second_plateau(levels: Grey, brightest: int) -> int | None:
    """Find a class that blur or JPEG has hidden: an even area well below the brightest marks."""
    is_even = cv2.morphologyEx(levels, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)) <= 4
    even = levels[is_even & (levels > RIPPLE_LEVELS) & (levels < brightest - 40)]
    if len(even) < 100 or np.mean(np.abs(even - np.median(even)) <= 3) < 0.8:
        return None
    return int(np.median(even))
