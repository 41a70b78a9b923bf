"""Where a crack ends. Thinning stops short of a blunt end, or hooks into one of its corners."""

import numpy as np

from cracktrace.core.arrays import Floats, Mask
from cracktrace.core.medians import median

# A mask thinner than this has no end to speak of: its skeleton already reaches the tip.
_MIN_RADIUS_PX = 0.8


def out_to_tip(points_xy: Floats, radii_px: Floats, mask: Mask) -> Floats:
    """Redraw the last stretch of a skeleton's path as a straight run to the crack's end."""
    radius_px = float(radii_px[-(int(2 * median(radii_px)) + 3) :].max())
    if radius_px < _MIN_RADIUS_PX:
        return points_xy
    hook = min(int(2 * radius_px) + 3, (len(points_xy) - 1) // 3)
    kept_xy = points_xy[: len(points_xy) - hook]
    start_xy = kept_xy[-1]
    heading = start_xy - kept_xy[-min(len(kept_xy), int(3 * radius_px) + 12)]
    heading /= max(float(np.hypot(*heading)), 1e-9)

    ahead_px = np.arange(0, 2 * hook + 3 * radius_px + 2, 0.5)
    axis_xy = np.rint(start_xy + ahead_px[:, None] * heading).astype(int)
    axis_xy = axis_xy[((axis_xy >= 0) & (axis_xy < mask.shape[::-1])).all(axis=1)]
    on_crack = mask[axis_xy[:, 1], axis_xy[:, 0]]
    if on_crack.all():  # It leaves the photo.
        reach_px = float(ahead_px[len(axis_xy) - 1])
    else:
        edge_px = float(ahead_px[on_crack.argmin()])
        skeleton_px = float((points_xy[-1] - start_xy) @ heading)
        if edge_px < skeleton_px - 1 - radius_px / 4:
            return points_xy  # The crack turns here, and the skeleton has followed it.
        reach_px = _fitted_end_px(mask, start_xy, heading, radius_px, edge_px)
    steps_px = np.linspace(0, reach_px, round(reach_px) + 1)[1:]
    return np.vstack([kept_xy, start_xy + steps_px[:, None] * heading])


def _fitted_end_px(
    mask: Mask, start_xy: Floats, heading: Floats, radius_px: float, edge_px: float
) -> float:
    """Fit a square end and a pen's round cap. A round cap's crack ends at its centre."""
    body_px = 2 * radius_px + 6
    first_xy, last_xy = (
        np.clip(
            start_xy + heading * edge_px + side * (body_px + 2 * radius_px + 4), 0, mask.shape[::-1]
        )
        for side in (-1, 1)
    )
    columns, rows = np.meshgrid(*map(np.arange, first_xy.astype(int), last_xy.astype(int)))
    offsets = (columns - start_xy[0] + 1j * (rows - start_xy[1])) / complex(*heading)
    along_px, across_px, is_crack = offsets.real, offsets.imag, mask[rows, columns]

    cap_start_px = edge_px - radius_px - 1.5
    in_body = is_crack & (np.abs(across_px) <= radius_px + 2)
    in_body &= (along_px < cap_start_px) & (along_px >= cap_start_px - body_px)
    if not in_body.any():
        return edge_px
    # The body's own pixels say where its sides are, more finely than the skeleton does.
    low_px, high_px = across_px[in_body].min(), across_px[in_body].max()
    half_px = max(in_body.sum() / body_px, high_px - low_px) / 2
    across_px = across_px - (low_px + high_px) / 2
    near = (
        (np.abs(across_px) <= half_px) & (along_px >= cap_start_px - 1) & (along_px <= edge_px + 3)
    )
    if not near.any():
        return edge_px
    along_px, across_px, is_crack = along_px[near], across_px[near], is_crack[near]

    square = _best_cut(along_px, is_crack)
    round_ = _best_cut(along_px - np.sqrt(np.abs(half_px**2 - across_px**2)), is_crack)
    fewest = min(square[0], round_[0])
    return max(0.0, float(np.mean([end for wrong, end in (square, round_) if wrong == fewest])))


def _best_cut(positions_px: Floats, is_crack: Mask) -> tuple[int, float]:
    """Find the position that best has crack before it and none after; count the exceptions."""
    order = np.argsort(positions_px)
    ordered = positions_px[order]
    wrong = is_crack.sum() + np.concatenate([[0], np.cumsum(np.where(is_crack[order], -1, 1))])
    cuts_px = np.concatenate([ordered[:1], (ordered[:-1] + ordered[1:]) / 2, ordered[-1:]])
    return int(wrong.min()), float(cuts_px[wrong == wrong.min()].mean())
