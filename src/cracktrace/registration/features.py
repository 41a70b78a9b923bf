"""What is kept of a photo so that it can be registered without being read again."""

import io
from dataclasses import dataclass
from typing import NamedTuple, Self

import cv2
import numpy as np
import simplejpeg

from cracktrace.core.arrays import Floats, Grey, Ints, Mask, Rgb
from cracktrace.core.homography import resizing, transform
from cracktrace.core.polylines import pixels_under
from cracktrace.core.resizing import shrink

MIN_PIXELS = 640 * 480
"""Smaller pictures are crops, and are not searched for overlaps."""

_TEXTURE_PIXELS = 1_100_000
# SIFT doubles what it is given. Three times as many took three times as long, for few more pairs.
_SIFT_PIXELS = 130_000
_MAX_KEYPOINTS = 1500
# Plain concrete has little contrast: OpenCV's default finds nothing on it.
_MIN_CONTRAST = 0.01
_CELLS_PER_SIDE = 8
_CONTRAST_WINDOW_PX = 41
# In grey levels. Without it, the noise of a blank surface would be raised to full contrast.
_NOISE_FLOOR = 1.5


class Keypoints(NamedTuple):
    """SIFT keypoints, spread over the photo, the strongest of each part first.

    Attributes:
        frames: (N, 4) x, y and diameter in the photo's pixels, and direction in radians.
        descriptors: (N, 128) uint8 RootSIFT.
    """

    frames: Floats
    descriptors: Ints


@dataclass(frozen=True, slots=True, eq=False)
class Features:
    """
    Attributes:
        size_px: The photo's width and height.
        texture_jpeg: A grey copy of about a megapixel, on which matches are checked and refined.
    """

    size_px: tuple[int, int]
    keypoints: Keypoints
    texture_jpeg: bytes

    def read_texture(self) -> Grey:
        return np.asarray(simplejpeg.decode_jpeg(self.texture_jpeg, "GRAY")[..., 0])

    def to_bytes(self) -> bytes:
        stream = io.BytesIO()
        for array in (self.size_px, *self.keypoints):
            np.save(stream, array)
        return stream.getvalue() + self.texture_jpeg

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        stream = io.BytesIO(stored)
        size_px, frames, descriptors = (np.load(stream) for _ in range(3))
        return cls(tuple(size_px.tolist()), Keypoints(frames, descriptors), stream.read())


def find_features(photo: Rgb | Grey, hidden: Mask | None = None) -> Features:
    """Describe a photo. What is ``hidden``, such as a marker card, is no evidence of anything."""
    grey = photo if photo.ndim == 2 else cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)
    size_px = grey.shape[1], grey.shape[0]
    texture = _shrink(grey, _TEXTURE_PIXELS)
    if hidden is not None:
        is_hidden = _shrink(hidden.view(np.uint8) * np.uint8(255), _TEXTURE_PIXELS) > 0
        texture = np.where(is_hidden, np.uint8(texture.mean()), texture)
    small = _shrink(texture, _SIFT_PIXELS)
    frames, descriptors = _detect(normalise_contrast(small, _CONTRAST_WINDOW_PX))
    to_photo = resizing((small.shape[1], small.shape[0]), size_px)
    frames[:, :2], frames[:, 2] = transform(to_photo, frames[:, :2]), frames[:, 2] * to_photo[0, 0]
    if hidden is not None:
        is_shown = ~hidden[pixels_under(frames[:, :2], hidden.shape)]
        frames, descriptors = frames[is_shown], descriptors[is_shown]
    jpeg = simplejpeg.encode_jpeg(np.ascontiguousarray(texture)[..., None], 88, "GRAY")
    return Features(size_px, Keypoints(frames, descriptors), bytes(jpeg))


def normalise_contrast(grey: Grey, window_px: int) -> Grey:
    """Give every part of a picture the same brightness and contrast, whatever lit it."""
    window, levels = (window_px, window_px), grey.astype(np.float32)
    detail = levels - cv2.blur(levels, window)
    spread = cv2.blur(np.abs(detail), window) + _NOISE_FLOOR
    return np.asarray(cv2.add(cv2.divide(detail, spread, scale=28), 128, dtype=cv2.CV_8U))


def _shrink(grey: Grey, max_pixels: int) -> Grey:
    return shrink(grey, (max_pixels / grey.size) ** 0.5)


def _detect(grey: Grey) -> Keypoints:
    sift = cv2.SIFT.create(_MAX_KEYPOINTS, 3, _MIN_CONTRAST, 10, 1.6, True)
    found, descriptors = sift.detectAndCompute(grey, None)
    if not found:
        return Keypoints(np.empty((0, 4), np.float32), np.empty((0, 128), np.uint8))
    table = np.array([(*k.pt, k.size, np.radians(k.angle), k.response) for k in found], np.float32)
    order = _spread(table[:, :2] / grey.shape[::-1], table[:, 4])[:_MAX_KEYPOINTS]
    shares = descriptors[order] / np.maximum(descriptors[order].sum(axis=1, keepdims=True), 1)
    return Keypoints(table[order, :4], np.minimum(512 * np.sqrt(shares), 255).astype(np.uint8))


def _spread(places: Floats, strengths: Floats) -> Ints:
    """Order points so that each cell of the picture gives its strongest before any its second."""
    cells = (places * _CELLS_PER_SIDE).astype(int) @ (1, _CELLS_PER_SIDE + 1)
    order = np.lexsort((-strengths, cells))
    ranks = np.arange(len(order)) - np.searchsorted(cells[order], cells[order])
    return np.asarray(order[np.argsort(ranks, kind="stable")])
