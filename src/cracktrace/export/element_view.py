"""All that the report shows of one element: its maps and its worst cracks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from cracktrace.core.arrays import Floats, Rgb
from cracktrace.export.charts import width_plot
from cracktrace.export.close_ups import CloseUpCutter
from cracktrace.export.maps import CrackMap
from cracktrace.export.overlay import Figure, list_points, place_labels, trace_paths
from cracktrace.export.pages import inline_thumbnail
from cracktrace.export.photo_view import CrackView
from cracktrace.export.units import Units
from cracktrace.results.reading import Results
from cracktrace.sources.photo import read_photo
from cracktrace.survey.counted import CountedCrack
from cracktrace.survey.elements import Element

_MAPS_SHOWN = 6
_MAX_ASPECT, _MAX_STRIPS = 5, 8
_MAP_PX = 2000


@dataclass(frozen=True, slots=True)
class ElementView:
    """
    Attributes:
        rank: Its number in the report.
        maps: Those with its worst cracks, and then the largest; ``more_maps`` are not shown.
    """

    rank: int
    element: Element
    maps: list[tuple[CrackMap, list[Figure]]]
    more_maps: int
    worst: list[tuple[CountedCrack, CrackView]]


def view_element(
    element: Element, rank: int, maps: Sequence[CrackMap], results: Results, units: Units
) -> ElementView:
    worst = element.worst

    def find_own(crack_map: CrackMap) -> list[CountedCrack]:
        return [counted for counted in worst if counted.photo.record.id in crack_map.records]

    def order(crack_map: CrackMap) -> tuple[float, int]:
        return min(map(worst.index, find_own(crack_map)), default=np.inf), -len(crack_map.records)

    shown = sorted(maps, key=order)
    return ElementView(
        rank,
        element,
        [(one, _draw_map(one, find_own(one), results, units)) for one in shown[:_MAPS_SHOWN]],
        len(shown[_MAPS_SHOWN:]),
        [(counted, _view_crack(counted, results, units)) for counted in worst],
    )


def _draw_map(
    crack_map: CrackMap, numbered: Sequence[CountedCrack], results: Results, units: Units
) -> list[Figure]:
    """Return a map as one figure or, if it would print as a sliver, in strips."""
    picture = read_photo(results.folder.root / crack_map.plain_path)
    height_px, width_px = picture.shape[:2]
    strips = min(math.ceil(width_px / height_px / _MAX_ASPECT), _MAX_STRIPS)
    wholes = (counted.whole for counted in numbered)
    anchors = {one.number: crack_map.place(np.array([one.widest_xy])) for one in wholes}
    return [
        _draw_strip(crack_map, picture[:, left:right], left, anchors, units)
        for left, right in pairwise(np.linspace(0, width_px, strips + 1, dtype=int).tolist())
    ]


def _draw_strip(
    crack_map: CrackMap, picture: Rgb, left: int, anchors: dict[int, Floats], units: Units
) -> Figure:
    frame, layout, size_px = crack_map.frame, crack_map.layout, (picture.shape[1], len(picture))

    def is_in(points_xy: Floats) -> bool:
        return bool(points_xy[:, 0].max() >= left and points_xy[:, 0].min() < left + size_px[0])

    shift = np.array([left, 0])
    lines = [(pen, points_xy - shift) for pen, points_xy in crack_map.lines if is_in(points_xy)]
    anchors = {number: place_xy - shift for number, place_xy in anchors.items() if is_in(place_xy)}
    outlines = filter(is_in, map(frame.to_pixels, layout.outlines_xy.values()))
    radius_px, width_mm = max(size_px[0], 1.5 * size_px[1]) / 75, size_px[0] * frame.units_per_px
    label, length_mm = units.scale_bar(width_mm)
    return Figure(
        inline_thumbnail(picture, _MAP_PX),
        size_px,
        trace_paths(lines, size_px),
        place_labels(anchors, [*anchors.values(), *(xy for _, xy in lines)], size_px, radius_px),
        [list_points(outline_xy - shift) for outline_xy in outlines],
        (label, round(length_mm / width_mm, 4)) if layout.is_scaled else None,
    )


def _view_crack(counted: CountedCrack, results: Results, units: Units) -> CrackView:
    """The close-up is of the photo in which it is widest."""
    seen, plot = (
        counted.in_photo,
        width_plot(counted.whole, counted.photo.surface.graph.scale, units),
    )
    picture = CloseUpCutter(counted.photo, results).picture(seen, seen.width_max)
    return CrackView(counted.figures, picture, plot)
