"""The distress that one frame shows in the lane, in small parts that each have a place."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import shapely
from scipy.spatial import KDTree

from cracktrace.core.arrays import Floats, Mask
from cracktrace.core.cracks import UNKNOWN, Crack, CrackType
from cracktrace.core.findings import Finding
from cracktrace.core.readings import join_points
from cracktrace.grading.standard import Standard
from cracktrace.results.photo import Photo
from cracktrace.roads.rating import WHEEL_PATH_OFFSETS_M
from cracktrace.roads.sections import Distress
from cracktrace.survey.lane_view import LaneView

ALLIGATOR_SEVERITIES = ("low", "moderate_or_high", UNKNOWN)
"""A camera sees whether the cracks form a network, but not whether its pieces are loose."""
_CELL_M = 0.05
# A measuring wheel follows no smaller wiggle, and a crack's direction is that of a stride.
_WIGGLE_M, _HALF_STRIDE_M = 0.03, 0.3
# Alligator cracking's pieces are under half a metre. A narrow band is one frayed crack, and a
# small one a crossing of two.
_PIECE_M, _MIN_BAND_M, _MIN_NETWORK_M2 = 0.5, 0.2, 0.25
_MIN_CROSSING_SHARE = 0.2


class Parts(NamedTuple):
    """Amounts of one distress, in metres or square metres, and how far ahead each lies."""

    distress: Distress
    ahead_m: Floats
    amounts: Floats


class _Line(NamedTuple):
    """A branch in short steps. ``points_m`` are their middles."""

    crack: Crack
    shape: shapely.LineString
    points_m: Floats
    steps_m: Floats
    kinds: Floats
    grades: Floats


def measure_distress(photo: Photo, view: LaneView) -> Iterator[Parts]:
    """Yield the lane that was seen and its cracked wheel paths too, as "lane" and "wheel_path"."""
    columns = round(view.width_m / _CELL_M)
    across_m, ahead_m = np.meshgrid(
        view.width_m * ((np.arange(columns) + 0.5) / columns - 0.5),
        np.arange(view.near_m + _CELL_M / 2, view.far_m, _CELL_M),
    )
    rows_m, cell_m2 = ahead_m[:, 0], _CELL_M * view.width_m / columns
    hidden = shapely.union_all([view.lay_area(one) for one in photo.facts.off_road_xy])
    seen = view.footprint.difference(hidden)

    def cover(shape: shapely.Geometry) -> Mask:
        return np.asarray(shapely.contains_xy(shape, across_m, ahead_m))

    def lay_findings(kind: str) -> list[shapely.Geometry]:
        own = (one for one in photo.findings if one.kind == kind and not _is_rejected(one, photo))
        return [view.lay_area(one.outline_xy).intersection(seen) for one in own]

    found = photo.assessment
    lines = [
        line
        for crack in (*found.sound_cracks, *found.sealed_cracks)
        for line in _lay_crack(crack, view, found.standard)
    ]
    yield Parts(("lane", None), rows_m, cell_m2 * cover(seen).sum(axis=1))
    patches = cover(shapely.union_all(lay_findings("patch")))
    yield Parts(("patch", None), rows_m, cell_m2 * patches.sum(axis=1))
    alligator = shapely.union_all([*lay_findings("alligator"), _find_networks(lines) & seen])
    for shape in (part for part in shapely.get_parts(alligator) if part.area):
        distress = "alligator", _rate_alligator(shape, lines)
        yield Parts(distress, rows_m, cell_m2 * cover(shape).sum(axis=1))

    fatigue, open_lane = cover(alligator), view.footprint.difference(alligator)
    cracked_m = [np.column_stack([across_m[fatigue], ahead_m[fatigue]])]
    for line in lines:
        # Cracks within an area of alligator cracking are not counted again.
        is_counted = shapely.contains_xy(open_lane, *line.points_m.T)
        cracked_m.append(line.points_m[is_counted & (line.kinds == "longitudinal")])
        kinds = np.full(len(line.kinds), "sealed") if line.crack.is_sealed else line.kinds
        for kind, grade in set(zip(kinds.tolist(), line.grades.tolist(), strict=True)):
            own = is_counted & (kinds == kind) & (line.grades == grade)
            yield Parts((kind, grade), line.points_m[own, 1], line.steps_m[own])
    yield _measure_wheel_paths(np.concatenate(cracked_m), rows_m)


def _is_rejected(area: Finding, photo: Photo) -> bool:
    """The model's alligator cracking falls once a reviewer has rejected most of its cracks."""
    if (area.kind, area.source) != ("alligator", "model") or photo.record.review is None:
        return False
    shape, balance = shapely.Polygon(area.outline_xy), 0
    for crack in (one for one in photo.surface.all_cracks if not one.is_doubtful):
        inside = int(shapely.contains_xy(shape, *join_points(crack.branches).T).sum())
        balance += inside if crack.review == "rejected" else -inside
    return balance > 0


def _lay_crack(crack: Crack, view: LaneView, standard: Standard | None) -> Iterator[_Line]:
    """Each step has its own direction, since one crack may run along the lane and then across."""
    graded_xy = np.concatenate([one.points_xy for one in crack.stretches] or [np.empty((0, 2))])
    if not len(graded_xy):
        return
    graded = KDTree(view.lay_points(graded_xy))
    grades = np.repeat(
        np.array([None if crack.is_sealed else one.grade for one in crack.stretches], object),
        [len(one.points_xy) for one in crack.stretches],
    )
    is_rated_whole = standard and standard.transverse_share and crack.type == CrackType.TRANSVERSE
    if crack.grade and (is_rated_whole or crack.override):
        grades[:] = crack.grade
    for branch in (branch for branch in crack.branches if branch.count > 1):
        line = shapely.LineString(view.lay_points(branch.points_xy)).simplify(_WIGGLE_M)
        count = max(1, int(2 * line.length / _CELL_M))
        along_m = line.length * (np.arange(count) + 0.5) / count
        before, middles, after = (
            shapely.get_coordinates(line.interpolate((along_m + step_m).clip(0, line.length)))
            for step_m in (-_HALF_STRIDE_M, 0, _HALF_STRIDE_M)
        )
        kinds = np.where(np.less_equal(*abs(after - before).T), "longitudinal", "transverse")
        steps_m = np.full(count, line.length / count)
        yield _Line(crack, line, middles, steps_m, kinds, grades[graded.query(middles)[1]])


def _find_networks(lines: list[_Line]) -> shapely.Geometry:
    """Return where open cracks lie so close together that they are an area, whatever a map says."""
    reaches = [line.shape.buffer(_PIECE_M / 2, 2) for line in lines if not line.crack.is_sealed]
    cores = shapely.union_all(reaches).buffer(-(_PIECE_M + _MIN_BAND_M) / 2, 2)
    networks = shapely.get_parts(cores.buffer(_MIN_BAND_M / 2 + _WIGGLE_M, 2))
    return shapely.union_all(networks[shapely.area(networks) >= _MIN_NETWORK_M2])


def _rate_alligator(shape: shapely.Geometry, lines: list[_Line]) -> str:
    """Cracks that run one way are low. Once others join them across, they are a network."""
    lengths_m = np.zeros(2)
    for line in lines:
        within = shapely.contains_xy(shape, *line.points_m.T)
        lengths_m += np.bincount(line.kinds == "transverse", line.steps_m * within, 2)
    low, worse, unknown = ALLIGATOR_SEVERITIES
    if not lengths_m.any():
        return unknown
    return worse if lengths_m.min() >= _MIN_CROSSING_SHARE * lengths_m.sum() else low


def _measure_wheel_paths(cracked_m: Floats, rows_m: Floats) -> Parts:
    """Each row of each path counts once, whatever number of cracks it holds."""
    inner_m, outer_m = WHEEL_PATH_OFFSETS_M
    across_m, ahead_m = cracked_m[
        (abs(cracked_m[:, 0]) >= inner_m) & (abs(cracked_m[:, 0]) <= outer_m)
    ].T
    rows = np.rint((ahead_m - rows_m[0]) / _CELL_M).astype(int).clip(0, len(rows_m) - 1)
    is_cracked = np.zeros((len(rows_m), 2), bool)
    is_cracked[rows, (across_m > 0).astype(int)] = True
    return Parts(("wheel_path", None), rows_m, _CELL_M * is_cracked.sum(axis=1))
