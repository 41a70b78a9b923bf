"""Keeping only a part of a crack: what is near enough to measure, or what a photo shows."""

from collections.abc import Iterable
from dataclasses import replace

from cracktrace.calibration.scale import Scale
from cracktrace.core.arrays import Mask
from cracktrace.core.cracks import AnyTracing, Branch, Crack, Flag
from cracktrace.core.outline import Outline
from cracktrace.core.polylines import find_runs, length_px
from cracktrace.core.readings import join_points, split_values, summarise_widths


def keep_part(crack: AnyTracing, is_kept: Mask, scale: Scale | None) -> AnyTracing | None:
    """Return a crack with only these of its points, measured again in pixels; None for nothing."""
    if is_kept.all():
        return crack
    branches = tuple(
        _cut_run(branch, run)
        for branch, own in zip(crack.branches, split_values(is_kept, crack.branches), strict=True)
        for run in find_runs(own)
        if run.stop - run.start > 1
    )
    if not branches:
        return None
    length = sum(length_px(branch.points_xy) for branch in branches)
    part = replace(crack, branches=branches, length_px=length)
    return summarise_widths(part, None if scale is None else scale.across)


def _cut_run(branch: Branch, run: slice) -> Branch:
    """Cut halfway to the next point, so that the parts of a line add up to its length."""
    beyond_xy = branch.points_xy[[max(run.start - 1, 0), min(run.stop, branch.count - 1)]]
    points_xy = branch.points_xy[run].copy()
    points_xy[[0, -1]] = (points_xy[[0, -1]] + beyond_xy) / 2
    return replace(branch.take(run), points_xy=points_xy)


def fit_to_view(crack: Crack, scale: Scale | None) -> Crack | None:
    """Allow for a tilt that was not known when the cracks were measured.

    A crack is widest where its millimetres are greatest, and what is too far off is left out.
    """
    if scale is None or scale.source != "plane":
        return crack
    if (is_near := scale.reaches(join_points(crack.branches))).all():
        return summarise_widths(crack, scale.across)
    flags = tuple(sorted({*crack.flags, Flag.LEAVES_PHOTO}))
    return keep_part(replace(crack, flags=flags), is_near, scale)


def join_within_reach(outlines: Iterable[Outline], scale: Scale | None) -> Outline:
    """Return the pixels of these cracks, less those that are too far off to measure."""
    outline = Outline.join(outlines)
    if scale is None or scale.min_nearness is None:
        return outline
    pixels_xy = outline.pixels_xy
    return Outline.from_pixels(pixels_xy[scale.reaches(pixels_xy)])
