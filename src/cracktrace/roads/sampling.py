"""Choosing a video's frames by the distance travelled."""

import numpy as np

from cracktrace.core.arrays import Floats

# A frame without a position is in no section, but what it shows is still looked at.
_UNPLACED_EVERY_S = 0.5


def choose_by_distance(chainages_m: Floats, times_s: Floats, spacing_m: float) -> list[int]:
    """Return the numbers of the fewest frames that leave no step longer than ``spacing_m``."""
    places, times, chosen = chainages_m.tolist(), times_s.tolist(), [0]
    is_placed = np.isfinite(chainages_m).tolist()
    for number in range(1, len(places) - 1):
        last = chosen[-1]
        if is_placed[last] and is_placed[number + 1]:
            is_due = abs(places[number + 1] - places[last]) > spacing_m
            is_due &= places[number] != places[last]
        else:
            is_due = is_placed[number] or times[number] - times[last] >= _UNPLACED_EVERY_S
        if is_due:
            chosen.append(number)
    return sorted({*chosen, len(places) - 1})
