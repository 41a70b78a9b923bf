"""Random views of a photo: framing, light and camera."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from cracktrace.core.arrays import Floats, Grey, Ints, Rgb
from cracktrace.research.synthetic.camera import compress, photograph
from cracktrace.research.synthetic.finishes import add_scan_lines
from cracktrace.research.synthetic.noise import clouds, log_uniform
from cracktrace.research.synthetic.placement import relight
from cracktrace.research.training.data.areas import SURFACE, AreaCodes, find_present
from cracktrace.research.training.data.labels import BACKGROUND, CRACK, FALSE_ALARM, SEALED
from cracktrace.research.training.data.photo_cache import LabelledPhoto

_LUMA, _WARMTH = np.array([0.299, 0.587, 0.114]), np.array([1, 0.3, -1.3])


class Cutting(NamedTuple):
    """A crop on which more can be painted."""

    canvas: Floats
    label: Grey
    areas: AreaCodes


def pick_focus(rng: Generator, photo: LabelledPhoto, area_kinds: Sequence[str]) -> Ints:
    """Return the flat places of one of the things that a photo's label marks, if it has any."""
    label = photo.label
    marked = [label == CRACK, (label == FALSE_ALARM) | (label == SEALED)]
    # Kind by kind, or a pothole would be lost beside a lane of alligator cracking.
    marked += [find_present(photo.areas, n) for n, kind in enumerate(area_kinds) if kind != SURFACE]
    choices = [own for own in marked if own.any()] or marked
    return np.flatnonzero(choices[rng.integers(len(choices))])


def crop_at_random(
    rng: Generator, photo: LabelledPhoto, size_px: int, *, zoom: float, focus: Ints | None = None
) -> Cutting:
    """Cut a turned, mirrored and zoomed square, more often than not near a place in ``focus``."""
    rgb, label = photo.rgb, photo.label
    centre_xy = rng.uniform(0.05, 0.95, 2) * label.shape[::-1]
    if focus is not None and len(focus) and rng.random() < 0.7:
        row, column = divmod(int(rng.choice(focus)), label.shape[1])
        centre_xy = (column, row) + rng.uniform(-0.35, 0.35, 2) * size_px / zoom
    degrees = rng.uniform(0, 360) if rng.random() < 0.6 else 90.0 * rng.integers(4)
    matrix: Floats = cv2.getRotationMatrix2D(tuple(centre_xy), degrees, zoom)
    matrix[:, 2] -= centre_xy
    if rng.random() < 0.2:  # A surface seen at a slant.
        matrix[1] *= log_uniform(rng, 0.4, 1)
    matrix[:, 2] += size_px / 2

    areas = cv2.warpAffine(
        photo.areas, matrix, (size_px, size_px), None, cv2.INTER_NEAREST, cv2.BORDER_REFLECT
    )
    rgb, label, matrix = _cut_source(rgb, label, matrix, size_px)

    def warped(image: Floats, method: int) -> Floats:
        return cv2.warpAffine(image, matrix, (size_px, size_px), flags=method)

    crop_label = warped(label, cv2.INTER_NEAREST).astype(np.uint8)
    crop_label[crop_label == CRACK] = BACKGROUND
    # Below one half, so that a thin label survives shrinking in one piece.
    crop_label[warped((label == CRACK) * np.uint8(255), cv2.INTER_LINEAR) > 110] = CRACK
    if zoom < 0.7:  # Warping does not average the pixels that it skips.
        rgb = cv2.GaussianBlur(rgb, (0, 0), 0.35 / zoom)
    crop = warped(rgb, cv2.INTER_CUBIC)
    step = int(rng.choice([-1, 1]))
    return Cutting(
        crop[:, ::step].astype(np.float32),
        crop_label[:, ::step].copy(),
        areas[:, ::step].astype(np.int16),
    )


def _cut_source(rgb: Rgb, label: Grey, matrix: Floats, size_px: int) -> tuple[Rgb, Grey, Floats]:
    """Return what a crop covers, mirrored beyond the photo's edges, and its map to the crop.

    OpenCV's cubic warp mirrors only so far, and would part the photo from its label.
    """
    corners_xy = size_px * np.array([[0, 0], [0, 1], [1, 0], [1, 1]]) - matrix[:, 2]
    corners_xy = np.linalg.solve(matrix[:, :2], corners_xy.T).astype(int)
    first_xy, stop_xy = corners_xy.min(axis=1) - 4, corners_xy.max(axis=1) + 5
    (left, top), (right, below) = (-first_xy).clip(0), (stop_xy - label.shape[::-1]).clip(0)
    (x, y), (width, height) = first_xy.clip(0), stop_xy - first_xy
    rgb, label = (
        cv2.copyMakeBorder(one, top, below, left, right, cv2.BORDER_REFLECT)[y:, x:][
            :height, :width
        ]
        for one in (rgb, label)
    )
    return rgb, label, np.c_[matrix[:, :2], matrix[:, 2] + matrix[:, :2] @ first_xy]


def expose_at_random(rng: Generator, canvas: Floats, *, blur_px: float) -> Rgb:
    """Photograph a canvas in other light, with another camera."""
    mean = float(canvas[::4, ::4].mean())
    saturation = 0.0 if rng.random() < 0.14 else rng.uniform(0.5, 1.4)
    contrast = log_uniform(rng, 0.65, 1.4)
    brightest = min(1.5, max(1.0, 205 / max(mean, 1)))
    gains = log_uniform(rng, 0.55 if rng.random() < 0.9 else 0.3, brightest) * np.ones(3)
    tint = rng.normal(0, 0.12) * _WARMTH if rng.random() < 0.25 else 0
    gains *= np.exp(saturation * (tint + rng.normal(0, 0.03, 3)))
    mixing = contrast * (saturation * np.eye(3) + (1 - saturation) * _LUMA)
    matrix = gains[:, None] * np.c_[mixing, np.full(3, mean * (1 - contrast))]
    canvas = cv2.transform(canvas.astype(np.float32, copy=False), matrix)
    relight(canvas, 1 + rng.uniform(0, 0.14) * clouds(rng, canvas.shape, 300, 1))
    if saturation == 0 and rng.random() < 0.3:
        add_scan_lines(rng, canvas)
    noise_levels = log_uniform(rng, 0.3, 6 if rng.random() < 0.3 else 2)
    photo = photograph(rng, canvas, blur_px=blur_px, noise_levels=noise_levels)
    if rng.random() < 0.25:  # Cameras smooth their noise away, and then sharpen.
        photo = cv2.GaussianBlur(photo, (0, 0), rng.uniform(0.4, 0.8))
        amount, soft = rng.uniform(0.5, 2), cv2.GaussianBlur(photo, (0, 0), rng.uniform(1, 2.2))
        photo = cv2.addWeighted(photo, 1 + amount, soft, -amount, 0)
    return compress(photo, int(rng.integers(45, 97))) if rng.random() < 0.7 else photo
