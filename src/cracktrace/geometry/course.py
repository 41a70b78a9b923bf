"""Which way a crack runs, and whether it runs every way."""

from collections.abc import Sequence

import numpy as np

from cracktrace.core.arrays import Floats

_MIN_CELLS = 2
# A network of this many branches is a pattern if no more of its length than this agrees.
_MIN_BRANCHES, _MAX_AGREEMENT = 6, 0.3
# A crack that splits and rejoins encloses slivers, but keeps its direction.
_MAX_AGREEMENT_OF_CELLS = 0.55


def course_of(lines_xy: Sequence[Floats]) -> tuple[float, bool]:
    """Return the axis along which connected lines mostly run, and whether they form a pattern.

    The axis is in degrees from 0 (level) to 180, anticlockwise.
    """
    chords = []
    for points_xy in lines_xy:
        # Chords this long follow the crack's course and not its zigzag.
        corners_xy = points_xy[
            np.linspace(0, len(points_xy) - 1, len(points_xy) // 40 + 2, dtype=int)
        ]
        chords.append(np.diff(corners_xy[:, 0] - 1j * corners_xy[:, 1]))
    steps = np.concatenate(chords)
    lengths_px = np.maximum(np.abs(steps), 1e-9)
    # Doubling the angles makes opposite headings add up.
    doubled = np.sum(steps**2 / lengths_px)
    agreement = abs(doubled) / lengths_px.sum()
    cells = len(lines_xy) - len({tuple(line[end]) for line in lines_xy for end in (0, -1)}) + 1
    is_pattern = (cells >= _MIN_CELLS and agreement < _MAX_AGREEMENT_OF_CELLS) or (
        len(lines_xy) >= _MIN_BRANCHES and agreement < _MAX_AGREEMENT
    )
    return round(float(np.degrees(np.angle(doubled))) / 2, 1) % 180, bool(is_pattern)
