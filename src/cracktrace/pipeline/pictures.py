"""The pictures that are stored with a result, encoded where the photo is at hand."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import cv2
import numpy as np
import simplejpeg

from cracktrace.core.arrays import Rgb
from cracktrace.core.cracks import Tracing
from cracktrace.core.measurement import (
    CRACK_FREE_PREVIEW_PX,
    PREVIEW_PX,
    CloseUps,
    close_up_side_px,
    doubtful_side_px,
    select_listed,
)
from cracktrace.core.pyramid import halve
from cracktrace.core.resizing import shrink

_CLOSE_UP_PX = 200

WindowReader: TypeAlias = Callable[[range, range], Rgb]
"""Gives the pixels in these rows and columns."""


def encode_preview(rgb: Rgb, *, has_cracks: bool = True) -> bytes:
    longest_px = PREVIEW_PX if has_cracks else CRACK_FREE_PREVIEW_PX
    if (factor := longest_px / max(rgb.shape[:2])) < 1:
        size_px = [max(1, round(side * factor)) for side in rgb.shape[1::-1]]
        while max(rgb.shape[:2]) >= 2 * longest_px:
            rgb = halve(rgb)
        # By less than half, this looks like the exact mean, and is quicker.
        rgb = cv2.resize(rgb, size_px, interpolation=cv2.INTER_LINEAR)
    return encode_jpeg(rgb, quality=82)


def cut_listed(
    cracks: Sequence[Tracing], read: WindowReader, size_px: tuple[int, int]
) -> dict[int, CloseUps]:
    return {crack.number: cut_close_ups(crack, read, size_px) for crack in select_listed(cracks)}


def cut_close_ups(crack: Tracing, read: WindowReader, size_px: tuple[int, int]) -> CloseUps:
    """Picture a crack at its greatest width, and at its doubtful one."""
    sound = cut_square(read, size_px, crack.widest_xy, close_up_side_px(crack.width_max_px))
    if (width := crack.width_doubtful) is None or width.xy is None:
        return CloseUps(sound)
    return CloseUps(sound, cut_square(read, size_px, width.xy, doubtful_side_px(width.px)))


def cut_square(
    read: WindowReader, size_px: tuple[int, int], centre_xy: tuple[float, float], side_px: int
) -> bytes:
    left, top = (round(centre) - side_px // 2 for centre in centre_xy)
    columns, rows = (
        range(max(0, start), min(start + side_px, end))
        for start, end in zip((left, top), size_px, strict=True)
    )
    square = np.full((side_px, side_px, 3), 238, np.uint8)
    place = square[rows.start - top :, columns.start - left :]
    place[: len(rows), : len(columns)] = read(rows, columns)
    return encode_jpeg(shrink_to_fit(square, _CLOSE_UP_PX), quality=92)


def window_reader(rgb: Rgb) -> WindowReader:
    return lambda rows, columns: rgb[rows.start : rows.stop, columns.start : columns.stop]


def shrink_to_fit(rgb: Rgb, longest_px: int) -> Rgb:
    return shrink(rgb, longest_px / max(rgb.shape[:2]))


def encode_jpeg(rgb: Rgb, *, quality: int) -> bytes:
    pixels = np.ascontiguousarray(rgb)
    return bytes(simplejpeg.encode_jpeg(pixels, quality, colorsubsampling="420"))
