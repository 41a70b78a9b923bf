"""Sections of road. Frames overlap and vehicles stop, so each counts only for its own stretch."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from cracktrace.core.arrays import Floats
from cracktrace.core.cracks import CrackType

Distress: TypeAlias = tuple[str, str | None]
"""A kind, and its severity if it has one."""

# These say what was looked at, and how it is rated. They are no distress of their own.
_TALLIES = ("lane", "wheel_path")


@dataclass(slots=True)
class Section:
    """Every length here is metres of road that frames stand for.

    Attributes:
        scaled_m: The surveyed road whose frames have a scale.
        weighted: Per kind, the frames' crack length per area, times their road.
        framed_m: The road whose frames are fit to judge.
        lane_width_m: None unless a lane is marked.
        quantities: In the lane, each place once; in metres or square metres.
        worst_frame: The most distress that one frame adds, and its ``image_id``.
        wheel_path_m: The cracked wheel path that each frame adds, by its ``image_id``.
    """

    start_m: float
    end_m: float
    frames: int = 0
    unsurveyed_frames: int = 0
    framed_m: float = 0
    cracked_m: float = 0
    scaled_m: float = 0
    weighted: dict[Distress, float] = field(default_factory=lambda: defaultdict(float))
    lane_width_m: float | None = None
    quantities: dict[Distress, float] = field(default_factory=lambda: defaultdict(float))
    worst_frame: tuple[float, int] | None = None
    wheel_path_m: dict[int, float] = field(default_factory=dict)

    @property
    def length_m(self) -> float:
        return self.end_m - self.start_m

    @property
    def surveyed_m(self) -> float:
        """With a lane, what a vehicle hid or no frame reached is left out."""
        if self.lane_width_m is None:
            return self.framed_m
        return min(self.length_m, self.total("lane") / self.lane_width_m)

    @property
    def surveyed_share(self) -> float:
        return min(1, self.surveyed_m / self.length_m) if self.length_m else 0

    def total(self, kind: str, severity: str | None = None) -> float:
        own = self.quantities.items()
        return sum(one for key, one in own if key[0] == kind and severity in (None, key[1]))

    @property
    def unsurveyed_m(self) -> float:
        return max(0.0, self.length_m - self.surveyed_m)

    @property
    def cracked_share(self) -> float | None:
        return self.cracked_m / self.framed_m if self.framed_m else None

    def density(self, crack_type: str | None = None, grade: str | None = None) -> float | None:
        """Return metres of crack per square metre, of one type or grade or of all open ones."""
        chosen = (
            amount
            for (own_type, own_grade), amount in self.weighted.items()
            if grade in (None, own_grade)
            and (own_type == crack_type if crack_type else own_type != CrackType.SEALED)
        )
        return sum(chosen) / self.scaled_m if self.scaled_m else None


def join_sections(sections: Sequence[Section]) -> Section:
    total = Section(sections[0].start_m, sections[-1].end_m, lane_width_m=sections[0].lane_width_m)
    for section in sections:
        for name in ("frames", "unsurveyed_frames", "framed_m", "cracked_m", "scaled_m"):
            setattr(total, name, getattr(total, name) + getattr(section, name))
        for kind, amount in section.weighted.items():
            total.weighted[kind] += amount
        for kind, amount in section.quantities.items():
            total.quantities[kind] += amount
    return total


class Sections:
    def __init__(
        self, start_m: float, end_m: float, section_m: float, lane_width_m: float | None
    ) -> None:
        self._section_m, self._first = section_m, int(start_m // section_m)
        # A last few centimetres are no section.
        last = max(self._first, int((end_m - min(0.5, section_m / 10)) // section_m))
        self.all = [
            Section(
                max(start_m, number * section_m),
                (number + 1) * section_m,
                lane_width_m=lane_width_m,
            )
            for number in range(self._first, last + 1)
        ]
        self.all[-1].end_m = end_m

    def add(
        self,
        chainage_m: float,
        stretch_m: tuple[float, float],
        sharing: int,
        *,
        is_surveyed: bool,
        has_cracks: bool,
        densities: Mapping[Distress, float] | None,
    ) -> None:
        """Count a frame. ``densities`` is None where it has no scale."""
        own = self.all[self.number_at(chainage_m)]
        own.frames += 1
        own.unsurveyed_frames += not is_surveyed
        if not is_surveyed:
            return
        start_m, end_m = stretch_m
        for section in self.all[self.number_at(start_m) : self.number_at(end_m) + 1]:
            road_m = max(0.0, min(end_m, section.end_m) - max(start_m, section.start_m)) / sharing
            section.framed_m += road_m
            section.cracked_m += road_m * has_cracks
            if densities is not None:
                section.scaled_m += road_m
                for kind, density in densities.items():
                    section.weighted[kind] += density * road_m

    def add_strip(self, parts: Iterable[tuple[Distress, Floats, Floats]], image_id: int) -> None:
        """Count what one frame adds of each distress, given as chainages and amounts."""
        added: dict[int, float] = defaultdict(float)
        for distress, chainages_m, amounts in parts:
            numbers = (chainages_m // self._section_m - self._first).clip(0, len(self.all) - 1)
            for number in np.unique(numbers[amounts > 0]).astype(int).tolist():
                amount = float(amounts[numbers == number].sum())
                self.all[number].quantities[distress] += amount
                added[number] += amount * (distress[0] not in _TALLIES)
                if distress[0] == "wheel_path":
                    self.all[number].wheel_path_m[image_id] = amount
        for number, amount in added.items():
            if amount > (self.all[number].worst_frame or (0,))[0]:
                self.all[number].worst_frame = amount, image_id

    def number_at(self, chainage_m: float) -> int:
        return min(max(int(chainage_m // self._section_m) - self._first, 0), len(self.all) - 1)
