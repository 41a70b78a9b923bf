"""Ids that tell each crack from all others, and outlast measuring it again."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count, filterfalse

import numpy as np
from scipy.spatial import KDTree

from cracktrace.core.cracks import Tracing
from cracktrace.core.readings import join_points

# Two tracings of one picture show the same crack if most of the new one lies this near the old.
_NEAR_PX = 5


def make_crack_id(*facts: object) -> str:
    """The same facts give the same id. The letter keeps spreadsheets from reading a number."""
    return "c" + hashlib.sha256(repr(facts).encode()).hexdigest()[:15]


def assign_ids(
    tracings: Sequence[Tracing],
    earlier: Sequence[Tracing],
    is_taken: Callable[[str], bool],
    *facts: object,
) -> list[Tracing]:
    """Pass each earlier id on to the longest crack that lies on it, and give the rest new ones."""
    inherited: dict[int, str | None] = {}
    if earlier:
        lines_xy = [join_points(tracing.branches) for tracing in earlier]
        owners = np.repeat(np.arange(len(earlier)), list(map(len, lines_xy)))
        places, taken = KDTree(np.concatenate(lines_xy)), set()
        for tracing in tracings:
            apart_px, nearest = places.query(
                join_points(tracing.branches), distance_upper_bound=_NEAR_PX
            )
            shared = np.bincount(owners[nearest[np.isfinite(apart_px)]], minlength=1)
            best = int(shared.argmax())
            if 2 * shared[best] > min(len(nearest), len(lines_xy[best])) and best not in taken:
                inherited[tracing.number] = earlier[best].id
                taken.add(best)

    def new_id(tracing: Tracing) -> str:
        ids = (make_crack_id(*facts, tracing.number, round(tracing.length_px), n) for n in count())
        return next(filterfalse(is_taken, ids))

    return [replace(t, id=inherited.get(t.number) or new_id(t)) for t in tracings]
