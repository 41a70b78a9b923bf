"""Every crack in a mask, traced and measured."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from cracktrace.core.arrays import Floats, Grey, Mask
from cracktrace.core.medians import median
from cracktrace.core.polylines import pixels_under
from cracktrace.core.results import Crack
from cracktrace.geometry.centre_line import centre_line
from cracktrace.geometry.graph import trace_skeleton
from cracktrace.geometry.skeleton import half_widths_px, thin, without_pinholes
from cracktrace.geometry.summary import LocalScale, summarised
from cracktrace.geometry.width import Reading, read_widths

# With fewer of its cross-sections readable, a crack's width is not the photo's to give.
_MIN_READABLE_SHARE = 0.2


@dataclass(frozen=True, slots=True, eq=False)
class Traced:
    """One connected piece of a mask. ``inside_xy`` is a pixel of it, or of a flaw filled in it."""

    readings: list[Reading]
    width_from_mask: bool
    leaves_photo: bool
    inside_xy: tuple[int, int]


def measure_cracks(
    mask: Mask, grey: Grey, *, hidden: Mask | None = None, local_scale: LocalScale | None = None
) -> tuple[Crack, ...]:
    """Return one crack per connected piece of the mask, longest first.

    A crack that reaches the ``hidden`` part of the photo counts as leaving it.
    """
    return numbered(
        summarised(
            piece.readings,
            width_from_mask=piece.width_from_mask,
            leaves_photo=piece.leaves_photo,
            local_scale=local_scale,
        )
        for piece in trace_pieces(mask, grey, hidden)
    )


def numbered(cracks: Iterable[Crack]) -> tuple[Crack, ...]:
    ordered = sorted(cracks, key=lambda crack: -crack.length_px)
    return tuple(replace(crack, number=number) for number, crack in enumerate(ordered, start=1))


def trace_pieces(mask: Mask, grey: Grey, hidden: Mask | None = None) -> list[Traced]:
    if not mask.any():
        return []
    solid = without_pinholes(mask)
    _, pieces = cv2.connectedComponents(solid.view(np.uint8), connectivity=8)
    at_border = set(np.concatenate([pieces[[0, -1]].ravel(), pieces[:, [0, -1]].ravel()]).tolist())
    if hidden is not None:
        beside = cv2.dilate(hidden.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
        at_border.update(pieces[beside & solid].tolist())
    half_width_px = half_widths_px(solid)
    paths = trace_skeleton(thin(solid), half_width_px)
    lines_xy = [centre_line(path, solid, half_width_px) for path in paths]
    radii_px = [np.maximum(half_width_px[pixels_under(line, grey.shape)], 0.5) for line in lines_xy]
    readings = read_widths(grey, lines_xy, radii_px)

    branches_of: dict[int, list[int]] = defaultdict(list)
    for branch, path in enumerate(paths):
        branches_of[int(pieces[path.pixels_xy[0, 1], path.pixels_xy[0, 0]])].append(branch)
    traced = []
    for piece, branches in branches_of.items():
        own, radii = [readings[n] for n in branches], [radii_px[n] for n in branches]
        readable = np.isfinite(np.concatenate([reading.width_px for reading in own]))
        if from_mask := bool(readable.mean() < _MIN_READABLE_SHARE):
            own = [Reading(r.points_xy, 2 * px, 2 * px) for r, px in zip(own, radii, strict=True)]
        x, y = paths[branches[0]].pixels_xy[0].tolist()
        traced.append(
            Traced(_blanked_at_junctions(own, radii), from_mask, piece in at_border, (x, y))
        )
    return traced


def _blanked_at_junctions(readings: list[Reading], radii_px: list[Floats]) -> list[Reading]:
    """Drop the widths near a junction, where a section across one branch runs along another."""
    if len(readings) == 1:
        return readings
    widths_px = [reading.width_px.copy() for reading in readings]
    meeting: dict[tuple[float, ...], list[tuple[float, Floats]]] = defaultdict(list)
    for reading, radii, width_px in zip(readings, radii_px, widths_px, strict=True):
        radius_px = median(radii)
        for end, from_end in ((0, width_px), (-1, width_px[::-1])):
            meeting[tuple(reading.points_xy[end])].append((radius_px, from_end))
    for arms in (arms for arms in meeting.values() if len(arms) > 2):
        arms.sort(key=lambda arm: -arm[0])
        for rank, (_, from_end) in enumerate(arms):
            # The two widest arms are the trunk, which a thin side branch disturbs only briefly.
            disturbing_px = arms[2 if rank < 2 else 0][0]
            from_end[: int(2.5 * disturbing_px) + 3] = np.nan
    if not any(np.isfinite(width_px).any() for width_px in widths_px):
        return readings
    return [replace(r, width_px=width_px) for r, width_px in zip(readings, widths_px, strict=True)]
