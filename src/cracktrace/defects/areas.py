"""A surface's defects that are areas. Outlines of one kind that overlap are one finding."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np
import shapely

from cracktrace.core.arrays import Floats
from cracktrace.core.findings import Finding
from cracktrace.defects.graph import View


def merge_areas(found: Iterable[Finding]) -> tuple[Finding, ...]:
    return reduce(add_area, found, tuple[Finding, ...]())


def add_area(areas: Sequence[Finding], new: Finding) -> tuple[Finding, ...]:
    """``new`` keeps its number if that is free, and above 0."""
    shape = to_polygon(new)
    same = [o for o in areas if o.kind == new.kind and to_polygon(o).intersection(shape).area > 0]
    if same:
        union = shapely.union_all([shape, *map(to_polygon, same)])
        notes = dict.fromkeys(one.note for one in (*same, new) if one.note)
        source = max(one.source for one in (*same, new))
        new = replace(
            same[0],
            outline_xy=_list_corners(union),
            note=" ".join(notes),
            source=source,
            severity=max(filter(None, (one.severity for one in (*same, new))), default=None),
            is_pin=all(one.is_pin for one in (*same, new)),
        )
    others = [one for one in areas if one not in same]
    if new.number < 1 or any(one.number == new.number for one in others):
        new = replace(new, number=max((one.number for one in others), default=0) + 1)
    return tuple(sorted([*others, new], key=lambda one: one.number))


def change_area(
    areas: Sequence[Finding], outline_xy: Floats, change: Callable[[Finding], Finding | None]
) -> tuple[Finding, ...]:
    """Change or drop the one that fits this outline best, if any overlaps it."""
    shape = shapely.make_valid(shapely.Polygon(outline_xy))
    fits = {o: shape.intersection(p := to_polygon(o)).area / shape.union(p).area for o in areas}
    best = max(fits, key=fits.__getitem__, default=None)
    return tuple(filter(None, (change(one) if one is best and fits[one] else one for one in areas)))


def lift_area(view: View, finding: Finding) -> Finding:
    plane_xy = view.to_plane(np.array(finding.outline_xy, float))
    return _with_outline(replace(finding, photo_id=view.id), plane_xy)


def project_areas(areas: Sequence[Finding], view: View) -> Iterator[Finding]:
    """Yield what a photo shows of each, in its pixels."""
    for area in areas:
        if view.shows(outline_xy := np.array(area.outline_xy)).all():
            yield _with_outline(area, view.from_plane(outline_xy))
        elif (part := to_polygon(area).intersection(view.outline)).area:
            yield _with_outline(area, view.from_plane(np.array(_list_corners(part))))


def to_polygon(finding: Finding) -> shapely.Geometry:
    return shapely.make_valid(shapely.Polygon(finding.outline_xy))


def _with_outline(finding: Finding, outline_xy: Floats) -> Finding:
    return replace(finding, outline_xy=tuple(map(tuple, outline_xy.tolist())))


def _list_corners(shape: shapely.Geometry) -> tuple[tuple[float, float], ...]:
    largest = max(shapely.get_parts(shape), key=shapely.area)
    return tuple(largest.exterior.coords[:-1])
