"""A road: its set-up, the frames on which its lane is marked, and its sections."""

import json
from typing import Annotated

import numpy as np
from fastapi import APIRouter, Body, HTTPException, Query, Response
from PIL import ImageDraw

from cracktrace.app import pictures
from cracktrace.app.road_setup import RoadSetup
from cracktrace.app.routes.photos import Name
from cracktrace.app.routes.project import show_project
from cracktrace.app.views import PageData
from cracktrace.app.workspaces import Open
from cracktrace.core.arrays import Rgb
from cracktrace.core.errors import UsageError
from cracktrace.export.road_view import ROAD_VIEW
from cracktrace.grading.palette import FINDING
from cracktrace.pipeline.pictures import encode_jpeg, shrink_to_fit
from cracktrace.results.photo import Photo
from cracktrace.roads.lane import Lane
from cracktrace.sources.photo import read_photo
from cracktrace.sources.video import VIDEO_SUFFIXES, close_videos, frame_stamps, read_frame

router = APIRouter(prefix="/road")

_FRAME_PX = 2048


@router.post("")
def change_road(
    workspace: Open, road: Annotated[RoadSetup | None, Body(embed=True)] = None
) -> PageData:
    workspace.change_plan(lambda _: {"road": road})
    return show_project(workspace)


@router.get("")
def show_road(workspace: Open) -> PageData | None:
    """Return it as it was last published."""
    if not (path := workspace.project.results / ROAD_VIEW).is_file():
        return None
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise UsageError(f"{path} is damaged. Inspect again to write it anew.") from error


@router.get("/frame")
def show_frame(
    workspace: Open, name: Name, percent: Annotated[float, Query(ge=0, le=100)] = 0
) -> Response:
    """Return a photo, or the frame that is so far into a video."""
    if (path := workspace.list_files().get(name)) is None:
        raise HTTPException(404, "This project has no such photo.")
    if path.suffix.lower() in VIDEO_SUFFIXES:
        stamps = frame_stamps(path)[0]
        rgb = read_frame(path, stamps[round(percent / 100 * (len(stamps) - 1))])[0]
        close_videos()
    else:
        rgb = read_photo(path)
    return pictures.send_jpeg(encode_jpeg(shrink_to_fit(rgb, _FRAME_PX), quality=88))


@router.get("/lanes/{image_id}")
def show_lane(workspace: Open, image_id: int) -> Response:
    results = workspace.session.results
    rgb = _picture_lane(results.photo(image_id), results.run.lane)
    return pictures.send_jpeg(encode_jpeg(rgb, quality=85))


def _picture_lane(photo: Photo, lane: Lane | None) -> Rgb:
    """Return a frame with its distress drawn on, cut down to the lane."""
    picture = photo.plot().convert("RGB")
    zoom, draw = picture.width / photo.size_px[0], ImageDraw.Draw(picture)
    for finding in photo.findings:
        draw.polygon((zoom * np.array(finding.outline_xy)).ravel().tolist(), None, FINDING, 3)
    if lane is None:
        return np.asarray(picture)
    corners_xy = zoom * lane.find_corners_xy(photo.size_px)
    left, top = (corners_xy.min(axis=0) - 20).clip(0).astype(int)
    right, bottom = (corners_xy.max(axis=0) + 20).astype(int)
    return np.asarray(picture)[top:bottom, left:right]
