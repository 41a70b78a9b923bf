"""Ids that tell each crack from all others, and outlast measuring it again."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from cracktrace.core.cracks import Tracing
from cracktrace.core.readings import join_points
from cracktrace.defects.matching import SAME_LINE_PX, LineIndex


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
        index, taken = LineIndex.of(earlier), set()
        for tracing in tracings:
            found = index.match(join_points(tracing.branches), SAME_LINE_PX)
            shared = np.bincount(index.owners[found.nearest[found.is_near]], minlength=1)
            best = int(shared.argmax())
            shorter = min(len(found.nearest), np.count_nonzero(index.owners == best))
            if 2 * shared[best] > shorter and best not in taken:
                inherited[tracing.number] = earlier[best].id
                taken.add(best)

    used = {one.id for one in earlier}

    def new_id(tracing: Tracing) -> str:
        ids = (make_crack_id(*facts, tracing.number, round(tracing.length_px), n) for n in count())
        return next(one for one in ids if one not in used and not is_taken(one))

    return [replace(t, id=inherited.get(t.number) or new_id(t)) for t in tracings]
