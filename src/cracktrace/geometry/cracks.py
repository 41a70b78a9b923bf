"""Every crack in a mask, traced and measured."""

from collections import defaultdict
from dataclasses import replace

import cv2
import numpy as np
from scipy import ndimage

from cracktrace.core.arrays import Floats, Grey, Ints, Mask
from cracktrace.core.polylines import length_px
from cracktrace.core.results import Branch, Crack, Flag
from cracktrace.geometry.centre_line import centre_line, direction_deg
from cracktrace.geometry.graph import PixelPath, trace_skeleton
from cracktrace.geometry.skeleton import half_widths_px, thin, without_pinholes
from cracktrace.geometry.width import widths_px

_HAIRLINE_PX = 2.0
# With fewer of its cross-sections readable, a crack's width is not the photo's to give.
_MIN_READABLE_SHARE = 0.2
# The greatest width must hold over this length, and over the crack's usual width.
_SUSTAINED_PX = 12


def measure_cracks(mask: Mask, grey: Grey, *, mm_per_px: float | None = None) -> tuple[Crack, ...]:
    """Return one crack per connected piece of the mask, longest first."""
    if not mask.any():
        return ()
    solid = without_pinholes(mask)
    _, pieces = cv2.connectedComponents(solid.view(np.uint8), connectivity=8)
    at_border = set(np.concatenate([pieces[[0, -1]].ravel(), pieces[:, [0, -1]].ravel()]).tolist())
    half_width_px = half_widths_px(solid)
    paths_of: dict[int, list[PixelPath]] = defaultdict(list)
    for path in trace_skeleton(thin(solid), half_width_px):
        x, y = path.pixels_xy[0]
        paths_of[int(pieces[y, x])].append(path)

    cracks = [
        _crack(
            [centre_line(path, solid, half_width_px) for path in paths],
            grey,
            half_width_px,
            leaves_photo=piece in at_border,
        )
        for piece, paths in paths_of.items()
    ]
    cracks.sort(key=lambda crack: -crack.length_px)
    return tuple(
        replace(crack, number=number, mm_per_px=mm_per_px)
        for number, crack in enumerate(cracks, start=1)
    )


def _crack(
    lines_xy: list[Floats], grey: Grey, half_width_px: Floats, *, leaves_photo: bool
) -> Crack:
    flags = [Flag.LEAVES_PHOTO] if leaves_photo else []
    radii_px = [np.maximum(half_width_px[_pixels(line, grey.shape)], 0.5) for line in lines_xy]
    widths = [widths_px(grey, *line) for line in zip(lines_xy, radii_px, strict=True)]
    if np.isfinite(np.concatenate(widths)).mean() < _MIN_READABLE_SHARE:
        widths = [2 * radii for radii in radii_px]
        flags.append(Flag.WIDTH_FROM_MASK)
    branches = _blanked_at_junctions(list(map(Branch, lines_xy, widths)), radii_px)

    mean_px = _mean_width_px(branches)
    max_px, widest_xy = _widest(branches, window=2 * max(_SUSTAINED_PX, int(mean_px)) + 1)
    if mean_px < _HAIRLINE_PX and Flag.WIDTH_FROM_MASK not in flags:
        flags.append(Flag.HAIRLINE)
    return Crack(
        number=0,
        branches=tuple(branches),
        length_px=sum(map(length_px, lines_xy)),
        width_mean_px=mean_px,
        width_max_px=max(max_px, mean_px),
        widest_xy=widest_xy,
        direction_deg=direction_deg(lines_xy),
        flags=tuple(sorted(flags)),
    )


def _pixels(points_xy: Floats, shape: tuple[int, ...]) -> tuple[Ints, Ints]:
    columns, rows = np.clip(np.rint(points_xy).astype(int), 0, (shape[1] - 1, shape[0] - 1)).T
    return rows, columns


def _blanked_at_junctions(branches: list[Branch], radii_px: list[Floats]) -> list[Branch]:
    """Drop the readings near a junction, where a section across one branch runs along another."""
    widths_px = [branch.width_px.copy() for branch in branches]
    meeting: dict[tuple[float, ...], list[tuple[float, Floats]]] = defaultdict(list)
    for branch, radii, width_px in zip(branches, radii_px, widths_px, strict=True):
        for end, from_end in ((0, width_px), (-1, width_px[::-1])):
            meeting[tuple(branch.points_xy[end])].append((float(np.median(radii)), from_end))
    for arms in (arms for arms in meeting.values() if len(arms) > 2):
        arms.sort(key=lambda arm: -arm[0])
        for rank, (_, from_end) in enumerate(arms):
            # The two widest arms are the trunk, which a thin side branch disturbs only briefly.
            disturbing_px = arms[2 if rank < 2 else 0][0]
            from_end[: int(2.5 * disturbing_px) + 3] = np.nan
    if not any(np.isfinite(width_px).any() for width_px in widths_px):
        return branches
    return [Branch(b.points_xy, width_px) for b, width_px in zip(branches, widths_px, strict=True)]


def _mean_width_px(branches: list[Branch]) -> float:
    """Weigh each branch by its whole length, however much of it could be read."""
    read = [branch.width_px for branch in branches if np.isfinite(branch.width_px).any()]
    return float(np.average(list(map(np.nanmean, read)), weights=list(map(len, read))))


def _widest(branches: list[Branch], *, window: int) -> tuple[float, tuple[float, float]]:
    """Return the greatest running median of the width, which a pore cannot set, and its place."""
    candidates = []
    for branch in branches:
        readable = np.flatnonzero(np.isfinite(branch.width_px))
        if len(readable):
            size = min(window, len(readable))
            # Only full windows count, or a blot at the very end would fill half of one.
            medians = ndimage.median_filter(branch.width_px[readable], size)
            medians = medians[size // 2 : len(readable) - (size - 1) // 2]
            peaks = np.flatnonzero(medians == medians.max())
            x, y = branch.points_xy[readable[size // 2 + peaks[len(peaks) // 2]]].tolist()
            # A stub counts only where no branch is long enough.
            candidates.append((min(size, _SUSTAINED_PX), float(medians.max()), (x, y)))
    _, width_px, place_xy = max(candidates)
    return width_px, place_xy
