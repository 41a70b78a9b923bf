"""A picture in the report, with the lines and numbers that are drawn over it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from cracktrace.core.arrays import Floats
from cracktrace.core.polylines import simplify
from cracktrace.grading.palette import Pen


@dataclass(frozen=True, slots=True)
class Label:
    """A number at ``centre_xy``, which points to its crack at ``anchor_xy``."""

    number: int
    centre_xy: Floats
    anchor_xy: Floats


@dataclass(frozen=True, slots=True)
class Figure:
    """All places are in the picture's pixels, with whole numbers at their corners, as in SVG.

    Attributes:
        paths: SVG path data for each pen that is used.
        outlines: The points of polygons: a card, a rectangle, or the photos in a map.
        scale_bar: Its label, and its share of the picture's width.
    """

    source: str
    size_px: tuple[int, int]
    paths: dict[Pen, str]
    labels: list[Label]
    outlines: list[str]
    scale_bar: tuple[str, float] | None


def trace_paths(lines: Iterable[tuple[Pen, Floats]], size_px: tuple[int, int]) -> dict[Pen, str]:
    tolerance_px, moves = max(0.5, max(size_px) / 2000), defaultdict(list)
    for pen, points_xy in lines:
        moves[pen].append("M" + list_points(simplify(points_xy, tolerance_px)))
    return {pen: "".join(moves[pen]) for pen in sorted(moves)}


def list_points(points_xy: Floats) -> str:
    return " ".join(f"{x + 0.5:.1f},{y + 0.5:.1f}" for x, y in points_xy.tolist())


def place_labels(
    anchors: Mapping[int, Floats],
    lines: Sequence[Floats],
    size_px: tuple[int, int],
    radius_px: float,
) -> list[Label]:
    """Set each number beside one of its anchors, clear of all lines and of the other numbers."""
    if not anchors:
        return []
    cracks, labels = KDTree(np.concatenate(lines)), list[Label]()
    turns = np.exp(1j * np.linspace(0, 2 * np.pi, 8, endpoint=False))
    around_xy = radius_px * np.concatenate([2.4 * turns, 4.5 * turns])[:, None].view(float)
    margin_px = np.minimum(1.2 * radius_px, np.divide(size_px, 2))
    for number, anchors_xy in anchors.items():
        places_xy = (
            (anchors_xy + around_xy[:, None]).reshape(-1, 2).clip(margin_px, size_px - margin_px)
        )
        clear_px = cracks.query(places_xy)[0]
        for other in labels:
            clear_px = np.minimum(
                clear_px, np.hypot(*(places_xy - other.centre_xy).T) - 0.5 * radius_px
            )
        best = int(np.minimum(clear_px, 1.8 * radius_px).argmax())
        labels.append(Label(number, places_xy[best], anchors_xy[best % len(anchors_xy)] + 0.5))
    return labels
