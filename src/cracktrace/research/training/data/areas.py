"""Labels of areas, such as potholes, which may overlap: two bits of one number for each kind."""

from collections.abc import Collection, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from cracktrace.core.arrays import Mask

AreaCodes: TypeAlias = NDArray[np.int16]

UNLABELLED, ABSENT, PRESENT = range(3)
MOST_KINDS = 7
SURFACE = "road"
"""The one kind that is no defect, and on which the others lie."""


def code_everywhere(kinds: Sequence[str], chosen: Collection[str], state: int) -> int:
    """Return the code of a pixel at which the chosen kinds have this state."""
    return sum(state << 2 * number for number, kind in enumerate(kinds) if kind in chosen)


def set_state(codes: AreaCodes, number: int, where: Mask | slice, state: int) -> None:
    codes[where] = codes[where] & ~(3 << 2 * number) | state << 2 * number


def find_present(codes: AreaCodes, number: int) -> Mask:
    return np.asarray(codes >> 2 * number & 3 == PRESENT)
