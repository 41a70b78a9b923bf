"""The rules that say what became of a crack between two visits."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from cracktrace.core.arrays import Mask
from cracktrace.core.polylines import find_runs
from cracktrace.visits.evidence import PairEvidence, Part, add_lengths
from cracktrace.visits.looks import OPENING, SLIDING
from cracktrace.visits.marks import ChangeLines
from cracktrace.visits.movement import Sample, Shifts
from cracktrace.visits.pairing import PhotoPair
from cracktrace.visits.second_look import WINDOW_PX, Sight
from cracktrace.visits.values import Caution, ChangeStatus, Delta, Length, Outcome, Reading

# A new crack may run through old pores and across old joints, and so seem to be there in part.
_MAX_OLD_SHARE = 0.25
# A smaller share of a crack, or less than a window of it, is not worth a note.
_NOTED_SHARE = 0.1
# A tracing's end, and the place where a line fades, are each known to about this.
_END_PX = WINDOW_PX / 2
_NOT_COVERED_FOR = {
    Sight.OUTSIDE: Caution.OUTSIDE,
    Sight.UNLIKE: Caution.UNLIKE,
    Sight.UNCLEAR: Caution.UNCLEAR,
    Sight.ABSENT: Caution.TOO_SHORT,
}
_NOT_FOUND_FOR = {
    Sight.ABSENT: Caution.GONE,
    Sight.UNLIKE: Caution.UNLIKE,
    Sight.REJECTED: Caution.REJECTED_LATER,
}


@dataclass(frozen=True, eq=False)
class _Side:
    """A crack's lines in one visit, with what the other visit shows of them."""

    lines: Sequence[PairEvidence]

    def measure(self, choose: Callable[[PairEvidence], Mask]) -> Length:
        return add_lengths([one.measure(choose(one)) for one in self.lines])

    def length_px(self, *sights: Sight) -> float:
        return sum(one.zoom * int(np.count_nonzero(one.has(*sights))) for one in self.lines)

    @cached_property
    def whole_px(self) -> float:
        return self.length_px(*Sight)

    @cached_property
    def there_px(self) -> float:
        return self.measure(lambda one: one.is_there).px

    @property
    def is_sealed(self) -> bool:
        return any(one.line.is_sealed for one in self.lines)

    @property
    def is_rejected_there(self) -> bool:
        return self.length_px(Sight.REJECTED) > self.there_px / 2

    def is_enough(self, length_px: float) -> bool:
        """Say whether so much of it can speak for the whole."""
        return length_px > min(WINDOW_PX, self.whole_px / 2)

    def is_notable(self, length_px: float) -> bool:
        return length_px > max(WINDOW_PX, _NOTED_SHARE * self.whole_px)


def judge(
    visits: tuple[int, int],
    earlier_lines: Sequence[PairEvidence],
    later_lines: Sequence[PairEvidence],
    pairs: Sequence[PhotoPair],
) -> Outcome:
    earlier, later = _Side(earlier_lines), _Side(later_lines)
    lines = [*earlier_lines, *later_lines]
    unseen = earlier.measure(lambda one: one.has(Sight.OUTSIDE, Sight.UNCLEAR))
    lengths = Outcome(
        earlier_visit=visits[0],
        later_visit=visits[1],
        status=ChangeStatus.UNCHANGED,
        not_found=earlier.measure(lambda one: one.is_missing),
        not_compared=add_lengths([unseen, later.measure(lambda one: one.is_unknown)]),
        unconfirmed=later.measure(lambda one: one.is_unconfirmed),
    )
    used = {at for one in lines for at in np.unique(one.look.pairs[one.line.is_counted]).tolist()}
    if used - {-1} and all(pairs[at].is_same_photo for at in used - {-1}):
        same = Outcome(
            earlier_visit=visits[0], later_visit=visits[1], status=ChangeStatus.NOT_COVERED
        )
        return replace(same, flags=(Caution.SAME_PHOTO,))
    outcome, widened = _add_movement(lengths, lines)
    outcome = replace(outcome, length=_estimate_new_length(later, lambda one: one.is_absent))
    status, signs = _decide(outcome, earlier, later), _list_signs(outcome, earlier, later)
    if signs and status in (ChangeStatus.UNCHANGED, ChangeStatus.NOT_COVERED):
        is_sure = {Caution.GAUGED_WIDER, Caution.WIDER} <= set(signs)
        status = ChangeStatus.GROWN if is_sure else ChangeStatus.TO_CHECK
    if status == ChangeStatus.NEW:
        length = _estimate_new_length(later, lambda one: one.is_absent | one.is_there)
        outcome = replace(outcome, length=length)
    elif not status.is_measured:
        outcome, widened = lengths, []
    outcome = replace(outcome, status=status)
    outcome = replace(outcome, flags=(*signs, *_explain(outcome, earlier, later)))
    stretches = ChangeLines(outcome, lines, widened, pairs)
    return replace(outcome, marks=tuple(stretches.draw_marks()), spot=stretches.find_spot())


def _decide(outcome: Outcome, earlier: _Side, later: _Side) -> ChangeStatus:
    new_px, old_px = outcome.length.px if outcome.length else 0, later.there_px
    if new_px and not earlier.lines and old_px <= _MAX_OLD_SHARE * (old_px + new_px):
        return ChangeStatus.NEW
    if earlier.is_rejected_there and not later.lines:
        return ChangeStatus.NOT_FOUND
    is_seen_twice = bool(earlier.lines and later.lines) or any(
        side.is_enough(side.there_px) for side in (earlier, later)
    )
    if new_px or (is_seen_twice and outcome.has_grown):
        return ChangeStatus.GROWN
    missing_px = outcome.not_found.px
    if earlier.is_enough(missing_px) and missing_px > earlier.there_px and not later.is_sealed:
        return ChangeStatus.NOT_FOUND
    return ChangeStatus.UNCHANGED if is_seen_twice else ChangeStatus.NOT_COVERED


def _list_signs(outcome: Outcome, earlier: _Side, later: _Side) -> list[Caution]:
    """Return what speaks for growth, besides new length and the banks' movement."""
    before_mm, now_mm = (
        max((o.line.gauge_mm for o in s.lines), default=0) for s in (earlier, later)
    )
    is_sure = not all(one.line.is_doubtful for one in later.lines)
    applies = {
        Caution.GAUGED_WIDER: 0 < before_mm < now_mm,
        Caution.WIDER: later.is_enough(later.measure(lambda one: one.is_wider).px),
        Caution.MAY_BE_NEW: is_sure and later.is_notable(outcome.unconfirmed.px),
    }
    return [note for note, does in applies.items() if does]


def _estimate_new_length(later: _Side, choose: Callable[[PairEvidence], Mask]) -> Delta | None:
    """At least what is plainly new, and at most all that was covered before and not seen."""
    if not later.lines:
        return None
    new = later.measure(choose)
    plain_px = later.measure(lambda one: choose(one) & one.has(Sight.ABSENT)).px
    unsure = later.measure(
        lambda one: one.has(Sight.UNLIKE, Sight.UNCLEAR, Sight.ABSENT) & ~choose(one)
    )
    ends = sum(2 * one.zoom**2 for one in later.lines for _ in find_runs(choose(one)))
    slack_px = _END_PX * ends**0.5
    high_px = new.px + slack_px + (0 if later.is_sealed else unsure.px)
    scaled = new if new.px else later.measure(lambda one: one.line.is_counted)
    return Delta.scaled(
        new.px,
        (max(min(plain_px, new.px - slack_px), plain_px / 2), high_px),
        scaled.mm / scaled.px if scaled.mm else None,
        max(one.scale_margin(choose(one)) for one in later.lines),
    )


def _add_movement(outcome: Outcome, lines: Sequence[PairEvidence]) -> tuple[Outcome, list[Part]]:
    """Also return the parts that have widened."""
    parts = [Part(one, movement) for one in lines for movement in one.look.movements]
    if not parts:
        return outcome, []

    def sample(one: PairEvidence, axis: int) -> list[Sample]:
        samples = [one.sample(movement, axis) for movement in one.look.movements]
        # The later visit has not traced these, as it would have a crack that had opened.
        is_earlier = one.photo.ref.visit == outcome.earlier_visit
        return [sample.mistrust() for sample in samples] if is_earlier else samples

    openings, slidings = (
        Shifts([sample(one, axis) for one in lines]) for axis in (OPENING, SLIDING)
    )
    has_moved = openings.find_moved()
    opening = openings.estimate(has_moved)
    greatest = openings.estimate_greatest(opening)
    readings = [
        Reading(outcome.visits, part.evidence.photo.ref, part.middle_xy, *map(Sample.to_delta, own))
        for part, *own in zip(parts, openings.samples, slidings.samples, strict=True)
    ]
    outcome = replace(
        outcome,
        opening=opening,
        opening_max=greatest,
        sliding=slidings.estimate(has_moved or slidings.find_moved()),
        readings=tuple(readings),
    )
    if greatest.sign <= 0:
        return outcome, []
    least_px = (opening if opening.sign > 0 else greatest).px / 2
    return outcome, list(compress(parts, (one.opening.px > least_px for one in readings)))


def _explain(outcome: Outcome, earlier: _Side, later: _Side) -> Iterator[Caution]:
    latest = later if later.lines else earlier
    if later.is_sealed:
        yield Caution.JUST_SEALED if earlier.lines and not earlier.is_sealed else Caution.SEALED
    if later.is_rejected_there:
        yield Caution.REJECTED_EARLIER
    if outcome.status == ChangeStatus.NOT_COVERED:
        cause = max(_NOT_COVERED_FOR, key=latest.length_px)
        if not (later.is_sealed and cause == Sight.ABSENT):
            yield _NOT_COVERED_FOR[cause]
    elif outcome.status == ChangeStatus.NOT_FOUND:
        yield _NOT_FOUND_FOR[max(_NOT_FOUND_FOR, key=earlier.length_px)]
    else:
        is_one_sided = not (earlier.lines and later.lines) and not later.is_rejected_there
        applies = {
            Caution.CLOSED: outcome.opening is not None and outcome.opening.sign < 0,
            Caution.NO_TEXTURE: outcome.opening is None,
            Caution.NOT_TRACED: is_one_sided
            and outcome.status != ChangeStatus.NEW
            and latest.there_px > 0,
            Caution.PARTLY_FOUND: earlier.is_notable(outcome.not_found.px),
            Caution.PARTLY_COVERED: latest.is_notable(outcome.not_compared.px),
        }
        yield from (note for note, does in applies.items() if does)
