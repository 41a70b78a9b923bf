"""A user's options, checked before any work begins, and their tables matched to the photos."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypedDict, cast

from cracktrace.batch.removing import keep_general_views
from cracktrace.batch.road_options import (
    DEFAULT_SECTION_M,
    LANE_SIZES,
    check_road_options,
    resize_lane,
)
from cracktrace.batch.road_places import Route, place_frames
from cracktrace.calibration.camera_file import CameraLike, load_camera
from cracktrace.calibration.plane import Plane, split_planes
from cracktrace.calibration.scale_table import read_scale_table, scale_in
from cracktrace.calibration.scaling import Scaling
from cracktrace.core.errors import UsageError, did_you_mean
from cracktrace.core.numbers import is_none, typed_number
from cracktrace.core.wording import first_few
from cracktrace.files.photo_rows import PHOTO_COLUMN, PhotoRows
from cracktrace.files.spreadsheet import Row, read_rows
from cracktrace.grading.grades import checked_axis_deg
from cracktrace.grading.repairs import read_repairs
from cracktrace.grading.standard import load_standard
from cracktrace.results.overlaps import OverlapWriter
from cracktrace.results.run_info import RunInfo
from cracktrace.results.writer import Writer
from cracktrace.roads.track import read_track
from cracktrace.sources.discovery import printable
from cracktrace.survey.element_table import ElementsLike, read_element_table
from cracktrace.survey.sorting import apply_specs, sort_photos

# A new scale replaces these. The camera and single photos' planes outlast it.
_REPLACED = ("mm_per_px", "per_photo", "marker_mm", "distance_m", "plane", "error_percent")
# "none" gives each of these options' fields its default again.
_CLEARED = {"scale_error_percent": "error_percent"} | {
    name: name
    for name in ("marker_mm", "distance_m", "units", "axis_deg", "section_m", "frame_interval_s")
}
_NOT_OCCLUDED = ("", "0", "no", "n", "false")


AnyPath: TypeAlias = str | os.PathLike[str]


class ReportOptions(TypedDict, total=False):
    """How to scale, grade and present results, as the commands' flags do. None leaves one unset."""

    mm_per_px: float | AnyPath | None
    marker_mm: float | None
    distance_m: float | None
    plane: str | Sequence[str] | None
    camera: CameraLike | None
    scale_error_percent: float | None
    standard: AnyPath | None
    units: Literal["mm", "in"] | None
    axis_deg: float | None
    elements: ElementsLike | None
    photo_elements: Mapping[str, str] | None
    general_views: Mapping[str, str] | Sequence[str] | None
    repairs: AnyPath | None
    title: str | None
    project: str | None
    inspector: str | None
    date: str | None
    track: AnyPath | None
    start_time: str | None
    section_m: float | str | None
    occluded: AnyPath | None
    surface: Literal["structure", "road"] | None
    lane: str | None
    lane_width: float | str | None
    lane_length: float | str | None
    camera_height: float | str | None
    frame_interval_s: float | None


class CheckedOptions:
    def __init__(self, options: ReportOptions, warn: Callable[[str], None]) -> None:
        known = ReportOptions.__annotations__
        for name in options.keys() - known:
            raise UsageError(f"There is no option {name}.{did_you_mean(name, known)}")
        cleared = [name for name in _CLEARED if is_none(options.get(name))]
        options = cast(ReportOptions, {**options, **dict.fromkeys(cleared)})
        self._scales, self._warn = _scale_rows(options.get("mm_per_px")), warn
        occluded, track = options.get("occluded"), options.get("track")
        self._occluded = None if occluded is None else _occluded_rows(occluded)
        self._track = None if track is None or is_none(track) else read_track(Path(track))
        self._start_time = options.get("start_time")
        if self._start_time is not None and self._track is None:
            raise UsageError("`start_time` needs `track`.")
        planes, chosen = options.get("plane"), options.get("photo_elements")
        plane, by_photo = split_planes(planes or ())
        self._planes = None if planes is None else _list_photos("plane", by_photo)
        self._chosen = None if chosen is None else _list_photos("photo_elements", chosen.items())
        self._views = _split_captions(options.get("general_views") or {})
        self._changes = {_CLEARED[name]: getattr(RunInfo(), _CLEARED[name]) for name in cleared}
        self._changes |= _changes(options, plane, has_table=self._scales is not None)
        if is_none(track):
            self._changes = {"has_track": False, "section_m": None} | self._changes
        if planes is not None:
            self._changes |= {"plane": plane, "has_photo_planes": bool(by_photo)}
        self._changes |= check_road_options(options)
        self._lane_sizes = [options.get(name) for name in LANE_SIZES]
        self.changes_scale = any(field.name in self._changes for field in fields(Scaling))

    def apply_to(self, run: RunInfo) -> RunInfo:
        if "lane" not in self._changes and any(size is not None for size in self._lane_sizes):
            run = run.model_copy(update={"lane": resize_lane(run.lane, *self._lane_sizes)})
        if run.lane is not None and "lane" in self._changes:  # Its plane goes with it.
            run = run.model_copy(update={"plane": None})
        run = run.model_copy(update=self._changes)
        if self._track is not None:
            run = run.model_copy(update={"has_track": True})
        if run.has_track or run.surface == "road":
            return run.model_copy(update={"section_m": run.section_m or DEFAULT_SECTION_M})
        return run

    def find_route(self, run: RunInfo) -> Route:
        return Route(self._track, self._start_time, run)

    def match_tables(self, writer: Writer) -> None:
        """Store each photo's row of the user's tables. Those that are not given stay."""
        store = OverlapWriter(writer)
        keep_general_views(writer, self._views)
        if self._scales is not None:
            matches = self._matches(self._scales, writer)
            writer.set_listed_scales([(record_id, scale_in(row)) for record_id, row in matches])
        if self._occluded is not None:
            writer.set_occluded([key for key, _ in self._matches(self._occluded, writer)])
        if self._planes is not None:
            matches = self._matches(self._planes, writer)
            store.set_planes({key: Plane.parse(row.cells["plane"]) for key, row in matches})
        if self._chosen is not None:
            matches = self._matches(self._chosen, writer)
            store.choose_elements({key: row.cells["photo_elements"] for key, row in matches})
        sort_photos(writer, renames_specs="elements" not in self._changes)
        apply_specs(writer, self._warn if "elements" in self._changes else None)

    def place_frames(self, writer: Writer) -> None:
        run = writer.read_run()
        if self._track is not None or not (run.has_track and len(writer.road_places())):
            place_frames(writer, run, self.find_route(run), self._warn)

    def _matches(self, rows: list[Row] | None, writer: Writer) -> Iterator[tuple[int, Row]]:
        if not rows:
            return
        table = PhotoRows(rows)
        yield from table.matches(writer.records(is_input=True))
        if unmatched := table.unmatched():
            file = rows[0].where.rpartition(", line")[0]
            self._warn(f"{file} lists photos that are not in this run: {first_few(unmatched)}.")


def _changes(options: ReportOptions, plane: Plane | None, *, has_table: bool) -> dict[str, Any]:
    has_none = is_none(options.get("mm_per_px"))
    scaling = Scaling.parse(
        None if has_table or has_none else options.get("mm_per_px"),
        options.get("marker_mm"),
        options.get("distance_m"),
        options.get("scale_error_percent"),
        per_photo=has_table,
        plane=plane,
    )
    changes = {
        name: getattr(scaling, name) for name in _REPLACED if scaling.is_asked_for or has_none
    }
    if (elements := options.get("elements")) is not None:
        changes["elements"] = () if is_none(elements) else read_element_table(elements)
    if (repairs := options.get("repairs")) is not None:
        changes["repairs"] = () if is_none(repairs) else read_repairs(repairs)
    if (camera := options.get("camera")) is not None:
        changes["camera"] = None if is_none(camera) else load_camera(camera)
    if scaling.error_percent is not None:
        changes["error_percent"] = scaling.error_percent
    if (standard := options.get("standard")) is not None:
        changes["standard"] = None if is_none(standard) else load_standard(standard)
    if (units := options.get("units")) is not None:
        if units not in ("mm", "in"):
            raise UsageError(f"The units are mm or in, not {units!r}.")
        changes["units"] = units
    if (axis_deg := options.get("axis_deg")) is not None:
        changes["axis_deg"] = checked_axis_deg(axis_deg)
    for name in ("title", "project", "inspector", "date"):
        if (text := options.get(name)) is not None:
            changes[name] = printable(str(text))
    return changes


def _split_captions(given: Mapping[str, str] | Sequence[str]) -> Mapping[str, str]:
    """As text, each is a photo's name, with any caption after a colon."""
    if isinstance(given, Mapping):
        return given
    parts = (text.partition(":") for text in ([given] if isinstance(given, str) else given))
    return {name.strip(): caption for name, _, caption in parts}


def _list_photos(option: str, values: Iterable[tuple[str, str]]) -> list[Row]:
    """Return an option's values for single photos as a table's rows, to be matched as those are."""
    return [
        Row({"photo": name, option: printable(value.strip())}, f"`{option}`, line {number}")
        for number, (name, value) in enumerate(values, start=1)
    ]


def _scale_rows(given: object) -> list[Row] | None:
    if not isinstance(given, str | os.PathLike) or typed_number(os.fspath(given)) is not None:
        return None
    if is_none(given):
        return None
    if not Path(given).is_file():
        raise UsageError(
            f"`mm_per_px` takes a number such as 0.2, or a table's file; not {os.fspath(given)!r}."
        )
    return read_scale_table(Path(given))


def _occluded_rows(path: AnyPath) -> list[Row]:
    if is_none(path):
        return []
    rows = read_rows(
        Path(path),
        {"photo": PHOTO_COLUMN, "occluded": "(is)?occluded"},
        is_header=lambda found: "photo" in found,
        expected="the column image, or one name per line",
        bare=("photo",),
    )
    has_column = any("occluded" in row.headings for row in rows)
    return [
        row
        for row in rows
        if not has_column or row.cells.get("occluded", "").lower() not in _NOT_OCCLUDED
    ]
