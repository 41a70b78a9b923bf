"""A road survey's tables: sections.csv and potholes.csv."""

from collections.abc import Iterator

import numpy as np

from cracktrace.core.cracks import UNKNOWN, CrackType
from cracktrace.grading.standard import MM_PER_FOOT
from cracktrace.results.rows import Cells
from cracktrace.results.run_info import RunInfo
from cracktrace.roads.rating import compute_cracking_percent, rate_section
from cracktrace.roads.sections import Distress, Section
from cracktrace.survey.lane_distress import ALLIGATOR_SEVERITIES
from cracktrace.survey.road import Road

_POTHOLE_COLUMNS = (
    *("pothole", "section", "chainage_m", "offset_m", "area_m2"),
    *("latitude", "longitude", "frames", "image_id", "image"),
)
POWERS = {"longitudinal": 1, "transverse": 1, "sealed": 1, "alligator": 2, "patch": 2}
"""Each distress is a length or an area."""
FEET_PER_M = 1000 / MM_PER_FOOT
_OPEN_TYPES = [kind for kind in CrackType if kind != CrackType.SEALED]


def list_severities(kind: str, run: RunInfo) -> list[str]:
    if kind == "alligator":
        return list(ALLIGATOR_SEVERITIES)
    is_graded = kind in ("longitudinal", "transverse")
    return [*run.standard.names, UNKNOWN] if run.standard and is_graded else []


def list_section_rows(road: Road, run: RunInfo) -> Iterator[Cells]:
    kinds: list[tuple[str | None, str | None]] = [(None, None)]
    kinds += ((str(crack_type), None) for crack_type in CrackType)
    for grade in [*run.standard.names, UNKNOWN] if run.standard else []:
        kinds += [(None, grade), *((str(crack_type), grade) for crack_type in _OPEN_TYPES)]
    starts_m = np.array([section.start_m for section in road.sections.all])
    starts = road.locate(starts_m).round(7).tolist() if len(road.route) else None
    for number, section in enumerate(road.sections.all):
        cells: Cells = {
            "section": number + 1,
            "start_m": round(section.start_m, 1),
            "end_m": round(section.end_m, 1),
            "surveyed_m": round(section.surveyed_m, 1),
            "unsurveyed_m": round(section.unsurveyed_m, 1),
            "surveyed_share": round(section.surveyed_share, 3),
            "frames": section.frames,
            "unsurveyed_frames": section.unsurveyed_frames,
            "cracked_share": (share := section.cracked_share) and round(share, 4),
        }
        if road.view is not None:
            cells |= _list_distress(road, number, section, run)
        if run.shown_units == "in":
            cells["start_ft"] = round(section.start_m * FEET_PER_M)
            cells["end_ft"] = round(section.end_m * FEET_PER_M)
        for kind in kinds:
            name = "_".join(["crack_m_per_m2", *filter(None, kind)])
            cells[name] = (density := section.density(*kind)) and float(f"{density:.4g}")
        if starts is not None:
            cells["start_latitude"], cells["start_longitude"] = starts[number]
        yield cells


def _list_distress(road: Road, number: int, section: Section, run: RunInfo) -> Cells:
    """Where nothing was surveyed, the amounts are unknown and not 0."""
    potholes = road.potholes_by_section.get(number, [])
    is_known = bool(section.total("lane") or potholes)
    cells: Cells = {
        "cracking_percent": compute_cracking_percent(section),
        "rating": rate_section(section),
        "potholes": len(potholes) if is_known else None,
    }
    amounts: dict[Distress, float] = {("pothole", None): sum(p.best.area_m2 for p in potholes)}
    for kind in POWERS:
        for severity in (None, *list_severities(kind, run)):
            amounts[kind, severity] = section.total(kind, severity)
    for unit, per_m in [("m", 1), ("ft", FEET_PER_M)][: 1 + (run.shown_units == "in")]:
        for (kind, severity), amount in amounts.items():
            power = POWERS.get(kind, 2)
            name = "_".join(filter(None, [kind, unit + "2" * (power - 1), severity]))
            cells[name] = round(amount * per_m**power, 2) if is_known else None
    return cells


def list_pothole_columns(run: RunInfo) -> list[str]:
    return [
        *_POTHOLE_COLUMNS,
        *("chainage_ft", "offset_ft", "area_ft2") * (run.shown_units == "in"),
    ]


def list_pothole_rows(road: Road, run: RunInfo) -> Iterator[Cells]:
    chainages_m = np.array([pothole.best.chainage_m for pothole in road.potholes])
    places = road.locate(chainages_m).round(7).tolist() if len(road.route) else None
    for number, pothole in enumerate(road.potholes):
        best, place = pothole.best, places[number] if places else (None, None)
        section = road.sections.number_at(best.chainage_m) + 1
        sizes = round(best.chainage_m, 1), round(best.offset_m, 2), round(best.area_m2, 3)
        cells = number + 1, section, *sizes, *place, pothole.frames, best.image_id, best.image
        feet = np.multiply(sizes, FEET_PER_M ** np.array([1, 1, 2])).round(2).tolist()
        yield dict(zip(list_pothole_columns(run), (*cells, *feet), strict=False))
