"""What the gauge and the dips read every four pixels along a crack's lines."""

from collections.abc import Callable, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np
from scipy.special import expit

from cracktrace.core.arrays import Floats, Grey, Mask
from cracktrace.core.polylines import resample, tangents
from cracktrace.core.pyramid import halve
from cracktrace.geometry.dips import refine_widths
from cracktrace.geometry.strips import STATION_PX, STRIP_PX, straighten

Gauge: TypeAlias = Callable[[Grey], Floats]
"""Maps a (96, L) strip to (4, L / 4) values: low, best and high ln(1 + width), and the log-odds
that there is an opening."""

# The gauge sees this far along a strip. A wider opening than this is read at a smaller size.
_CONTEXT_PX, _WIDEST_PX = 40, 48
# Short strips are read end to end, about this much at a time, as every call has a fixed cost.
_BATCH_PX = 3000


class Course(NamedTuple):
    """A line in a photo, with the mask's width at each of its points."""

    grey: Grey
    line_xy: Floats
    mask_px: Floats

    def shrink(self, factor: int) -> "Course":
        """Return it in the part of the photo around it, at this many times smaller."""
        if factor == 1:
            return self
        line_xy = self.line_xy
        margin_px = factor * STRIP_PX + 2 * max(self.mask_px.max(), 4 * _WIDEST_PX)
        left, top = np.maximum(line_xy.min(axis=0) - margin_px, 0).astype(int) // factor * factor
        right, bottom = (line_xy.max(axis=0) + margin_px).astype(int)
        small = self.grey[top:bottom, left:right]
        for _ in range(factor.bit_length() - 1):
            small = halve(small)
        small_xy = resample((line_xy - (left, top) + 0.5) / factor - 0.5)
        return Course(small, small_xy, stretch(self.mask_px, len(small_xy)) / factor)


def read_stations(courses: Sequence[Course], gauge: Gauge) -> list[Floats]:
    """Return (4, N) low, best and high widths, and the probability of an opening, for each."""
    stops_px = np.cumsum([len(one.line_xy) + 2 * _CONTEXT_PX for one in courses])
    batches = groupby(range(len(courses)), lambda number: stops_px[number] // _BATCH_PX)
    found = [own for _, batch in batches for own in _read_batch([courses[n] for n in batch], gauge)]
    return [_widen(*pair, gauge) for pair in zip(courses, found, strict=True)]


def stretch(values: Floats, count: int) -> Floats:
    """Return so many of the values along a line, evenly spaced."""
    places = np.arange(1, 2 * count, 2) * values.shape[-1] // (2 * count)
    return np.asarray(values.take(places, axis=-1))


def _read_batch(courses: Sequence[Course], gauge: Gauge) -> list[Floats]:
    strips = [
        cv2.copyMakeBorder(
            straighten(grey, line_xy),
            *(0, 0, _CONTEXT_PX, _CONTEXT_PX + -len(line_xy) % STATION_PX),
            cv2.BORDER_REFLECT,
        )
        for grey, line_xy, _ in courses
    ]
    raw, context = gauge(strip := np.hstack(strips)), _CONTEXT_PX // STATION_PX
    stops = np.cumsum([0, *(own.shape[1] // STATION_PX for own in strips)]).tolist()
    spans = [slice(start + context, stop - context) for start, stop in pairwise(stops)]
    stations = np.vstack([np.expm1(raw[:3]).clip(0.05), expit(raw[3:])])
    stations[1] = refine_widths(strip, stations[1], stations[2], spans)
    for (grey, line_xy, _), span in zip(courses, spans, strict=True):
        stations[3, span] *= _has_both_banks(line_xy, stations[1, span], grey.shape)
    return [stations[:, span] for span in spans]


def _widen(course: Course, stations: Floats, gauge: Gauge) -> Floats:
    """Read at half the size where the opening may be wider than the gauge sees."""
    # The mask may be a thin line down an opening that fills the whole strip.
    is_wide = np.maximum(stretch(course.mask_px, stations.shape[1]), stations[1]) > _WIDEST_PX
    may_be_wider = is_wide.any() or stations[3].mean() < 0.5
    if not may_be_wider or min(len(course.line_xy), *course.grey.shape) < 2 * _WIDEST_PX:
        return stations
    coarse = stretch(read_stations([course.shrink(2)], gauge)[0], stations.shape[1])
    coarse[:3] *= 2
    is_seen_whole = (coarse[1] > _WIDEST_PX) & (coarse[3] > 0.5)
    return np.where((is_wide | (stations[3] < 0.5)) & is_seen_whole, coarse, stations)


def _has_both_banks(line_xy: Floats, widths_px: Floats, shape: tuple[int, ...]) -> Mask:
    """Say for each station whether the opening lies within the picture from side to side."""
    across_xy = np.abs(tangents(line_xy)[::STATION_PX, ::-1]) * (widths_px[:, None] / 2 + 1)
    middles_xy = line_xy[::STATION_PX]
    to_edge_xy = np.minimum(middles_xy, np.array(shape[::-1]) - 1 - middles_xy) + 1
    return np.asarray((across_xy <= to_edge_xy).all(axis=1))
