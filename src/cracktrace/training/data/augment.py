"""Random views of a photo: framing, light and camera."""

import cv2
import numpy as np
from numpy.random import Generator

from cracktrace.core.arrays import Floats, Grey, Rgb
from cracktrace.synthetic.camera import photograph
from cracktrace.synthetic.finishes import add_scan_lines
from cracktrace.synthetic.noise import clouds, log_uniform
from cracktrace.training.data.labels import BACKGROUND, CRACK, FALSE_ALARM


def crop_at_random(
    rng: Generator, rgb: Rgb, label: Grey, size_px: int, *, zoom: float
) -> tuple[Floats, Grey]:
    """Cut a turned, mirrored and zoomed square, more often than not near a crack or false alarm."""
    centre_xy = rng.uniform(0.1, 0.9, 2) * label.shape[::-1]
    crack, false_alarm = (np.flatnonzero(label == kind) for kind in (CRACK, FALSE_ALARM))
    if len(false_alarm) and (not len(crack) or rng.random() < 0.5):
        crack = false_alarm
    if len(crack) and rng.random() < 0.7:
        row, column = divmod(int(rng.choice(crack)), label.shape[1])
        centre_xy = (column, row) + rng.uniform(-0.35, 0.35, 2) * size_px / zoom
    degrees = rng.uniform(0, 360) if rng.random() < 0.6 else 90.0 * rng.integers(4)
    matrix: Floats = cv2.getRotationMatrix2D(tuple(centre_xy), degrees, zoom)
    matrix[:, 2] += size_px / 2 - centre_xy

    def warped(image: Floats, method: int) -> Floats:
        size = (size_px, size_px)
        return cv2.warpAffine(image, matrix, size, flags=method, borderMode=cv2.BORDER_REFLECT)

    crop_label = warped(label, cv2.INTER_NEAREST).astype(np.uint8)
    crop_label[crop_label == CRACK] = BACKGROUND
    # Below one half, so that a thin label survives shrinking in one piece.
    crop_label[warped((label == CRACK) * np.uint8(255), cv2.INTER_LINEAR) > 110] = CRACK
    if zoom < 0.7:  # Warping does not average the pixels that it skips.
        rgb = cv2.GaussianBlur(rgb, (0, 0), 0.35 / zoom)
    crop = warped(rgb, cv2.INTER_CUBIC)
    step = int(rng.choice([-1, 1]))
    return crop[:, ::step].astype(np.float32), crop_label[:, ::step].copy()


def expose_at_random(rng: Generator, canvas: Floats, *, blur_px: float) -> Rgb:
    """Photograph a canvas in other light, with another camera."""
    grey = cv2.cvtColor(canvas, cv2.COLOR_RGB2GRAY)[..., None]
    saturation = 0.0 if rng.random() < 0.16 else rng.uniform(0.5, 1.4)
    canvas = grey + (canvas - grey) * saturation
    mean = float(grey.mean())
    canvas = mean + (canvas - mean) * log_uniform(rng, 0.6, 1.4)
    gain = log_uniform(rng, 0.55, min(1.5, max(1.0, 225 / max(mean, 1))))
    canvas *= (gain * (1 + 0.04 * rng.standard_normal(3) * saturation)).astype(np.float32)
    canvas *= (1 + rng.uniform(0, 0.12) * clouds(rng, canvas.shape, 200, 1))[..., None]
    if saturation == 0 and rng.random() < 0.5:
        add_scan_lines(rng, canvas)
    if rng.random() < 0.2:  # Phones sharpen.
        canvas += rng.uniform(0.3, 1.2) * (canvas - cv2.GaussianBlur(canvas, (0, 0), 1.5))
    return photograph(
        rng,
        canvas,
        blur_px=blur_px,
        noise_levels=log_uniform(rng, 0.4, 6 if rng.random() < 0.4 else 2.5),
        jpeg_quality=int(rng.integers(40, 96)) if rng.random() < 0.5 else None,
    )
