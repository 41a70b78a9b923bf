"""Where a crack has changed: the stretches to colour on a map, and the place for a close-up."""

from collections.abc import Iterator, Sequence
from itertools import product

import cv2
import numpy as np

from cracktrace.core.arrays import Floats, Mask
from cracktrace.core.polylines import find_runs
from cracktrace.visits.evidence import PairEvidence, Part
from cracktrace.visits.looks import OPENING
from cracktrace.visits.pairing import PhotoPair
from cracktrace.visits.second_look import WINDOW_PX, Sight
from cracktrace.visits.sites import SITE_PX
from cracktrace.visits.values import Caution, ChangeStatus, Mark, MarkKind, Outcome, Points, Spot

_OTHER_KINDS: tuple[MarkKind, ...] = (
    "widened",
    "to_check",
    "unchanged",
    "not_found",
    "not_covered",
)
_MIN_MARK_PX = WINDOW_PX // 3
# A close-up shows no more of a line than this, so that a hairline can still be made out.
_MAX_SPOT_PX = 2 * SITE_PX


class ChangeLines:
    """A crack's lines in two visits, sorted point by point into the kinds that a map shows."""

    def __init__(
        self,
        outcome: Outcome,
        lines: Sequence[PairEvidence],
        widened: Sequence[Part],
        pairs: Sequence[PhotoPair],
    ) -> None:
        self._outcome, self._widened, self._pairs = outcome, widened, pairs
        self._kinds = {one: self._classify(one, _spread_widening(one, widened)) for one in lines}

    def draw_marks(self) -> Iterator[Mark]:
        """What only the earlier visit traced is drawn on the later photo of its place, if any."""
        for one, kinds in self._kinds.items():
            is_later = one.photo.ref.visit == self._outcome.later_visit
            pairs = np.full_like(one.look.pairs, -1) if is_later else one.look.pairs
            for (kind, is_chosen), pair in product(kinds.items(), np.unique(pairs).tolist()):
                for run in find_runs(is_chosen & (pairs == pair)):
                    if run.stop - run.start >= _MIN_MARK_PX:
                        photo = one.photo if pair < 0 else self._pairs[pair].later
                        points_xy = self._lay_on_later(one, slice(run.start, run.stop + 1), pair)
                        yield Mark(photo.ref, kind, _simplify(points_xy))

    def find_spot(self) -> Spot | None:
        """Choose the longest stretch of the most telling kind, or the one that has opened most."""
        if self._outcome.status == ChangeStatus.NOT_FOUND:
            return self._frame_longest("not_found")
        spots = map(self._frame_longest, _OTHER_KINDS)
        return self._frame_longest("new") or self._frame_widest() or next(filter(None, spots), None)

    def _classify(self, one: PairEvidence, is_widened: Mask) -> dict[MarkKind, Mask]:
        if one.photo.ref.visit == self._outcome.earlier_visit:
            is_seen = one.has(Sight.SEEN) & one.is_there
            return {
                "widened": is_seen & is_widened,
                "unchanged": is_seen & ~is_widened,
                "not_found": one.is_missing,
                "not_covered": one.has(Sight.OUTSIDE, Sight.UNCLEAR),
            }
        if self._outcome.status == ChangeStatus.NEW:
            return {"new": one.is_absent | one.is_there, "not_covered": one.is_unknown}
        flags = self._outcome.flags
        is_widened = is_widened | (one.is_wider & (Caution.WIDER in flags))
        is_to_check = one.is_unconfirmed & (Caution.MAY_BE_NEW in flags)
        return {
            "new": one.is_absent,
            "widened": one.is_there & is_widened,
            "to_check": is_to_check,
            "unchanged": one.is_there & ~is_widened,
            "not_covered": one.is_unknown & ~is_to_check,
        }

    def _frame_longest(self, kind: MarkKind) -> Spot | None:
        runs = [
            (one, run)
            for one, kinds in self._kinds.items()
            if kind in kinds
            for run in find_runs(kinds[kind] & (one.look.pairs >= 0))
        ]
        if not runs:
            return None
        one, run = max(runs, key=lambda at: at[1].stop - at[1].start)
        # Of a long stretch, show the end at which it leaves the old crack.
        leaves_at_end = run.stop < len(one.is_there) and one.is_there[run.stop]
        start = max(run.start, run.stop - _MAX_SPOT_PX) if leaves_at_end else run.start
        run = slice(start, min(run.stop, start + _MAX_SPOT_PX))
        return self._frame(one, run, int(one.look.pairs[(run.start + run.stop) // 2]))

    def _frame_widest(self) -> Spot | None:
        if not self._widened:
            return None
        part = max(
            self._widened,
            key=lambda p: p.movement.shift_px[OPENING] - 3 * p.movement.error_px[OPENING],
        )
        round_middle = slice(
            max(0, part.movement.middle - WINDOW_PX), part.movement.middle + WINDOW_PX
        )
        return self._frame(part.evidence, round_middle, part.movement.pair)

    def _frame(self, one: PairEvidence, part: slice, pair: int) -> Spot:
        """Return a square round a part of a line, with some of the surface beside it."""
        points_xy = self._lay_on_later(one, part, pair)
        x, y = ((points_xy.min(axis=0) + points_xy.max(axis=0)) / 2).round().tolist()
        half_px = round(
            float(np.ptp(points_xy, axis=0).max()) / 2 + WINDOW_PX + 2 * one.line.width_px
        )
        return Spot(pair, (x - half_px, y - half_px, x + half_px, y + half_px))

    def _lay_on_later(self, one: PairEvidence, part: slice, pair: int) -> Floats:
        if pair < 0 or one.photo is self._pairs[pair].later:
            return np.asarray(one.line.points_xy[part])
        return self._pairs[pair].registration.transform(one.line.points_xy[part])


def _spread_widening(one: PairEvidence, widened: Sequence[Part]) -> Mask:
    """Each point of a line goes with the nearest reading on it."""
    movements, points = one.look.movements, np.arange(len(one.is_there))
    starts = {part.movement.part.start for part in widened if part.evidence is one}
    if not starts:
        return np.zeros(len(points), bool)
    has_widened = [movement.part.start in starts for movement in movements]
    return np.interp(points, [movement.middle for movement in movements], has_widened) > 0.5


def _simplify(points_xy: Floats) -> Points:
    corners_xy = cv2.approxPolyDP(points_xy.astype(np.float32), 1.0, False)[:, 0]
    return tuple(map(tuple, corners_xy.astype(float).round(1).tolist()))
