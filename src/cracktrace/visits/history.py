"""One crack over all the visits, from what became of it between pairs of them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date
from functools import reduce

import numpy as np

from cracktrace.visits.evidence import add_lengths
from cracktrace.visits.values import Caution, ChangeStatus, Delta, HistoryPoint, Outcome

_DAYS_PER_YEAR = 365.25
# Over less time, a rate would mostly be the interval's, or the weather's.
_MIN_RATE_DAYS = 7


def list_steps(visit_count: int) -> list[tuple[int, int]]:
    """Return the visits to compare.

    Each is compared with the first, so that errors do not add up and slow growth shows, and with
    the two before it, so that a crack outlasts a visit that missed it.
    """
    return [
        (earlier, later)
        for later in range(1, visit_count)
        for earlier in sorted({0, max(later - 2, 0), later - 1})
    ]


def accumulate(outcomes: Iterable[Outcome]) -> dict[int, Outcome]:
    """Return, for each later visit, the change since the earliest one that it can be traced to."""
    totals: dict[int, Outcome] = {}
    for step in sorted(outcomes, key=lambda one: (one.later_visit, -one.earlier_visit)):
        before = totals.get(step.earlier_visit)
        if before is not None and before.status.is_measured and step.status.is_measured:
            step = _join(before, step)
        totals[step.later_visit] = min(step, totals.get(step.later_visit, step), key=_rank)
    return totals


def conclude(totals: dict[int, Outcome], last_visit: int) -> Outcome:
    """If the last visit does not show a crack, keep what the others measured."""
    latest = totals[max(totals)]
    measured = [totals[visit] for visit in sorted(totals) if totals[visit].status.is_measured]
    # What a reviewer has since found to be no crack has not grown either.
    if (
        not measured
        or measured[-1].later_visit == last_visit
        or Caution.REJECTED_LATER in latest.flags
    ):
        return latest
    if latest.status.is_measured:
        latest = replace(latest, status=ChangeStatus.NOT_COVERED, flags=(Caution.OUTSIDE,))
    known = measured[-1]
    return replace(
        latest,
        earlier_visit=known.earlier_visit,
        length=known.length,
        opening=known.opening,
        opening_max=known.opening_max,
        sliding=known.sliding,
        readings=known.readings,
        flags=(*latest.flags, Caution.NOT_IN_LAST_VISIT),
    )


def list_history(totals: dict[int, Outcome], first_visit: int) -> list[HistoryPoint]:
    """Figures that count from another visit than the first cannot be shown beside the rest."""
    return [
        HistoryPoint(visit, one.status, one.length, one.opening, one.sliding)
        if one.earlier_visit == first_visit
        else HistoryPoint(visit, one.status, None, None, None)
        for visit, one in sorted(totals.items())
        if visit > first_visit
    ]


def fit_rate(
    first: date | None, changes: Sequence[tuple[date | None, Delta | None]]
) -> Delta | None:
    """Return the yearly slope of a line fitted to the first visit's zero and the changes."""
    known = [(day, change) for day, change in changes if day and change]
    if first is None or not known or (known[-1][0] - first).days < _MIN_RATE_DAYS:
        return None
    years = np.array([0, *((day - first).days / _DAYS_PER_YEAR for day, _ in known)])
    years -= years.mean()
    weights = (years / (years @ years))[1:].tolist()
    terms: Iterable[Delta] = (
        change * weight for (_, change), weight in zip(known, weights, strict=True)
    )
    return reduce(Delta.__add__, terms)


def _rank(outcome: Outcome) -> tuple[object, ...]:
    """Prefer the longest span. A change that one way lacks lies where that way did not look."""
    low, high = outcome.opening.interval_px if outcome.opening else (0, np.inf)
    return (
        not outcome.status.is_measured,
        outcome.earlier_visit if outcome.status.is_measured else 0,
        list(ChangeStatus).index(outcome.status),
        high - low,
    )


def _join(first: Outcome, second: Outcome) -> Outcome:
    def total(one: Delta | None, other: Delta | None) -> Delta | None:
        return one + other if one and other else None

    # The two steps may have widened different stretches most.
    greatest = total(first.opening_max, second.opening), total(first.opening, second.opening_max)
    joined = replace(
        second,
        earlier_visit=first.earlier_visit,
        length=total(first.length, second.length) or first.length or second.length,
        opening=total(first.opening, second.opening),
        opening_max=max(filter(None, greatest), key=lambda one: one.interval_px[0], default=None),
        sliding=total(first.sliding, second.sliding),
        not_compared=add_lengths([first.not_compared, second.not_compared]),
        unconfirmed=add_lengths([first.unconfirmed, second.unconfirmed]),
        marks=(*(mark for mark in first.marks if mark.is_change), *second.marks),
        readings=first.readings + second.readings,
        spot=first.spot if first.has_grown and not second.has_grown else second.spot,
    )
    status = ChangeStatus.GROWN if joined.has_grown else ChangeStatus.UNCHANGED
    if not joined.has_grown and ChangeStatus.TO_CHECK in (first.status, second.status):
        status = ChangeStatus.TO_CHECK
    if joined.opening is None:  # Then nothing shows that a step's widening was undone.
        status = min(first.status, second.status, key=list(ChangeStatus).index)
    flags: list[Caution] = [
        flag for flag in second.flags if flag not in (Caution.CLOSED, Caution.NO_TEXTURE)
    ]
    flags += (
        [Caution.NO_TEXTURE]
        if joined.opening is None
        else [Caution.CLOSED] * (joined.opening.sign < 0)
    )
    is_new = ChangeStatus.NEW in (first.status, second.status)
    return replace(joined, status=ChangeStatus.NEW if is_new else status, flags=tuple(flags))
