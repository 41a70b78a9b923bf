"""What a camera does to a scene: blur, noise, rounding and JPEG."""

import io

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image

from cracktrace.core.arrays import Floats, Rgb
from cracktrace.research.synthetic.placement import in_three_channels


def photograph(
    rng: Generator,
    canvas: Floats,
    *,
    blur_px: float = 0.7,
    noise_levels: float = 1.5,
    jpeg_quality: int | None = None,
) -> Rgb:
    """Turn a float canvas into an 8-bit photo. Blur and noise are standard deviations."""
    if blur_px > 0:
        canvas = cv2.GaussianBlur(canvas, (0, 0), blur_px)
    noise = noise_levels * rng.standard_normal((*canvas.shape[:2], 1), dtype=np.float32)
    photo: Rgb = np.clip(canvas + in_three_channels(noise) + 0.5, 0, 255).astype(np.uint8)
    return photo if jpeg_quality is None else compress(photo, jpeg_quality)


def compress(photo: Rgb, jpeg_quality: int) -> Rgb:
    file = io.BytesIO()
    Image.fromarray(photo).save(file, "JPEG", quality=jpeg_quality)
    return np.array(Image.open(file))
