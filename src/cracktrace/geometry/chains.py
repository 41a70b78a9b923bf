"""Branches joined into the lines that run on through their junctions."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import TypeAlias

import numpy as np

from cracktrace.core.arrays import Floats

Chain: TypeAlias = list[tuple[int, int]]
"""Lines by number, each with the step, 1 or -1, in which it is passed."""

# An arm's heading is taken over this length, and a crack turns by no more at a junction.
_HEADING_PX, _MAX_TURN_DEG = 16, 70


def chain_branches(lines_xy: Sequence[Floats]) -> list[Chain]:
    """At each junction, join the arms that continue each other most nearly."""
    meeting: dict[tuple[float, ...], list[tuple[int, Floats]]] = defaultdict(list)
    for number, line_xy in enumerate(lines_xy):
        for side, outwards_xy in enumerate((line_xy, line_xy[::-1])):
            step_xy = outwards_xy[:_HEADING_PX][-1] - outwards_xy[0]
            heading = step_xy / max(np.hypot(*step_xy), 1e-9)
            meeting[tuple(outwards_xy[0].tolist())].append((2 * number + side, heading))
    partners: dict[int, int] = {}
    for arms in meeting.values():
        pairs = ((float(a @ b), one, other) for (one, a), (other, b) in combinations(arms, 2))
        for cosine, one, other in sorted(pairs):
            is_free = one not in partners and other not in partners
            if is_free and -cosine > np.cos(np.radians(_MAX_TURN_DEG)):
                partners[one], partners[other] = other, one
    return list(follow_chains(len(lines_xy), partners))


def follow_chains(count: int, partners: Mapping[int, int]) -> Iterator[Chain]:
    """Walk along lines whose ends are paired. End 2 n is line n's first, and 2 n + 1 its last."""
    done: set[int] = set()
    # Chains start at free ends; whatever is left is a ring.
    for start in sorted(range(2 * count), key=lambda end: end in partners):
        end: int | None = start
        chain: Chain = []
        while end is not None and end // 2 not in done:
            done.add(end // 2)
            chain.append((end // 2, -1 if end % 2 else 1))
            end = partners.get(end ^ 1)
        if chain:
            yield chain
