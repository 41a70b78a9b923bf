"""From a marked lane to the rectangle that gives every frame its scale."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from cracktrace.batch.drives import Drive
from cracktrace.calibration.optics import optics_of
from cracktrace.calibration.plane import SIDE_ORDER, Plane
from cracktrace.core.errors import ImageError, UsageError
from cracktrace.core.photo_facts import PhotoFacts
from cracktrace.results.run_info import RunInfo
from cracktrace.roads.lane import Lane
from cracktrace.roads.odometry import measure_advance
from cracktrace.sources.decoding import open_image
from cracktrace.sources.discovery import printable
from cracktrace.sources.photo import read_photo_and_facts
from cracktrace.sources.video import VIDEO_SUFFIXES, frame_stamps, read_frame
from cracktrace.survey.lane_view import LaneView

_PAIRS, _MIN_AGREEING, _AGREEMENT = 15, 5, 0.08
_ADVANCE_M = (0.4, 1.5)
_CHECK_SIZES = "Check `lane_width` and `lane_length`."
_SAME_SIZE = 0.01


def scale_lane(
    run: RunInfo, files: Iterable[Path], drives: Mapping[Path, Drive], tell: Callable[[str], None]
) -> tuple[RunInfo, LaneView]:
    """Return the run with the lane's plane, unless it has that, and what a frame shows of it."""
    lane = run.lane
    assert lane is not None
    size_px, facts = _read_first(files := list(files))
    _check_sizes(files, size_px, lane)
    if (lane.find_corners_xy(size_px) > size_px).any():
        raise UsageError(f"A point of `lane` lies outside the {size_px[0]} x {size_px[1]} px.")
    if run.plane is None:
        lane.check_height(size_px)
        if isinstance(optics := optics_of(facts, size_px, run.camera), str):
            raise UsageError(optics)
        length_m = lane.length_m or _find_length_m(lane, size_px, optics.focal_px, drives, tell)
        size_mm = 1000 * lane.width_m, 1000 * length_m
        plane = Plane(lane.region.corners_xy, size_mm, lane.region.is_relative)
        run = run.model_copy(update={"plane": plane})
    if isinstance(scale := run.assessor.scaling.scale_of(facts, size_px), str):
        cause = scale.replace("`plane`", "`lane`").replace(SIDE_ORDER, _CHECK_SIZES)
        raise UsageError(f"The lane gives no scale. {cause}")
    return run, LaneView(run, scale, size_px)


def _read_first(files: Iterable[Path]) -> tuple[tuple[int, int], PhotoFacts]:
    for path in files:
        with suppress(ImageError, OSError):
            is_video = path.suffix.lower() in VIDEO_SUFFIXES
            rgb, facts = (
                read_frame(path, frame_stamps(path)[0][0])
                if is_video
                else read_photo_and_facts(path)
            )
            return (rgb.shape[1], rgb.shape[0]), facts
    raise UsageError("`lane` needs a frame to lie in, and none can be read.")


def _check_sizes(files: Iterable[Path], size_px: tuple[int, int], lane: Lane) -> None:
    """Marks in pixels hold for one size of frame, and marks in percent for one shape."""
    for path in files:
        with suppress(ImageError, OSError, UsageError):  # It will be listed as failed.
            if path.suffix.lower() in VIDEO_SUFFIXES:
                own_px = _read_first([path])[0]
            else:
                with open_image(path) as image:
                    own_px = image.size
            zooms = np.divide(sorted(own_px), sorted(size_px))
            if abs(zooms / (zooms[0] if lane.region.is_relative else 1) - 1).max() > _SAME_SIZE:
                break
    else:
        return
    raise UsageError(
        f"{printable(path.name)} has {own_px[0]} x {own_px[1]} px, and the first frame "
        f"{size_px[0]} x {size_px[1]}. If they show the same view, give `lane` in percent. "
        "Otherwise inspect it into a folder of its own."
    )


def _find_length_m(
    lane: Lane,
    size_px: tuple[int, int],
    focal_px: float | None,
    drives: Mapping[Path, Drive],
    tell: Callable[[str], None],
) -> float:
    lengths_m = np.array(list(_measure_lengths_m(lane, size_px, drives)) or [np.nan])
    length_m: float | None = float(np.median(lengths_m))
    source = "the distance driven"
    agreeing = np.sum(abs(lengths_m / np.median(lengths_m) - 1) < _AGREEMENT)
    if agreeing < max(_MIN_AGREEING, len(lengths_m) / 2):
        length_m = lane.solve_length_m(size_px, focal_px)
        source = "the focal length" if focal_px else "the camera's height"
    if length_m is None:
        raise UsageError(
            "Nothing tells how long the marked lane is: the road cannot be followed from frame to "
            "frame, and a height tells it only for a camera that points well down. Pass "
            "`lane_length`."
        )
    tell(f"The marked lane is taken as {length_m:.1f} m long, by {source}.")
    return length_m


def _measure_lengths_m(
    lane: Lane, size_px: tuple[int, int], drives: Mapping[Path, Drive]
) -> Iterator[float]:
    """Set how far the road moves in the picture against how far the vehicle has."""
    corners_xy = lane.find_corners_xy(size_px)
    for path, drive in list(drives.items())[:3]:
        steps_m = np.abs(np.diff(drive.chainages_m))
        moving = np.flatnonzero((steps_m > _ADVANCE_M[0] / 8) & (steps_m < _ADVANCE_M[1]))
        for first in moving[:: max(1, len(moving) // _PAIRS)].tolist():
            last = min(first + int(np.ceil(_ADVANCE_M[0] / steps_m[first])), len(steps_m))
            with suppress(ImageError):
                before, after = (read_frame(path, int(drive.stamps[n]))[0] for n in (first, last))
                share = measure_advance(before, after, corners_xy)
                if share and (driven_m := steps_m[first:last].sum()) > 0:
                    yield float(driven_m / share)
