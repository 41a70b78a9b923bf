"""Choosing a clip's frames so that they overlap as photos of a wall would."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from cracktrace.core.arrays import Floats
from cracktrace.core.errors import ImageError
from cracktrace.core.resizing import shrink
from cracktrace.sources.video import read_frame

_LOOKS_PER_S, _SMALL_PX = 10, 384
# The next frame is the sharpest of those that have moved between these shares of the picture.
_MIN_SHIFT, _MAX_SHIFT = 0.2, 0.4
# A walk towards the wall, or a turn, changes the view without shifting it.
_MIN_LIKENESS, _MIN_RESPONSE = 0.5, 0.1


def choose_overlapping(path: Path, stamps: Sequence[int], times_s: Floats) -> list[int]:
    """Return the frames' numbers. A damaged frame is among them, so that its failure is told."""
    looks = np.unique(np.floor(times_s * _LOOKS_PER_S + 1e-6), return_index=True)[1].tolist()
    chosen: list[int] = []
    passed: list[tuple[float, int, Floats, Floats]] = []
    key: Floats | None = None
    last: Floats | None = None
    key_xy = place_xy = np.zeros(2)
    for number in sorted({*looks, len(stamps) - 1}):
        try:
            small = _read_small(path, stamps[number])
        except ImageError:
            chosen.append(number)
            continue
        step_xy = None if last is None else _find_shift(last, small)
        last, place_xy = small, place_xy + (0 if step_xy is None else step_xy)
        shift = np.abs((place_xy - key_xy) / small.shape[::-1]).max()
        if key is None or step_xy is None or not _is_alike(key, small, place_xy - key_xy):
            chosen.append(number)
            key, key_xy, passed = small, place_xy, []
            continue
        if shift >= _MIN_SHIFT:
            passed.append((float(cv2.Laplacian(small, cv2.CV_32F).var()), number, small, place_xy))
        if passed and shift >= _MAX_SHIFT:
            _, sharpest, key, key_xy = max(passed, key=lambda one: one[:2])
            chosen.append(sharpest)
            passed = []
    has_moved_on = np.abs(place_xy - key_xy).max() > 2
    return sorted({*chosen, *[len(stamps) - 1] * bool(has_moved_on)})


def _read_small(path: Path, stamp: int) -> Floats:
    rgb = read_frame(path, stamp)[0]
    grey = cv2.cvtColor(shrink(rgb, _SMALL_PX / max(rgb.shape[:2])), cv2.COLOR_RGB2GRAY)
    return grey.astype(np.float32)


def _find_shift(before: Floats, after: Floats) -> Floats | None:
    if before.shape != after.shape or min(before.shape) < 2:
        return None
    window = cv2.createHanningWindow(before.shape[::-1], cv2.CV_32F)
    shift_xy, response = cv2.phaseCorrelate(before - before.mean(), after - after.mean(), window)
    return np.array(shift_xy) if response >= _MIN_RESPONSE else None


def _is_alike(key: Floats, frame: Floats, shift_xy: Floats) -> bool:
    """Say whether the two still show the same where they overlap, at a coarse scale."""
    (x, y), (height, width) = np.rint(shift_xy).astype(int).tolist(), key.shape
    if 2 * abs(x) > width or 2 * abs(y) > height:
        return False
    one, other = (
        cv2.GaussianBlur(own[max(0, dy) : height + dy, max(0, dx) : width + dx], (0, 0), 4)
        for own, dx, dy in ((key, -x, -y), (frame, x, y))
    )
    return bool(cv2.matchTemplate(one, other, cv2.TM_CCOEFF_NORMED)[0, 0] >= _MIN_LIKENESS)
