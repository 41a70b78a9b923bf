"""A skeleton as a graph of pixel paths, with spurs pruned and loops kept."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, compress, count

import numpy as np

from cracktrace.core.arrays import Floats, Ints, Mask

# A bump must stand out from a crack's edge by this, and by the crack's width, to be a branch.
_MIN_BRANCH_PX = 6.0
# Pruning can bare another spur. Many rounds would eat real branches from their tips.
_PRUNING_ROUNDS = 3


@dataclass(frozen=True, slots=True, eq=False)
class PixelPath:
    """(N, 2) skeleton pixels in order, and whether each end is a free tip."""

    pixels_xy: Ints
    is_tip: tuple[bool, bool]


class _Graph:
    """Paths of pixel numbers, and the paths that end at each pixel."""

    def __init__(self) -> None:
        self.paths: dict[int, list[int]] = {}
        self.ends: dict[int, list[int]] = defaultdict(list)
        self._keys = count()

    def add(self, path: list[int]) -> None:
        key = next(self._keys)
        self.paths[key] = path
        self.ends[path[0]].append(key)
        self.ends[path[-1]].append(key)

    def remove(self, key: int) -> list[int]:
        path = self.paths.pop(key)
        self.ends[path[0]].remove(key)
        self.ends[path[-1]].remove(key)
        return path

    def join_at_bare_nodes(self) -> None:
        """Join the paths that meet where pruning has left only two."""
        bare = {node for node, keys in self.ends.items() if len(keys) == 2}
        for start in sorted(bare):
            if len(set(self.ends[start])) != 2:
                continue
            back, forth = (self._take_run(start, key, bare) for key in list(self.ends[start]))
            self.add(back[::-1] + forth[1:])

    def _take_run(self, node: int, key: int, bare: set[int]) -> list[int]:
        """Remove and return the paths from a node up to the next tip or junction."""
        run = [node]
        while key in self.paths:
            path = self.remove(key)
            run += (path if path[0] == run[-1] else path[::-1])[1:]
            if run[-1] not in bare or not self.ends[run[-1]]:
                break
            key = self.ends[run[-1]][0]
        return run


def trace_skeleton(skeleton: Mask, half_width_px: Floats) -> list[PixelPath]:
    """Return the skeleton's branches. Every connected piece gives at least one."""
    rows, columns = np.divmod(np.flatnonzero(skeleton), skeleton.shape[1])
    pixels_xy = np.column_stack([columns, rows])
    graph = _Graph()
    for path in _walk(len(rows), _link_pixels(rows, columns, skeleton.shape[1])):
        graph.add(path)
    for _ in range(_PRUNING_ROUNDS):
        _prune(graph, pixels_xy, half_width_px[rows, columns])
    return [
        PixelPath(
            pixels_xy[path],
            (len(graph.ends[path[0]]) == 1, len(graph.ends[path[-1]]) == 1),
        )
        for path in graph.paths.values()
    ]


def _link_pixels(rows: Ints, columns: Ints, width: int) -> Ints:
    """Return pairs of touching pixels, but for those that would close a loop around no hole."""
    stride = width + 2
    places = rows * stride + columns

    def at(offset: int) -> Ints:
        found = np.minimum(np.searchsorted(places, places + offset), len(places) - 1)
        return np.where(places[found] == places + offset, found, -1)

    west, east, south = at(-1), at(1), at(stride)
    south_west, south_east = at(stride - 1), at(stride + 1)
    links = (
        east,
        np.where((west >= 0) & (south_west >= 0), -1, south),
        np.where((south < 0) & (west < 0), south_west, -1),
        np.where((south < 0) & (east < 0), south_east, -1),
    )
    pairs = np.column_stack([np.tile(np.arange(len(places)), len(links)), np.concatenate(links)])
    return np.asarray(pairs[pairs[:, 1] >= 0])


def _walk(total: int, pairs: Ints) -> Iterator[list[int]]:
    """Use up the links, from tips and junctions first, then around the rings that remain."""
    ends, others = pairs.ravel(), pairs[:, ::-1].ravel()
    degrees, neighbours = np.bincount(ends, minlength=total), others[ends.argsort(kind="stable")]
    # Along a line, the next pixel is the sum of both neighbours less the last.
    sums, stops = np.bincount(ends, others, total).astype(int).tolist(), degrees.cumsum()
    is_ahead, walked = (degrees == 2).tolist(), set[tuple[int, int]]()
    for start in chain(np.flatnonzero(degrees != 2).tolist(), compress(range(total), is_ahead)):
        is_ahead[start] = False
        if not degrees[start]:
            yield [start]
        for pixel in neighbours[stops[start] - degrees[start] : stops[start]][::-1].tolist():
            if (start, pixel) not in walked:
                path = [start, pixel]
                while is_ahead[last := path[-1]]:
                    is_ahead[last] = False
                    path.append(sums[last] - path[-2])
                walked.add((path[-1], path[-2]))
                yield path


def _prune(graph: _Graph, pixels_xy: Ints, half_width_px: Floats) -> None:
    for junction in [node for node, keys in graph.ends.items() if len(keys) > 2]:
        root_px = half_width_px[junction]
        spurs = []
        for key in graph.ends[junction]:
            path = graph.paths[key]
            tip = path[-1] if path[0] == junction else path[0]
            if len(graph.ends[tip]) == 1:
                reach_px = np.hypot(*(pixels_xy[path] - pixels_xy[junction]).T).max()
                beyond_edge_px = reach_px + half_width_px[tip] - root_px
                if beyond_edge_px < max(_MIN_BRANCH_PX, 2 * root_px):
                    spurs.append((beyond_edge_px, key))
        # A line must run through the junction still, so the longest spurs may have to stay.
        for _, key in sorted(spurs)[: len(graph.ends[junction]) - 2]:
            graph.remove(key)
    graph.join_at_bare_nodes()
