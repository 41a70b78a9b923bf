"""The lines and numbers that the report draws over a photo, in the photo's own pixels."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from cracktrace.core.arrays import Floats
from cracktrace.core.cracks import Crack


@dataclass(frozen=True, slots=True)
class Label:
    number: int
    centre_xy: Floats
    anchor_xy: Floats


@dataclass(frozen=True, slots=True)
class Overlay:
    """``paths`` holds SVG path data for each grade's stretches, and ``doubtful`` for the rest."""

    paths: dict[str | None, str]
    doubtful: str
    labels: list[Label]
    label_radius_px: float


def overlay(
    cracks: Sequence[Crack], numbered: Sequence[Crack], size_px: tuple[int, int]
) -> Overlay:
    tolerance_px = max(0.5, max(size_px) / 2000)
    moves: dict[str | None, list[str]] = defaultdict(list)
    doubtful = []

    def move(line_xy: Floats) -> str:
        # In SVG, whole numbers are the corners of pixels.
        corners_xy = cv2.approxPolyDP((line_xy + 0.5).astype(np.float32), tolerance_px, False)[:, 0]
        return "M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in corners_xy.tolist())

    for crack in cracks:
        if crack.is_doubtful:
            doubtful += [move(branch.points_xy) for branch in crack.branches]
        else:
            for stretch in crack.stretches:
                moves[stretch.grade].append(move(stretch.points_xy))

    radius_px = max(size_px[0], 1.4 * size_px[1]) / 68
    labels: list[Label] = []
    for crack in numbered:
        labels.append(_place_label(crack, labels, radius_px, np.array(size_px)))
    paths = {grade: "".join(own) for grade, own in moves.items()}
    return Overlay(paths, "".join(doubtful), labels, radius_px)


def _place_label(crack: Crack, others: list[Label], radius_px: float, size_px: Floats) -> Label:
    """Set a number beside its crack, clear of the crack and of the numbers already placed."""
    line_xy = max((branch.points_xy for branch in crack.branches), key=len) + 0.5
    anchors_xy = line_xy[(np.array([0.5, 0.3, 0.7, 0.1, 0.9]) * len(line_xy)).astype(int)]
    angles = np.linspace(0, 2 * np.pi, 8, endpoint=False)
    reach_px = 2.4 * radius_px + (crack.width_max_px or 0) / 2
    around_xy = reach_px * np.column_stack([np.cos(angles), np.sin(angles)])
    margin_px = np.minimum(1.2 * radius_px, size_px / 2)
    places_xy = np.clip(
        (anchors_xy[:, None] + around_xy).reshape(-1, 2), margin_px, size_px - margin_px
    )

    obstacles_xy = np.vstack([line_xy[:: len(line_xy) // 200 + 1], *(o.centre_xy for o in others)])
    clearance_px = cdist(places_xy, obstacles_xy).min(axis=1)
    best = int(np.minimum(clearance_px, 2.1 * radius_px).argmax())
    return Label(crack.number, places_xy[best], anchors_xy[best // len(angles)])
