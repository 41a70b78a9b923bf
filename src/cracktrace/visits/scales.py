"""Carrying a scale from the photos that have one to those that show the same place."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from cracktrace.calibration.scale import Scale
from cracktrace.core.arrays import Floats
from cracktrace.core.homography import inner_corners, magnification, transform
from cracktrace.visits.overlaps import Overlap
from cracktrace.visits.pairing import PhotoPair
from cracktrace.visits.photos import VisitPhoto

# What two lenses that distort add to a scale's margin.
CARRYING_MARGIN = 0.02


class _Way(NamedTuple):
    """From a photo to a neighbour. ``shared_xy`` are points of it that the neighbour shows."""

    photo: VisitPhoto
    homography: Floats
    shared_xy: Floats


def carry_scales(pairs: Sequence[PhotoPair], overlaps: Sequence[Overlap]) -> None:
    """Give the photos their pixels' sizes against each other and, if any has one, a scale."""
    ways: dict[VisitPhoto, list[_Way]] = defaultdict(list)
    for pair in sorted(pairs, key=lambda pair: -len(pair.registration.first_xy)):
        forwards, backwards = pair.registration, pair.backwards
        ways[pair.later].append(_Way(pair.earlier, forwards.homography, forwards.first_xy))
        ways[pair.earlier].append(_Way(pair.later, backwards.homography, backwards.first_xy))
    for photo, other, homography, _ in overlaps:
        ways[other].append(_Way(photo, homography, inner_corners(photo.ref.size_px)))

    scaled = [photo for photo in ways if photo.scale is not None]
    for known, way in _spread(scaled, ways, set(scaled)):
        way.photo.scale = known.scale and _carry(known.scale, way.homography)
    sized: set[VisitPhoto] = set()
    for start in (photo for photo in ways if photo not in sized):
        sized.add(start)
        for known, way in _spread([start], ways, sized):
            zoom = np.median(magnification(way.homography, way.shared_xy))
            way.photo.pixel_size = known.pixel_size * float(zoom)


def _spread(
    starts: Iterable[VisitPhoto], ways: Mapping[VisitPhoto, list[_Way]], reached: set[VisitPhoto]
) -> Iterator[tuple[VisitPhoto, _Way]]:
    """Reach each photo once, through as few others as can be, so that errors do not pile up."""
    waiting = deque(starts)
    while waiting:
        for way in ways[known := waiting.popleft()]:
            if way.photo not in reached:
                reached.add(way.photo)
                waiting.append(way.photo)
                yield known, way


def _carry(scale: Scale, homography: Floats) -> Scale:
    to_mm = np.diag([scale.mm_per_px, scale.mm_per_px, 1]) if scale.to_mm is None else scale.to_mm
    if scale.undistort is None:
        carried = replace(scale, to_mm=to_mm @ homography)
    else:
        carried = replace(
            scale, to_mm=to_mm, undistort=_Transfer.before(scale.undistort, homography)
        )
    return replace(
        carried,
        margin=float(np.hypot(scale.margin, CARRYING_MARGIN)),
        worst_case=scale.worst_case and _carry(scale.worst_case, homography),
    )


@dataclass(frozen=True, slots=True, eq=False)
class _Transfer:
    """Takes pixels to the photo that has the scale, and then out of that photo's lens."""

    homography: Floats
    undistort: Callable[[Floats], Floats]

    @classmethod
    def before(cls, undistort: Callable[[Floats], Floats], homography: Floats) -> "_Transfer":
        if isinstance(undistort, _Transfer):
            return cls(undistort.homography @ homography, undistort.undistort)
        return cls(homography, undistort)

    def __call__(self, points_xy: Floats) -> Floats:
        return self.undistort(transform(self.homography, points_xy))
