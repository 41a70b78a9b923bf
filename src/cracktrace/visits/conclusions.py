"""From all that was seen, one change for each crack."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import fields
from datetime import date
from typing import TypeAlias

import numpy as np

from cracktrace.visits.evidence import PairEvidence, add_lengths
from cracktrace.visits.history import accumulate, conclude, fit_rate, list_history, list_steps
from cracktrace.visits.identity import Trace
from cracktrace.visits.judging import judge
from cracktrace.visits.looks import Look
from cracktrace.visits.pairing import PhotoPair
from cracktrace.visits.photos import Line, VisitPhoto
from cracktrace.visits.values import Caution, Change, ChangeStatus, Outcome

Looks: TypeAlias = Mapping[tuple[Line, int], Look]
"""What each other visit shows of each line."""


def describe_change(
    traces: Sequence[Trace], looks: Looks, pairs: Sequence[PhotoPair], dates: Sequence[date | None]
) -> Change:
    """``traces`` are the lines of one crack in all visits. Each visit has its date, or None."""
    by_visit = [
        [one for one in traces if one.photo.ref.visit == visit] for visit in range(len(dates))
    ]
    latest = next(filter(None, reversed(by_visit)))
    photo, line = _find_main_line(latest)

    def weigh(visit: int, other: int) -> list[PairEvidence]:
        return [_weigh(one, looks.get((one.line, other)), photo) for one in by_visit[visit]]

    totals = accumulate(
        judge((earlier, later), weigh(earlier, later), weigh(later, earlier), pairs)
        for earlier, later in list_steps(len(dates))
        if by_visit[earlier] or by_visit[later]
    )
    outcome = conclude(totals, len(dates) - 1)
    history, first = list_history(totals, outcome.earlier_visit), dates[outcome.earlier_visit]
    found = {one.name: getattr(outcome, one.name) for one in fields(Outcome)}
    if all(one.line.is_doubtful for one in traces):
        found["flags"] = (Caution.DOUBTFUL, *outcome.flags)
    crack_ids = tuple(map(_list_ids, by_visit))
    x, y = line.points_xy[len(line.points_xy) // 2].round(1).tolist()
    lengths = [(dates[one.visit], one.length) for one in history]
    openings = [(dates[one.visit], one.opening) for one in history]
    return Change(
        **found,
        crack_id=next(filter(None, crack_ids))[0],
        crack_ids=crack_ids,
        element=photo.record.element,
        photo=photo.ref,
        xy=(x, y),
        traced=add_lengths(
            [_weigh(one, None, photo).measure(one.line.is_counted) for one in latest]
        ),
        history=tuple(history),
        # A change that is unknown over all the visits has no rate over them either.
        length_per_year=outcome.length and fit_rate(first, lengths),
        opening_per_year=outcome.opening and fit_rate(first, openings),
    )


def is_reported(change: Change, traces: Sequence[Trace]) -> bool:
    """What may be no crack, or is none by a review, is reported only if it has changed."""
    if change.status in (ChangeStatus.NEW, ChangeStatus.GROWN, ChangeStatus.TO_CHECK):
        return True
    is_vouched = any(one.line.is_vouched for one in traces)
    return is_vouched or {Caution.DOUBTFUL, Caution.REJECTED_EARLIER}.isdisjoint(change.flags)


def rank_change(change: Change) -> tuple[object, ...]:
    """Sort by status, and then by how much has changed, or by length."""
    sizes = [one.size if one and one.sign else 0 for one in (change.opening_max, change.length)]
    return (
        list(ChangeStatus).index(change.status),
        Caution.DOUBTFUL in change.flags,
        *(-size for size in (sizes[::-1] if change.status == ChangeStatus.NEW else sizes)),
        -(change.traced.mm or change.traced.px),
        change.crack_id,
    )


def _weigh(trace: Trace, look: Look | None, reported_in: VisitPhoto) -> PairEvidence:
    zoom = trace.photo.pixel_size / reported_in.pixel_size
    return PairEvidence(*trace, look or Look.blank(trace.line), zoom)


def _find_main_line(traces: Sequence[Trace]) -> Trace:
    lengths: Counter[VisitPhoto] = Counter()
    for photo, line in traces:
        lengths[photo] += int(line.is_counted.sum())
    return max(traces, key=lambda one: (lengths[one.photo], np.count_nonzero(one.line.is_counted)))


def _list_ids(traces: Sequence[Trace]) -> tuple[str, ...]:
    """The longest comes first."""
    lengths: Counter[str] = Counter()
    for _, line in traces:
        lengths[line.crack_id] += int(line.is_counted.sum())
    return tuple(crack_id for crack_id, _ in lengths.most_common())
