"""Thinning a mask to lines one pixel wide."""

from itertools import cycle

import cv2
import numpy as np

from cracktrace.core.arrays import Floats, Ints, Mask
from cracktrace.core.blocks import REACH_PX, apply_by_blocks

_PINHOLE_AREA_PX2 = 12
_LARGEST_FLAW_PX = 100
# The bit that a pixel has in the ring of each of its neighbours.
_SEEN_FROM_RING = np.roll(np.uint8(1) << np.arange(8, dtype=np.uint8), 4)


def half_widths_px(mask: Mask) -> Floats:
    """Return each pixel's distance from the mask's edge. The photo's border is no edge."""
    is_deep = False

    def measure(window: Mask) -> Floats:
        nonlocal is_deep
        insets_px = _measure_insets(window)
        is_deep |= window.shape != mask.shape and bool(insets_px.max() >= REACH_PX - 1)
        return insets_px

    insets_px = apply_by_blocks(measure, mask, np.float32)
    return _measure_insets(mask) if is_deep else insets_px


def _measure_insets(mask: Mask) -> Floats:
    distance_px: Floats = cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)
    distance_px -= 0.5
    return np.asarray(np.clip(distance_px, 0, min(mask.shape), out=distance_px))


def without_pinholes(mask: Mask) -> Mask:
    """Fill holes smaller than the crack around them is wide: they are debris, not loops."""
    filled = mask.copy()
    outlines, family = cv2.findContours(
        mask.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE
    )
    for number, outline in enumerate(outlines):
        x, y, width, height = cv2.boundingRect(outline)
        if family[0, number, 3] < 0 or max(width, height) > _LARGEST_FLAW_PX + 2:
            continue
        inside = np.zeros((height, width), np.uint8)
        cv2.drawContours(inside, [outline], 0, 1, cv2.FILLED, offset=(-x, -y))
        box = np.s_[y : y + height, x : x + width]
        is_hole = inside.view(bool) & ~mask[box]
        area_px2 = int(is_hole.sum())
        pad = int(area_px2**0.5)
        window = np.s_[max(0, y - pad) : y + height + pad, max(0, x - pad) : x + width + pad]
        is_flaw = area_px2 <= max(_PINHOLE_AREA_PX2, (2 * half_widths_px(mask[window]).max()) ** 2)
        # An island in the hole is a crack of its own, which filling would swallow.
        if is_flaw and cv2.connectedComponents((~is_hole).view(np.uint8))[0] == 2:
            filled[box] |= is_hole
    return filled


def thin(mask: Mask) -> Mask:
    """Thin by Guo and Hall's two-pass rule, which keeps every piece and every loop.

    Library versions sweep the whole image once per layer peeled, so one wide crack costs
    seconds in a large photo. This one visits only the pixels on the shrinking edge.
    """
    padded = np.pad(mask, 1)
    thin_in_place(padded, np.flatnonzero(padded))
    return padded[1:-1, 1:-1]


def thin_in_place(padded: Mask, places: Ints) -> None:
    """``padded`` has a clear border, and ``places`` are the flat indices of all its pixels."""
    pixels, stride = padded.view(np.uint8).ravel(), padded.shape[1]
    # Clockwise from north.
    ring = np.array([-stride, 1 - stride, 1, stride + 1, stride, stride - 1, -1, -stride - 1])
    # Each pixel's ring is kept as a byte, and changed as its neighbours go.
    rings = np.zeros(len(pixels), np.uint8)
    rings[places] = sum(pixels.take(places + step) << bit for bit, step in enumerate(ring))
    # A pixel may go only if its ring has changed in one of the last two passes.
    earlier = latest = places[rings.take(places) < 255]
    for is_removable in cycle(_REMOVABLE):
        if not len(edge := np.concatenate([earlier, latest])):
            break
        edge = edge.compress(is_removable.take(rings.take(edge)) & pixels.take(edge).view(bool))
        edge.sort()  # Several times quicker than np.unique's hashing.
        removed = edge.compress(edge != np.concatenate([edge[1:], [-1]]))
        pixels[removed] = 0
        exposed = ring[:, None] + removed
        np.subtract.at(rings, exposed.ravel(), _SEEN_FROM_RING.repeat(len(removed)))
        earlier, latest = latest, exposed.compress(pixels.take(exposed).view(bool).ravel())


def _removable_tables() -> list[Mask]:
    """Say for each of the 256 neighbourhoods whether its centre goes, in each pass."""
    ring = np.unpackbits(np.arange(256, dtype=np.uint8)[None], axis=0, bitorder="little") > 0
    sides, corners = ring[0::2], ring[1::2]
    next_sides = np.roll(sides, -1, axis=0)
    pieces = (~sides & (corners | next_sides)).sum(axis=0)
    neighbours = np.minimum((sides | corners).sum(axis=0), (corners | next_sides).sum(axis=0))
    is_redundant = (pieces == 1) & (neighbours >= 2) & (neighbours <= 3)
    north, north_east, east, south_east, south, south_west, west, north_west = ring
    return [
        is_redundant & ~((south | south_west | ~north_west) & west),
        is_redundant & ~((north | north_east | ~south_east) & east),
    ]


_REMOVABLE = _removable_tables()
