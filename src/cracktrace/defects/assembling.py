"""A crack's figures, worked out again from its branches after a merge or an edit."""

from collections.abc import Sequence

import numpy as np

from cracktrace.core.cracks import Branch, Flag, Tracing
from cracktrace.core.polylines import length_px
from cracktrace.core.readings import summarise_widths
from cracktrace.defects.graph import PhotoGraph
from cracktrace.geometry.course import course_of

# These hold for the whole only if they did for every part.
_OF_ALL_PARTS = Flag.DOUBTFUL, Flag.TO_CHECK, Flag.SEALED


def assemble(
    branches: Sequence[Branch], parents: Sequence[Tracing], graph: PhotoGraph, *, is_hidden: bool
) -> Tracing:
    """Return the crack that these branches of its parents form. It takes the first one's name.

    Args:
        is_hidden: It runs under a card or out of the region of interest, and may be longer.
    """
    direction_deg, is_pattern = course_of([branch.points_xy for branch in branches])
    flags = [flag for flag in _OF_ALL_PARTS if all(flag in one.flags for one in parents)]
    flags += [Flag.WIDTH_FROM_MASK] * any(Flag.WIDTH_FROM_MASK in one.flags for one in parents)
    flags += [Flag.LEAVES_PHOTO] * (is_hidden or _reaches_edge(branches, graph))
    crack = Tracing(
        number=parents[0].number,
        branches=tuple(branches),
        length_px=sum(length_px(branch.points_xy) for branch in branches),
        width_mean=None,
        width_max=None,
        width_doubtful=None,
        direction_deg=direction_deg,
        is_pattern=is_pattern,
        flags=tuple(flags),
        confidence=max(filter(None, (one.confidence for one in parents)), default=None),
        is_drawn=all(one.is_drawn for one in parents),
        id=parents[0].id,
    )
    return summarise_widths(crack, graph.scale.across if graph.scale else None)


def reshape(branches: Sequence[Branch], parents: Sequence[Tracing], graph: PhotoGraph) -> Tracing:
    """Assemble a crack from others of the same surface."""
    leaving = (one for one in parents if Flag.LEAVES_PHOTO in one.flags)
    is_hidden = any(not _reaches_edge(one.branches, graph) for one in leaving)
    return assemble(branches, parents, graph, is_hidden=is_hidden)


def _reaches_edge(branches: Sequence[Branch], graph: PhotoGraph) -> bool:
    return graph.reaches_edge(np.concatenate([branch.points_xy[[0, -1]] for branch in branches]))
