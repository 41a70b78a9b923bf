"""Taking lines, points and scales from the last visit's surfaces into this visit's photos."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import cv2
import numpy as np

from cracktrace.core.arrays import Floats, Mask
from cracktrace.core.homography import lands_inside, magnification, transform
from cracktrace.core.polylines import find_runs
from cracktrace.core.review import LastScale
from cracktrace.defects.graph import View
from cracktrace.defects.marks import Strokes
from cracktrace.results.surface import Surface
from cracktrace.visits.pairing import PhotoPair
from cracktrace.visits.scales import CARRYING_MARGIN

_STEP_POINTS = 4


class Transfer:
    def __init__(self, pairs: Iterable[PhotoPair]) -> None:
        self._pairs = defaultdict(list)
        for pair in pairs:
            self._pairs[pair.earlier.record.id].append(pair)

    def carry_lines(self, surface: Surface, lines_xy: Sequence[Floats]) -> Strokes:
        """Return what each later photo shows of these lines of a surface's plane."""
        shown: dict[tuple[int, int], list[Floats]] = defaultdict(list)
        for view, pair in self._list_pairs(surface):
            for line_xy in (line_xy[::_STEP_POINTS].astype(float) for line_xy in lines_xy):
                for run in find_runs(_is_shared(view, pair, line_xy)):
                    landed_xy = pair.registration.transform(view.from_plane(line_xy[run]))
                    shown[pair.later.record.id, view.id].append(landed_xy.round(1))
        # Of several earlier photos, the one that shares most with the later one is taken.
        ranked = sorted(shown.items(), key=lambda item: sum(map(len, item[1])))
        return {key: [list(map(tuple, xy.tolist())) for xy in own] for (key, _), own in ranked}

    def carry_points(self, surface: Surface, plane_xy: Floats) -> tuple[int, Floats] | None:
        """Return the later photo that shows most of these points, and the points in its pixels."""
        shares = [
            (_is_shared(v, pair, plane_xy).mean(), v, pair) for v, pair in self._list_pairs(surface)
        ]
        share, view, pair = max(shares, key=lambda one: one[0], default=(0, None, None))
        if view is None or pair is None or share < 0.5:
            return None
        return pair.later.record.id, transform(
            pair.registration.homography, view.from_plane(plane_xy)
        )

    def pick_ties(self, surface: Surface) -> Iterator[tuple[int, tuple[float, float], Floats]]:
        """Yield three spread points of each later surface: its photo, the pixel, and the map's."""
        shared = defaultdict(list)
        for view, pair in self._list_pairs(surface):
            later, tied = pair.later.record, pair.registration
            map_xy = surface.layout.to_map(tied.first_xy, view.id)
            later_xy = tied.transform(tied.first_xy).round(1)
            rows = np.c_[np.full(len(map_xy), later.id), later_xy, map_xy]
            shared[later.group_id or -later.id].append(rows)
        for rows in map(np.vstack, shared.values()):
            places = rows[:, 3:] @ (1, 1j)
            first = abs(places - places.mean()).argmax()
            second = abs(away := places - places[first]).argmax()
            third = abs((away / away[second]).imag).argmax()
            for row in rows[[first, second, third]]:
                yield int(row[0]), (float(row[1]), float(row[2])), row[3:]

    def _list_pairs(self, surface: Surface) -> Iterator[tuple[View, PhotoPair]]:
        for view in surface.graph.views.values():
            yield from ((view, pair) for pair in self._pairs.get(view.id, ()))


def carry_scale(pair: PhotoPair) -> LastScale | None:
    """Fit the later photo to the millimetres that the earlier one gives their tie points."""
    if (scale := pair.earlier.scale) is None:
        return None
    earlier_xy, later_xy = pair.registration.first_xy, pair.registration.second_xy
    on_surface = scale.on_surface(earlier_xy)
    to_mm = cv2.findHomography(later_xy, on_surface - on_surface.mean(axis=0))[0]
    return LastScale(
        mm_per_px=float(np.median(magnification(to_mm, later_xy))),
        margin=float(np.hypot(np.median(scale.margin_at(earlier_xy)), CARRYING_MARGIN)),
        to_mm=to_mm.tolist(),
        origin=f"the last visit's {pair.earlier.ref.name}",
    )


def _is_shared(view: View, pair: PhotoPair, plane_xy: Floats) -> Mask:
    is_shown = view.shows(plane_xy)
    own_xy = view.from_plane(plane_xy[is_shown])
    is_shown[is_shown] = lands_inside(pair.registration.homography, own_xy, pair.later.ref.size_px)
    return is_shown
