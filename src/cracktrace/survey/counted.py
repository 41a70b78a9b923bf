"""Surfaces with their photos at hand, and their cracks as an element counts them: once each."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cracktrace.core.cracks import Crack, GaugeReading, Width
from cracktrace.core.findings import Finding
from cracktrace.results.photo import Photo
from cracktrace.results.reading import Results
from cracktrace.results.records import Status
from cracktrace.results.surface import Surface


@dataclass(frozen=True, slots=True, eq=False)
class CountedCrack:
    """
    Attributes:
        whole: On its surface's plane.
        photo: The one in which its greatest width was read.
        seen_in: The names of all photos that show it.
    """

    whole: Crack
    photo: Photo
    seen_in: tuple[str, ...]

    @property
    def in_photo(self) -> Crack:
        """What that photo shows of it."""
        cracks = (
            self.photo.rejected_cracks if self.whole.review == "rejected" else self.photo.cracks
        )
        return next((one for one in cracks if one.number == self.whole.number), self.whole)

    @property
    def figures(self) -> Crack:
        """The whole crack, with its greatest width in that photo's pixels."""
        if (seen := self.in_photo) is self.whole or not (own := self.whole.width_max):
            return self.whole
        width = seen.width_max and replace(seen.width_max, mm=own.mm, interval_mm=own.interval_mm)
        return replace(self.whole, width_max=width or own)


@dataclass(frozen=True, eq=False)
class SurfaceSurvey:
    """``photos`` go by their records' ids."""

    surface: Surface
    photos: Mapping[int, Photo]

    @cached_property
    def cracks(self) -> list[CountedCrack]:
        """The doubtful and the sealed among them."""
        return list(map(self.count, self.surface.cracks))

    @property
    def findings(self) -> Iterator[tuple[Photo, Finding]]:
        """Each one in every photo that shows it, and first in the one in which it was outlined."""
        seen = [(photo, one) for photo in self.photos.values() for one in photo.assessment.findings]
        yield from sorted(seen, key=lambda o: (o[1].number, o[1].photo_id != o[0].record.id))

    @property
    def gauge_readings(self) -> Iterator[tuple[Photo, Crack | None, GaugeReading]]:
        """Each at its place in the photo in which it was entered, with its crack if it has one."""
        on_cracks = [(crack, one) for crack in self.surface.cracks for one in crack.gauge_readings]
        apart = [(None, one) for one in self.surface.gauge_readings.get(None, ())]
        for crack, reading in (*on_cracks, *apart):
            view = self.surface.graph.views[reading.photo_id]
            x, y = view.from_plane(np.array([reading.xy]))[0].tolist()
            yield self.photos[view.id], crack, replace(reading, xy=(x, y))

    def count(self, crack: Crack, plane_xy: tuple[float, float] | None = None) -> CountedCrack:
        """Take a crack with the photo of its greatest width, or of another place."""
        names = tuple(self.surface.records[key].name for key in self.surface.seen_in[crack.number])
        return CountedCrack(crack, self.photos[self.surface.find_source(crack, plane_xy).id], names)


def read_surveys(results: Results) -> Iterator[SurfaceSurvey]:
    return gather_surveys(results, results.photos())


def gather_surveys(results: Results, photos: Iterable[Photo]) -> Iterator[SurfaceSurvey]:
    """Yield each surface once all its photos have come by. Only unfinished groups are held."""
    waiting: dict[int, dict[int, Photo]] = defaultdict(dict)
    for photo in (one for one in photos if one.status == Status.OK):
        surface = photo.surface
        (own := waiting[surface.id])[photo.record.id] = photo
        if own.keys() >= surface.records.keys():
            yield SurfaceSurvey(surface, waiting.pop(surface.id))
    for own in waiting.values():  # A run has changed these meanwhile.
        surface = results.read_surface(next(iter(own.values())).id)
        yield SurfaceSurvey(
            surface, {k: results.photo(r.image_id) for k, r in surface.records.items()}
        )


def size_rank(width: Width | None) -> tuple[bool, float]:
    """Order widths. Those in millimetres come above those in pixels, and unknown ones last."""
    return (False, 0) if width is None else (width.mm is not None, width.size)
