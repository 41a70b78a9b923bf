"""What the report's part on a road is made from."""

from contextlib import suppress

import numpy as np
from PIL import ImageDraw

from cracktrace.core.arrays import Rgb
from cracktrace.core.errors import ImageError
from cracktrace.export.pages import inline_thumbnail
from cracktrace.export.road_view import store_road_view, view_road
from cracktrace.grading.palette import FINDING
from cracktrace.results.photo import Photo
from cracktrace.results.reading import Results
from cracktrace.roads.lane import Lane
from cracktrace.roads.sections import join_sections
from cracktrace.segment.model import BUNDLED_MODEL
from cracktrace.survey.road import Road

_PICTURE_PX = 640


def gather_road(results: Results, road: Road | None) -> dict[str, object]:
    """Return the values that ``road.html`` and the summary need, and store the app's share."""
    if road is None:
        store_road_view(results.folder, None)
        return {"road": None}
    run = results.run
    view = view_road(road, run, is_bundled_model=run.model == BUNDLED_MODEL.name)
    store_road_view(results.folder, view)
    pictures = {}
    for image_id in {one.image_id for own in view.galleries.values() for one in own}:
        with suppress(ImageError):  # Its preview and its video have both gone.
            rgb = picture_lane(results.photo(image_id), run.lane)
            pictures[image_id] = inline_thumbnail(rgb, _PICTURE_PX)
    whole = None if road.view else join_sections(road.sections.all)
    return {"road": view, "road_pictures": pictures, "whole_road": whole}


def picture_lane(photo: Photo, lane: Lane | None) -> Rgb:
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
