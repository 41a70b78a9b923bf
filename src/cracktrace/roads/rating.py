"""Cracking percent, as the Highway Performance Monitoring System (23 CFR 490) rates asphalt."""

from dataclasses import replace
from typing import Literal, TypeAlias

from cracktrace.roads.sections import Section

Rating: TypeAlias = Literal["good", "fair", "poor"]

WHEEL_PATH_M = 39 * 0.0254
_BETWEEN_PATHS_M = 30 * 0.0254
WHEEL_PATH_OFFSETS_M = (_BETWEEN_PATHS_M / 2, _BETWEEN_PATHS_M / 2 + WHEEL_PATH_M)
"""From the lane's middle to each path's inner and outer edge."""
_GOOD_BELOW, _FAIR_UP_TO = 5, 20
_MIN_SURVEYED_SHARE = 0.5
_MOST_ASKED = 3


def compute_cracking_percent(section: Section) -> int | None:
    """Return it for the part that was surveyed, unless that is too little to speak for the rest."""
    lane_m2 = section.total("lane")
    if not lane_m2 or section.surveyed_share < _MIN_SURVEYED_SHARE:
        return None
    return min(100, int(100 * section.total("wheel_path") * WHEEL_PATH_M / lane_m2 + 0.5))


def rate_section(section: Section) -> Rating | None:
    if (percent := compute_cracking_percent(section)) is None:
        return None
    return "good" if percent < _GOOD_BELOW else "fair" if percent <= _FAIR_UP_TO else "poor"


def list_deciding_frames(section: Section) -> list[int]:
    """Return the frames that a person should look at before a section is called fair or poor.

    That is its most cracked one, and the next two if it would rate better without all three.
    """
    if (rating := rate_section(section)) in (None, "good"):
        return []
    added_m = section.wheel_path_m
    worst = sorted(added_m, key=added_m.__getitem__, reverse=True)[:_MOST_ASKED]
    rest_m = section.total("wheel_path") - sum(added_m[frame] for frame in worst)
    without = replace(section, quantities=section.quantities | {("wheel_path", None): rest_m})
    return worst[:1] if rate_section(without) == rating else worst
