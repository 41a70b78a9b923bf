"""The options that make a run a road's, checked, and laid over what its folder holds."""

from collections.abc import Mapping
from typing import Any

from cracktrace.core.errors import UsageError
from cracktrace.core.numbers import checked_number, is_none, typed_number
from cracktrace.roads.lane import Lane, read_metres

DEFAULT_SECTION_M = 100.0
LANE_SIZES = ("lane_width", "lane_length", "camera_height")
_OTHER_SCALES = ("mm_per_px", "marker_mm", "distance_m", "plane")
_NO_SCALE = dict.fromkeys(_OTHER_SCALES) | {"per_photo": False}


def check_road_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the fields of ``RunInfo`` that they change."""
    changes: dict[str, Any] = {}
    marks, *sizes = (options.get(name) for name in ("lane", *LANE_SIZES))
    has_other_scale = any(options.get(n) and not is_none(options[n]) for n in _OTHER_SCALES)
    if is_none(marks):
        changes["lane"] = None
    elif marks is not None or any(size is not None for size in sizes):
        if has_other_scale:
            raise UsageError("`lane` gives the scale. Leave out the other one.")
        changes |= _NO_SCALE | {"surface": "road"}
        if marks is not None:
            changes["lane"] = Lane.parse(marks, *sizes)
    elif has_other_scale:
        changes["lane"] = None
    if (surface := options.get("surface")) is not None:
        if surface not in ("structure", "road"):
            raise UsageError(f"The surface is structure or road, not {surface!r}.")
        if surface == "structure" and changes.get("lane"):
            raise UsageError("`lane` is for a road, but `surface` is structure.")
        changes["surface"] = surface
    if surface == "structure":
        changes["lane"] = None
        if options.get("track") is None and options.get("section_m") is None:
            changes |= {"section_m": None, "has_track": False}
    if (section := options.get("section_m")) is not None:
        is_bare, limits_m = typed_number(str(section)) is not None, (1, 100_000)
        changes["section_m"] = (
            checked_number(section, "A section", limits_m, "metres")
            if is_bare
            else read_metres(section, "A section", limits_m)
        )
    if (interval_s := options.get("frame_interval_s")) is not None:
        changes["frame_interval_s"] = checked_number(
            interval_s, "The time between frames", (0, 3600), "seconds"
        )
    return changes


def resize_lane(stored: Lane | None, width: object, length: object, height: object) -> Lane:
    if stored is None:
        raise UsageError("A lane needs both `lane` and `lane_width`.")
    return stored.with_sizes(width, length, height)
