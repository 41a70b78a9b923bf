"""Closing short gaps along a crack's direction, where dust or glare hides it."""

import cv2
import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.spatial import KDTree

from cracktrace.core.arrays import Floats, Ints, Mask

# A tip's direction is taken over this length.
_TIP_PX = 24
_MIN_ALIGNMENT = np.cos(np.radians(40))
# A gap this short has no direction to speak of.
_NICK_PX = 5


def bridge_gaps(mask: Mask, max_gap_px: int) -> Mask:
    """Join pieces whose tips point at each other, in place."""
    if not max_gap_px:
        return mask
    outlines, family = cv2.findContours(mask.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    rims_xy = [outline[:, 0] for n, outline in enumerate(outlines) if family[0, n, 3] < 0]
    if len(rims_xy) < 2:
        return mask
    owners = np.repeat(np.arange(len(rims_xy)), list(map(len, rims_xy)))[::2]
    points_xy = np.concatenate(rims_xy)[::2]
    is_close = _near_another_piece(points_xy, owners, max_gap_px)
    owners, points_xy = owners[is_close], points_xy[is_close]
    pairs = KDTree(points_xy).query_pairs(max_gap_px, output_type="ndarray")
    pairs = pairs[owners[pairs[:, 0]] != owners[pairs[:, 1]]]
    gaps_px2 = np.square(points_xy[pairs[:, 0]] - points_xy[pairs[:, 1]]).sum(axis=1)
    pairs = pairs[
        np.argsort((gaps_px2 * np.int64(len(owners)) + pairs[:, 0]) * len(owners) + pairs[:, 1])
    ]
    nearest = np.unique(owners[pairs] @ (len(rims_xy), 1), return_index=True)[1]

    def heading(point: int) -> Floats:
        """Point out of a tip, with a length of about 1. Along a flank the length is near 0."""
        away_xy = points_xy[point] - rims_xy[owners[point]]
        return np.asarray(away_xy[np.hypot(*away_xy.T) <= _TIP_PX].mean(axis=0) / (_TIP_PX / 2))

    joined = DisjointSet(range(len(rims_xy)))
    for one, other in pairs[np.sort(nearest)].tolist():
        if joined.connected(int(owners[one]), int(owners[other])):
            continue
        step_xy = points_xy[other] - points_xy[one]
        gap_px = float(np.hypot(*step_xy))
        pointing = [
            np.hypot(*own) > 0.5 and sign * own @ step_xy > _MIN_ALIGNMENT * np.hypot(*own) * gap_px
            for own, sign in ((heading(one), 1), (heading(other), -1))
        ]
        # A tip that points at another crack's flank forks from it, if it comes close.
        is_one_crack = (
            all(pointing) or (any(pointing) and gap_px < max_gap_px / 2) or gap_px < _NICK_PX
        )
        if is_one_crack:
            joined.merge(int(owners[one]), int(owners[other]))
            cv2.line(mask.view(np.uint8), points_xy[one].tolist(), points_xy[other].tolist(), 1, 2)
    return mask


def _near_another_piece(points_xy: Ints, owners: Ints, cell_px: int) -> Mask:
    """Pass over most of a long rim, by looking for a second piece in the cells around."""
    x, y = (points_xy // cell_px).T
    lowest = np.full((y.max() + 1, x.max() + 1), np.inf, np.float32)
    highest = -lowest
    np.minimum.at(lowest, (y, x), owners.astype(np.float32))
    np.maximum.at(highest, (y, x), owners.astype(np.float32))
    around = np.ones((3, 3), np.uint8)
    return np.asarray(cv2.dilate(highest, around) > cv2.erode(lowest, around))[y, x]
