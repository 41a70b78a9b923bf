"""Parting the pieces of a polygon that a converter has joined by corridors of no width.

YOLO allows one outline per object, so a crack in two pieces is saved as one polygon that runs out
along a straight line to the second piece, and back along the same line.
"""

import numpy as np
import shapely

from cracktrace.core.arrays import Floats, Mask

# An outline traced round a hairline also runs out and back, in short steps along the pixel grid.
_LONGEST_HAIRLINE_STEP_PX = 8
_SLACK_PX = 0.1


def split_at_corridors(points_xy: Floats) -> list[Floats]:
    """Return the outline of each piece. A corridor that leads to a hole is kept."""
    corners = np.rint(points_xy / _SLACK_PX).astype(np.int64)
    is_new = (corners != np.roll(corners, 1, axis=0)).any(axis=1)
    keys = list(map(tuple, corners[is_new].tolist()))
    edges = list(zip(keys, keys[1:] + keys[:1], strict=True))
    known = set(edges)
    is_retraced = np.array([(end, start) in known for start, end in edges], bool)
    if rings_xy := _split_closed_rings(points_xy[is_new], keys, is_retraced):
        return rings_xy
    if len(edges) < 4 or not is_retraced.any():
        return [points_xy]

    points_xy = points_xy[is_new]
    on_area = {key for n in np.flatnonzero(~is_retraced) for key in edges[n]}
    links_areas = np.array([start in on_area and end in on_area for start, end in edges])
    is_corridor = _find_corridors(points_xy, is_retraced, links_areas)
    pieces: list[list[int]] = []
    # Each corridor that has been entered but not yet left, with the piece at its far end.
    stack: list[tuple[object, list[int]]] = [(None, [])]
    for number, (start, end) in enumerate(edges):
        stack[-1][1].append(number)
        if is_corridor[number] and stack[-1][0] == (end, start):
            pieces.append(stack.pop()[1])
        elif is_corridor[number]:
            stack.append(((start, end), []))
    return [points_xy[piece] for piece in (*pieces, *(piece for _, piece in stack)) if piece]


def _split_closed_rings(
    points_xy: Floats, keys: list[tuple[int, ...]], is_retraced: Mask
) -> list[Floats]:
    """Some converters put closed outlines one after another, so the way back is another line."""
    rings_xy, start = [], 0
    for end, key in enumerate(keys):
        if end >= start + 3 and key == keys[start] and not is_retraced[end]:
            rings_xy.append(points_xy[start:end])
            start = end + 1
    if start < len(keys) or len(rings_xy) < 2:
        return []
    starts_xy = np.array([ring_xy[0] for ring_xy in rings_xy[1:]])
    return [] if shapely.contains_xy(shapely.Polygon(rings_xy[0]), starts_xy).any() else rings_xy


def _find_corridors(points_xy: Floats, is_retraced: Mask, links_areas: Mask) -> Mask:
    steps_xy = np.roll(points_xy, -1, axis=0) - points_xy
    shorter_px, longer_px = np.sort(np.abs(steps_xy), axis=1).T
    is_on_grid = (shorter_px < _SLACK_PX) | (longer_px - shorter_px < _SLACK_PX)
    is_traced = is_on_grid[~is_retraced].all() and is_on_grid.mean() > 0.5
    is_corridor = is_retraced & np.where(
        is_on_grid, links_areas & (longer_px > _LONGEST_HAIRLINE_STEP_PX), links_areas | is_traced
    )
    across_xy = steps_xy[:, ::-1] * (1, -1) / longer_px[:, None]
    beside_xy = (points_xy + steps_xy / 2 + _SLACK_PX * across_xy)[is_corridor]
    polygon = shapely.Polygon(points_xy)
    shapely.prepare(polygon)
    is_corridor[is_corridor] = ~shapely.contains_xy(polygon, beside_xy)
    return np.asarray(is_corridor)
