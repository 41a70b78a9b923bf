"""Which photos of one visit show the same place, and counting each stretch of crack once."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from functools import partial
from itertools import permutations
from typing import NamedTuple

import numpy as np
import shapely

from cracktrace.core.arrays import Floats, Mask
from cracktrace.core.homography import lands_inside, magnification
from cracktrace.core.placement import Placement
from cracktrace.registration import Registration
from cracktrace.visits.pairing import PhotoPair
from cracktrace.visits.photos import Line, PhotoLines, VisitPhoto
from cracktrace.visits.sites import BANK_PX

_TIE_BREAK = 1e-12


class Overlap(NamedTuple):
    """The way from one photo to another of its visit.

    Attributes:
        homography: Roughly, without the lenses.
        carry: Says which points land in the other photo, and where those do.
    """

    photo: VisitPhoto
    other: VisitPhoto
    homography: Floats
    carry: Callable[[Floats], tuple[Mask, Floats]]

    def yield_cracks(self, paired: Container[VisitPhoto]) -> dict[Line, Counter[str]]:
        """Stop counting what the other photo shows better. Return how much lies on its cracks."""
        index, shared = PhotoLines(self.other.cracks), {}
        for line in self.photo.cracks:
            is_inside, landed_xy = self.carry(line.points_xy)
            points, shared[line] = np.flatnonzero(is_inside), Counter[str]()
            own_xy = line.points_xy[points]
            is_beaten = _rate(self.other, landed_xy, paired) > _rate(self.photo, own_xy, paired)
            zoom = magnification(self.homography, own_xy)
            for twin, (on_it, _) in index.match(landed_xy, line.width_px, zoom).items():
                shared[line][twin.crack_id] += len(on_it)
                line.is_counted[points[on_it[is_beaten[on_it]]]] = False
        return shared


def _rate(photo: VisitPhoto, points_xy: Floats, paired: Container[VisitPhoto]) -> Floats:
    """Say how well a photo serves to compare each point. Near its edge, one bank is cut off."""
    has_banks = lands_inside(np.eye(3), points_xy, photo.ref.size_px, BANK_PX / 2)
    fineness = 1 / (1 + photo.pixel_size) - _TIE_BREAK * photo.ref.image_id
    return np.asarray(4 * (photo in paired) + 2 * photo.is_surveyed + has_banks + fineness)


def find_overlaps(photos: Sequence[VisitPhoto], pairs: Sequence[PhotoPair]) -> list[Overlap]:
    """Return each overlap in both directions.

    A run has placed its large stills itself. Frames, small photos and the results of older versions
    are related through a photo of another visit that both are paired with.
    """
    found = {(one.photo, one.other): one for one in _relate_by_pairs(pairs)}
    found |= {(one.photo, one.other): one for one in _relate_by_groups(photos)}
    return list(found.values())


def _relate_by_groups(photos: Sequence[VisitPhoto]) -> Iterator[Overlap]:
    groups: dict[tuple[int, int | None], list[tuple[VisitPhoto, Placement]]] = defaultdict(list)
    for photo in photos:
        if (placement := photo.record.read_placement()) is not None:
            groups[photo.ref.visit, photo.record.group_id].append((photo, placement))
    for placed in groups.values():
        outlines = [shapely.convex_hull(shapely.multipoints(own.outline_xy)) for _, own in placed]
        for first, second in shapely.STRtree(outlines).query(outlines, "intersects").T:
            (photo, own), (other, theirs) = placed[first], placed[second]
            if other is not photo:
                homography = np.linalg.solve(theirs.homography, own.homography)
                yield Overlap(photo, other, homography, partial(_cross_plane, own, theirs))


def _cross_plane(own: Placement, other: Placement, points_xy: Floats) -> tuple[Mask, Floats]:
    plane_xy = own.to_plane(points_xy)
    is_inside = other.shows(plane_xy)
    return is_inside, other.from_plane(plane_xy[is_inside])


def _relate_by_pairs(pairs: Sequence[PhotoPair]) -> Iterator[Overlap]:
    ways: dict[tuple[VisitPhoto, int], list[tuple[VisitPhoto, Registration, Registration]]]
    ways = defaultdict(list)
    for pair in pairs:
        forwards, backwards = pair.registration, pair.backwards
        ways[pair.later, pair.earlier.ref.visit].append((pair.earlier, forwards, backwards))
        ways[pair.earlier, pair.later.ref.visit].append((pair.later, backwards, forwards))
    for sharing in ways.values():
        for (photo, there, _), (other, _, back) in permutations(sharing, 2):
            yield Overlap(
                photo, other, back.homography @ there.homography, partial(_cross_photo, there, back)
            )


def _cross_photo(there: Registration, back: Registration, points_xy: Floats) -> tuple[Mask, Floats]:
    # A little beyond the photo between them, the way still holds.
    is_inside = lands_inside(
        there.homography, points_xy, there.sizes_px[1], -min(there.sizes_px[1]) / 4
    )
    is_inside &= lands_inside(back.homography @ there.homography, points_xy, back.sizes_px[1])
    return is_inside, back.transform(there.transform(points_xy[is_inside]))
