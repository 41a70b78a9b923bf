"""Random cracks on a given surface, for training.

``blur_px`` is the blur that the camera will add. A crack is painted just deep enough to outlast it.
"""

import cv2
import numpy as np
from numpy.random import Generator

from cracktrace.core.arrays import Floats, Mask
from cracktrace.research.synthetic.crack_painting import (
    paint_cracks,
    paint_fretting,
    paint_hairlines,
    paint_ravelled,
    paint_split,
)
from cracktrace.research.synthetic.crack_shapes import (
    foreshorten,
    grow_arc,
    grow_crack_network,
    grow_crack_pattern,
    grow_lone_crack,
    open_crack,
    roughen,
    stagger,
)
from cracktrace.research.synthetic.markings import mark_crack
from cracktrace.research.synthetic.noise import clouds, log_uniform
from cracktrace.research.synthetic.placement import cover
from cracktrace.research.synthetic.stains import spread_along, stain_along
from cracktrace.research.synthetic.strokes import Stroke, draw


def add_random_cracks(rng: Generator, canvas: Floats, blur_px: float = 0.7) -> Mask:
    """Paint a crack network that a person could see on this surface."""
    roughness = roughness_of(canvas)
    if rng.random() < 0.24:  # Or shadows and sealant would teach that nothing wide is a crack.
        return _add_wide_crack(rng, canvas)
    if roughness < 0.04 and rng.random() < 0.1:
        return _add_grimy_crack(rng, canvas, blur_px)
    if rng.random() < (0.58 if roughness < 0.04 else 0.15):
        return _add_hairlines(rng, canvas, blur_px)
    if roughness > 0.06 and rng.random() < 0.45:
        strokes = grow_crack_network(rng, canvas.shape, log_uniform(rng, 7, 50))
        return paint_ravelled(rng, canvas, strokes[:3])
    width_px = log_uniform(rng, 0.8 + 6 * roughness, 7 if rng.random() < 0.65 else 32)
    strokes = _pick_strokes(rng, canvas.shape, width_px)
    if roughness > 0.04 and width_px < 12 and rng.random() < 0.3:
        strokes = foreshorten(strokes, log_uniform(rng, 0.2, 0.6))
    if width_px < 14:
        _add_surroundings(rng, canvas, strokes)
    if rng.random() < 0.1:
        return _add_clean_opening(rng, canvas, strokes[0])
    return paint_cracks(rng, canvas, strokes, darkness=_darkness(rng, roughness, width_px))


def add_brittle_crack(
    rng: Generator, canvas: Floats, blur_px: float = 0.7, toe_xy: Floats | None = None
) -> Mask:
    """Paint the smooth, fine crack of steel or glaze; along a weld's toe, if one is given."""
    width_px = log_uniform(rng, 0.8, 7)
    stroke = grow_lone_crack(
        rng, canvas.shape, width_px, log_uniform(rng, 90, 1400), smooth=rng.random() < 0.55
    )
    if toe_xy is None and rng.random() < 0.5:
        arc_xy = grow_arc(rng, canvas.shape, log_uniform(rng, 180, 1400))
        stroke = open_crack(rng, arc_xy, width_px, tapers=(True, True))
        stroke = Stroke(arc_xy, (stroke.width_px + width_px) / 2)
    if toe_xy is not None:
        count, middle = len(stroke.points_xy), len(toe_xy) // 2
        line_xy = toe_xy[max(0, middle - count // 2) : middle + count // 2]
        line_xy = roughen(rng, line_xy, log_uniform(rng, 0.2, 2.5))
        stroke = open_crack(rng, line_xy, width_px, tapers=(True, True))
    is_rusty = rng.random() < 0.3
    if is_rusty and rng.random() < 0.6:
        stain_along(rng, canvas, [stroke], rusty=True)
    contrast = log_uniform(
        rng, np.clip(1.3 * faintest_contrast(canvas, width_px, blur_px), 0.22, 0.7), 0.95
    )
    if not is_rusty and rng.random() < np.interp(canvas.mean(), (70, 170), (0.65, 0)):
        contrast *= -log_uniform(rng, 1.2, 200 / canvas.mean() + 0.2)  # Fresh metal catches light.
    elif rng.random() < 0.45:
        paint_fretting(rng, canvas, stroke)
        contrast *= rng.uniform(0.4, 1)  # The dust may show more than the crack does.
    if rng.random() < 0.35:
        mark_crack(rng, canvas, stroke)
    return paint_hairlines(rng, canvas, [stroke], contrast=contrast, rusty=is_rusty)


def _add_wide_crack(rng: Generator, canvas: Floats) -> Mask:
    width_px = log_uniform(rng, *(7, 30) if rng.random() < 0.45 else (25, max(45, len(canvas) / 3)))
    kind = rng.random()
    if kind < 0.3:
        strokes = grow_crack_network(rng, canvas.shape, width_px)
        return paint_cracks(rng, canvas, strokes[:2], darkness=rng.uniform(0.6, 0.97))
    jagged_px = log_uniform(rng, 1, width_px / 2)
    smooth = rng.random() < 0.4
    line = grow_lone_crack(rng, canvas.shape, jagged_px, 3 * max(canvas.shape), smooth=smooth)
    if kind < 0.6:
        return paint_split(rng, canvas, line.points_xy[::2], width_px)
    return _add_clean_opening(rng, canvas, Stroke.through(line.points_xy, width_px))


def _add_clean_opening(rng: Generator, canvas: Floats, line: Stroke) -> Mask:
    """A fresh crack is black and even, and only its wandering tells it from a cable."""
    even = Stroke.through(line.points_xy, max(1.5, float(np.median(line.width_px))))
    area = draw(canvas, even, np.full(3, canvas.mean() * rng.uniform(0.04, 0.3)))
    mask = np.zeros(canvas.shape[:2], bool)
    mask[area.pixels] = area.coverage > 0.3
    return mask


def _add_hairlines(rng: Generator, canvas: Floats, blur_px: float) -> Mask:
    width_px = log_uniform(rng, 0.7, 4)
    strokes = _pick_strokes(rng, canvas.shape, width_px)
    contrast = faintest_contrast(canvas, width_px, blur_px) * log_uniform(rng, 1, 3.5)
    if _add_surroundings(rng, canvas, strokes):
        contrast = 0.05 + 1.3 * contrast
    elif rng.random() < 0.16:  # Lime or dust has filled it.
        contrast *= -1.4
    return paint_hairlines(rng, canvas, strokes, contrast=float(np.clip(contrast, -1, 0.85)))


def _add_grimy_crack(rng: Generator, canvas: Floats, blur_px: float) -> Mask:
    """Paint a fine crack in a soft band of dirt, which shows more than the crack itself does."""
    width_px, band_px = log_uniform(rng, 1.5, 5), log_uniform(rng, 6, 26)
    line = grow_lone_crack(rng, canvas.shape, band_px, 2.5 * max(canvas.shape), smooth=False)
    band = spread_along([line], canvas.shape, band_px) ** rng.uniform(1, 2)
    band *= np.exp(rng.uniform(0.1, 0.35) * clouds(rng, canvas.shape, 3 * band_px, 4))
    dirt = canvas.mean() * rng.uniform(0.3, 0.7) * np.exp(rng.normal(0, 0.1) * np.array([1, 0, -1]))
    cover(canvas, dirt, np.clip(band * rng.uniform(0.5, 1.3), 0, 0.95))
    contrast = faintest_contrast(canvas, width_px, blur_px) * log_uniform(rng, 1, 5)
    crack = open_crack(rng, roughen(rng, line.points_xy, 1), width_px, tapers=(True, True))
    return paint_hairlines(rng, canvas, [crack], contrast=min(contrast, 0.8))


def _add_surroundings(rng: Generator, canvas: Floats, strokes: list[Stroke]) -> bool:
    """Paint what water and inspectors leave along a crack, and say whether it is stained."""
    if rng.random() < 0.06:
        mark_crack(rng, canvas, strokes[0])
    if is_stained := rng.random() < 0.28:
        stain_along(rng, canvas, strokes[:2])
    return is_stained


def faintest_contrast(canvas: Floats, width_px: float, blur_px: float) -> float:
    """Return the least contrast at which a hairline still shows against the blurred surface."""
    roughness = roughness_of(cv2.GaussianBlur(canvas, (0, 0), blur_px + 0.3))
    width_px = max(1, width_px)
    return float((0.028 + 3.6 * roughness) * np.hypot(width_px, 2.5 * blur_px) / width_px**1.15)


def _pick_strokes(rng: Generator, shape: tuple[int, ...], width_px: float) -> list[Stroke]:
    kind = rng.random()
    if width_px < 9 and kind < 0.1:
        return grow_crack_pattern(rng, shape, width_px)
    if width_px < 7 and kind < 0.22:
        length_px = rng.uniform(40, 130) + 4 * width_px
        return [grow_lone_crack(rng, shape, width_px, length_px, smooth=False)]
    if width_px < 14 and kind > 0.96:
        return [grow_lone_crack(rng, shape, width_px, 2 * max(shape[:2]), smooth=True)]
    main, *branches = grow_crack_network(rng, shape, width_px)
    return stagger(rng, main) if width_px < 9 and kind > 0.84 else [main, *branches]


def add_joint_crack(rng: Generator, canvas: Floats, corners_xy: Floats, joint_px: float) -> Mask:
    """Paint a crack that steps along a wall's joints, runs along one, or splits its bricks."""
    width_px, kind = max(1.5, joint_px * log_uniform(rng, 0.1, 1.3)), rng.random()
    if kind < 0.35:
        heading_xy = (1, 0) if kind < 0.15 else (rng.normal(0, 0.15), 1)
        reach_px = np.array([-1, 1]) * max(canvas.shape)
        corners_xy = corners_xy[len(corners_xy) // 2] + np.outer(reach_px, heading_xy)
    beside_xy = rng.uniform(-0.5, 0.5, 2) * (joint_px - width_px)
    line_xy = roughen(rng, corners_xy + beside_xy, 0.5 + joint_px * log_uniform(rng, 0.02, 0.2))
    stroke = open_crack(rng, line_xy, width_px, tapers=(False, False))
    return paint_cracks(rng, canvas, [stroke], darkness=rng.uniform(0.5, 0.95))


def roughness_of(canvas: Floats) -> float:
    """Return the fine texture's contrast as a share of the surface's brightness."""
    grey = canvas[..., 1]
    return min(0.3, float(np.abs(grey - cv2.blur(grey, (9, 9))).mean() / max(grey.mean(), 1)))


def _darkness(rng: Generator, roughness: float, width_px: float) -> float:
    # A crack lost in the texture would teach the network to guess.
    faintest = 0.1 + 3 * roughness + (0.16 if width_px < 1.5 or width_px > 6 else 0.06)
    return log_uniform(rng, min(faintest, 0.7), 0.97)
