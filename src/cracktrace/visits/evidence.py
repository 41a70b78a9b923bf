"""What one look at a line amounts to, in the units that its crack is reported in."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from cracktrace.calibration.scale import Scale
from cracktrace.core.arrays import Floats, Mask
from cracktrace.core.polylines import find_runs
from cracktrace.visits.looks import OPENING, Look, Movement
from cracktrace.visits.movement import Sample
from cracktrace.visits.photos import Line, VisitPhoto
from cracktrace.visits.second_look import WINDOW_PX, Sight
from cracktrace.visits.values import Length

# Less of a line may be missing because a grain of dirt has filled it, or a shadow has moved.
_MIN_ABSENT_PX = 0.8 * WINDOW_PX


@dataclass(frozen=True, eq=False)
class PairEvidence:
    """``zoom`` turns the pixels of its photo into those of the crack's row."""

    photo: VisitPhoto
    line: Line
    look: Look
    zoom: float

    def has(self, *sights: Sight) -> Mask:
        return np.isin(self.look.sights, sights) & self.line.is_counted

    @cached_property
    def is_absent(self) -> Mask:
        """The stretches that are plainly missing in the other visit."""
        sights, is_absent = self.look.sights, np.zeros(len(self.look.sights), bool)
        is_plain = sights == Sight.ABSENT
        # Sealant runs on beyond a crack's ends, and beside it.
        if self.line.is_sealed or not is_plain.any():
            return is_absent
        # A point is judged by the window round it, so an old tip is still seen from half a window
        # away. And a crack fades in and out, so its faint parts go with the plain ones.
        apart_px = ndimage.distance_transform_edt(~is_plain)
        is_near = (apart_px <= WINDOW_PX / 2) & (sights == Sight.SEEN)
        is_near |= (apart_px <= WINDOW_PX) & (sights >= Sight.UNLIKE) & (sights <= Sight.ABSENT)
        for run in find_runs(is_near):
            is_absent[run] = np.count_nonzero(is_plain[run]) >= _MIN_ABSENT_PX
        return np.asarray(is_absent & self.line.is_counted)

    @cached_property
    def is_there(self) -> Mask:
        return np.asarray(self.has(Sight.SEEN, Sight.REJECTED, Sight.TRACED) & ~self.is_absent)

    @property
    def is_missing(self) -> Mask:
        """Of an earlier line: the later photos cover the place, and show no crack."""
        return np.asarray(self.has(Sight.ABSENT, Sight.UNLIKE, Sight.REJECTED) | self.is_absent)

    @property
    def is_unknown(self) -> Mask:
        """Of a later line: the earlier photos neither show it, nor prove that it was not there."""
        return np.asarray(self.line.is_counted & ~self.is_there & ~self.is_absent)

    @property
    def is_unconfirmed(self) -> Mask:
        """Of those, the points that an earlier photo covers. Sealant is no growth."""
        is_covered = ~self.has(Sight.OUTSIDE) & (not self.line.is_sealed)
        return np.asarray(self.is_unknown & is_covered)

    @property
    def is_wider(self) -> Mask:
        return np.asarray(self.look.is_wider & self.line.is_counted & (not self.line.is_sealed))

    def measure(self, is_chosen: Mask) -> Length:
        mm = None if self._steps_mm is None else float(self._steps_mm[is_chosen].sum())
        return Length(self.zoom * int(np.count_nonzero(is_chosen)), mm)

    def sample(self, movement: Movement, axis: int) -> Sample:
        points_xy, scale = self.line.points_xy[movement.part], self.photo.scale
        mm_per_px = _find_mm_per_px(scale, points_xy, axis) if scale else None
        return Sample(
            shift_px=self.zoom * float(movement.shift_px[axis]),
            error_px=self.zoom * float(movement.error_px[axis]),
            pixel_px=self.zoom * movement.pixel_px,
            parallax_px=self.zoom * movement.parallax_px,
            length_px=self.zoom * len(points_xy),
            mm_per_px=mm_per_px / self.zoom if mm_per_px else None,
            scale_margin=self.scale_margin(movement.part),
        )

    def scale_margin(self, part: slice | Mask) -> float:
        points_xy, scale = self.line.points_xy[part][::20], self.photo.scale
        return float(scale.margin_at(points_xy).mean()) if scale and len(points_xy) else 0

    @cached_property
    def _steps_mm(self) -> Floats | None:
        if self.photo.scale is None:
            return None
        on_surface = self.photo.scale.on_surface(self.line.points_xy)
        return np.asarray(np.hypot(*np.gradient(on_surface, axis=0).T))


class Part(NamedTuple):
    """A part of a line whose banks were read."""

    evidence: PairEvidence
    movement: Movement

    @property
    def middle_xy(self) -> tuple[float, float]:
        x, y = self.evidence.line.points_xy[self.movement.middle].round(1).tolist()
        return x, y


def _find_mm_per_px(scale: Scale, points_xy: Floats, axis: int) -> float:
    """Under tilt, a pixel across a line and one along it differ."""
    chord_xy = points_xy.mean(axis=0) + np.outer([-0.01, 0.01], points_xy[-1] - points_xy[0])
    across = float(scale.across(chord_xy).mean())
    return across if axis == OPENING else float(scale.pixel_area_mm2(chord_xy).mean()) / across


def add_lengths(lengths: Sequence[Length]) -> Length:
    """Parts of no length need no scale."""
    scaled = [length.mm for length in lengths if length.mm is not None]
    has_scale = bool(scaled) and all(length.mm is not None or not length.px for length in lengths)
    return Length(sum(length.px for length in lengths), sum(scaled) if has_scale else None)
