"""A picture in the report, with the lines and numbers that are drawn over it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from cracktrace.core.arrays import Floats
from cracktrace.core.cracks import Crack
from cracktrace.core.findings import Finding
from cracktrace.core.polylines import resample, simplify
from cracktrace.export.pages import inline_jpeg
from cracktrace.grading.palette import Pen, Pens

Lines: TypeAlias = list[tuple[Pen, Floats]]

# In heights of a label.
_LETTER_WIDTH, _PADDING = 0.48, 0.5
# Labels shrink until they cover no more of their picture than this.
_MOST_COVERED = 0.3


@dataclass(frozen=True, slots=True)
class Label:
    """A number at ``centre_xy``, which points to its defect at ``anchor_xy``."""

    text: str
    centre_xy: Floats
    anchor_xy: Floats
    size_px: Floats


@dataclass(frozen=True, slots=True)
class Figure:
    """All places are in the picture's pixels, with whole numbers at their centres.

    Attributes:
        outlines: Polygons: a card, a rectangle, or the photos in a map.
        scale_bar: Its label, and its share of the picture's width.
        file_name: Of its picture, where a page may refer to that and need not hold it.
    """

    read_jpeg: Callable[[], bytes]
    size_px: tuple[int, int]
    lines: Sequence[tuple[Pen, Floats]] = ()
    labels: Sequence[Label] = ()
    outlines: Sequence[Floats] = ()
    scale_bar: tuple[str, float] | None = None
    file_name: str | None = None

    @property
    def source(self) -> str:
        return self.file_name or inline_jpeg(self.read_jpeg())

    @property
    def pens(self) -> list[Pen]:
        """Those that its key lists."""
        return sorted({pen for pen, _ in self.lines if pen.label})

    def trace_paths(self) -> dict[Pen, str]:
        """Return SVG path data for each pen that is used."""
        tolerance_px, moves = max(0.5, max(self.size_px) / 2000), defaultdict(list)
        for pen, points_xy in self.lines:
            moves[pen].append("M" + list_points(simplify(points_xy, tolerance_px)))
        return {pen: "".join(moves[pen]) for pen in sorted(moves)}

    def trace_outlines(self) -> list[str]:
        return list(map(list_points, self.outlines))


def mark_defects(
    cracks: Iterable[Crack], findings: Iterable[Finding], numbers: Mapping[str, str], pens: Pens
) -> tuple[Lines, dict[str, Floats]]:
    """Return their lines, and the point that each number leads to. ``numbers`` go by their ids."""
    lines, anchors = Lines(), {}
    for crack in cracks:
        lines += pens.draw(crack)
        anchors[crack.id or ""] = np.array([crack.widest_xy])
    for finding in findings:
        lines.append(pens.outline(finding))
        anchors[finding.id] = np.array(finding.outline_xy[:1])
    return lines, {numbers[key]: xy for key, xy in anchors.items() if key in numbers}


def place_labels(
    anchors: Mapping[str, Floats],
    lines: Iterable[Floats],
    size_px: tuple[int, int],
    height_px: float,
) -> list[Label]:
    """Give each the free cell of a grid that is nearest to it, so that no two can collide."""
    if not anchors:
        return []
    shape = np.array([_LETTER_WIDTH * max(map(len, anchors)) + _PADDING, 1])
    fitting_px = (_MOST_COVERED * np.prod(size_px) / len(anchors) / shape[0]) ** 0.5
    label_px = shape * min(height_px, fitting_px, *(size_px / shape / 1.15))
    counts = np.maximum(size_px // (1.15 * label_px), 1).astype(int)
    cell_px = size_px / counts
    centres_xy = (np.indices(counts).reshape(2, -1).T + 0.5) * cell_px - 0.5
    # A cell that hides a line is taken only if all others are much further off.
    costs = np.zeros(counts)
    for points_xy in (*map(resample, lines), *anchors.values()):
        costs[tuple((points_xy // cell_px).astype(int).clip(0, counts - 1).T)] = 4 * label_px[0]
    labels, costs, centres = [], costs.ravel(), centres_xy @ (1, 1j)
    for text, anchors_xy in anchors.items():
        apart_px = np.abs(centres[:, None] - anchors_xy @ (1, 1j))
        costs[best := int((apart_px.min(axis=1) + costs).argmin())] = np.inf
        labels.append(Label(text, centres_xy[best], anchors_xy[apart_px[best].argmin()], label_px))
    return labels


def list_points(points_xy: Floats) -> str:
    return " ".join(f"{x + 0.5:.1f},{y + 0.5:.1f}" for x, y in points_xy.tolist())
