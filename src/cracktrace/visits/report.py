"""The report of a comparison: one page that needs no other file."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from importlib.metadata import version
from itertools import islice

import numpy as np

from cracktrace.core.arrays import Floats
from cracktrace.core.polylines import resample, smooth, tangents
from cracktrace.export.overlay import list_points
from cracktrace.export.pages import inline_thumbnail, page_templates
from cracktrace.export.units import Units
from cracktrace.visits.aligning import align
from cracktrace.visits.charts import HistoryChart, chart_history
from cracktrace.visits.comparison import Comparison
from cracktrace.visits.evidence import add_lengths
from cracktrace.visits.maps import PENS, draw_maps
from cracktrace.visits.pictures import Picture
from cracktrace.visits.values import Caution, Change, Delta, Length, PhotoRef
from cracktrace.visits.wording import format_delta, format_length

# The tables hold every crack. More than this in the report would go unread.
_MOST_PICTURED, _MOST_CHARTED, _MOST_LISTED = 40, 60, 300
_CLOSE_UP_PX = 520


@dataclass(frozen=True, slots=True)
class _CloseUps:
    """``rails`` are SVG paths beside what has changed, by colour, in a picture 100 wide."""

    before: str
    after: str
    rails: dict[str, str]


def render_report(comparison: Comparison) -> str:
    units, numbered = Units(comparison.units), list(enumerate(comparison.changes, start=1))
    changed = [(number, one) for number, one in numbered if one.is_notable]
    templates = page_templates()
    templates.filters["delta"] = partial(format_delta, units=units)
    templates.filters["size"] = partial(format_length, units=units)
    lengths = [one.length for _, one in changed if one.length]
    openings = [one.opening_max for _, one in changed if one.opening_max]
    return templates.get_template("changes.html").render(
        comparison=comparison,
        version=version("cracktrace"),
        changed=changed,
        others=[(number, one) for number, one in numbered if not one.is_notable],
        new_length=add_lengths([Length(one.px, one.mm) for one in lengths]),
        unconfirmed=add_lengths(
            [one.unconfirmed for _, one in changed if Caution.MAY_BE_NEW in one.flags]
        ),
        awaiting_review=sum(visit.awaiting_review for visit in comparison.visits),
        widest=max((one for one in openings if one.sign > 0), key=_rank_size, default=None),
        close_ups=_read_close_ups(comparison, changed[:_MOST_PICTURED]),
        maps=list(draw_maps(comparison)),
        charts=dict(islice(_chart_histories(comparison, units), _MOST_CHARTED)),
        warnings=comparison.warnings,
        most_listed=_MOST_LISTED,
    )


def mark_outdated(page: str) -> str:
    notice = "<b>Out of date.</b> A visit has changed since this was made. Compare them again."
    return page.replace("<main>", f'<main><p class="draft-note warnings">{notice}</p>', 1)


def _rank_size(delta: Delta) -> tuple[bool, float]:
    return delta.mm is not None, delta.size


def _chart_histories(
    comparison: Comparison, units: Units
) -> Iterator[tuple[int, list[HistoryChart]]]:
    for number, change in enumerate(comparison.changes, start=1):
        if len(comparison.visits) > 2 and (
            charts := chart_history(change, comparison.visits, units)
        ):
            yield number, charts


def _read_close_ups(
    comparison: Comparison, changes: Sequence[tuple[int, Change]]
) -> dict[int, _CloseUps]:
    open_once: Callable[[PhotoRef], Picture] = lru_cache(2)(comparison.open_picture)
    spots = [(change.spot, number, change) for number, change in changes if change.spot]
    close_ups = {}
    for spot, number, change in sorted(spots, key=lambda one: one[0].pair):
        pair, (left, top, right, _) = comparison.pairs[spot.pair], spot.box
        pictures = align(
            open_once(pair.earlier), open_once(pair.later), pair, spot.box, _CLOSE_UP_PX
        )
        rails: dict[str, str] = defaultdict(str)
        for mark in change.marks:
            if mark.photo == pair.later and mark.is_change:
                line_xy = (np.array(mark.points_xy) - (left, top)) * 100 / (right - left)
                rails[PENS[mark.kind].colour] += _draw_rails(line_xy)
        before, after = (inline_thumbnail(np.asarray(one), _CLOSE_UP_PX) for one in pictures)
        close_ups[number] = _CloseUps(before, after, rails)
    return close_ups


def _draw_rails(line_xy: Floats) -> str:
    """Lines beside a crack point it out, where one on it would hide what is to be judged."""
    course_xy = smooth(resample(line_xy), 5)
    aside_xy = 8 * tangents(course_xy)[:, ::-1] * (-1, 1)
    return "".join("M" + list_points(course_xy + side * aside_xy) for side in (-1, 1))
