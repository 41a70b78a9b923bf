"""Which nodes of a graph hang together."""

import numpy as np

from cracktrace.core.arrays import Ints


def group_linked(count: int, one: Ints, other: Ints) -> Ints:
    """Number the groups that these pairs of nodes form, in the order of their first nodes.

    This is hooking and pointer jumping (Shiloach and Vishkin). A picture has a dozen small graphs,
    on which SciPy's ``connected_components`` spends four times as long, mostly on its checks.
    """
    nodes = np.arange(count)
    roots = nodes.copy()
    while len(one):
        np.minimum.at(roots, np.maximum(one, other), np.minimum(one, other))
        while ((further := roots.take(roots)) != roots).any():
            roots = further.take(further)
        one, other = roots.take(one), roots.take(other)
        is_apart = one != other
        one, other = one[is_apart], other[is_apart]
    return np.asarray((roots == nodes).cumsum().take(roots) - 1)
