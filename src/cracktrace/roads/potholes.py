"""Potholes, each counted once however many frames show it."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

# Positions along the road err with the receiver, and across it as the vehicle weaves.
_ALONG_M, _ACROSS_M = 1.0, 0.4
_BIN_M = 10


@dataclass(frozen=True, slots=True)
class PotholeSighting:
    """
    Attributes:
        offset_m: Right of the lane's middle.
        ahead_m: From the near edge of the frame's view.
        is_whole: No edge of that view cuts it.
    """

    chainage_m: float
    offset_m: float
    area_m2: float
    ahead_m: float
    is_whole: bool
    image_id: int
    image: str

    def measure_misfit(self, other: "PotholeSighting") -> float:
        """Return under 1 for what may be the same pothole."""
        reach_m = math.sqrt(max(self.area_m2, other.area_m2)) / 2
        return max(
            abs(self.chainage_m - other.chainage_m) / (_ALONG_M + reach_m),
            abs(self.offset_m - other.offset_m) / (_ACROSS_M + reach_m),
        )


@dataclass(slots=True, eq=False)
class Pothole:
    """``best`` is the nearest view of all of it, which gives its place and its area."""

    best: PotholeSighting
    frames: int = 1


@dataclass(slots=True)
class Potholes:
    _bins: dict[int, list[Pothole]] = field(default_factory=lambda: defaultdict(list))

    def add_frame(self, sightings: Iterable[PotholeSighting]) -> None:
        """Two that one frame shows apart stay two."""
        new = dict(enumerate(sightings))
        pairs = [
            (misfit, number, known)
            for number, own in new.items()
            for step in (-1, 0, 1)
            for known in self._bins.get(int(own.chainage_m // _BIN_M) + step, ())
            if (misfit := own.measure_misfit(known.best)) < 1
        ]
        taken = set()
        for _, number, known in sorted(pairs, key=lambda pair: pair[0]):
            if number in new and known not in taken:
                taken.add(known)
                known.frames += 1
                known.best = max(known.best, new.pop(number), key=_rank_view)
        for own in new.values():
            self._bins[int(own.chainage_m // _BIN_M)].append(Pothole(own))

    def list_in_order(self) -> list[Pothole]:
        found = (pothole for own in self._bins.values() for pothole in own)
        return sorted(found, key=lambda pothole: pothole.best.chainage_m)


def _rank_view(sighting: PotholeSighting) -> tuple[bool, float]:
    return sighting.is_whole, -sighting.ahead_m if sighting.is_whole else sighting.area_m2
