"""The report's pictures: maps, photos, marked sheets and general views."""

import io
import math
from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np
from PIL import Image

from cracktrace.calibration.scale import Scale
from cracktrace.core.arrays import Floats, Rgb
from cracktrace.export.content.context import Report
from cracktrace.export.maps import CrackMap
from cracktrace.export.overlay import Figure, mark_defects, place_labels
from cracktrace.export.pages import encode_thumbnail
from cracktrace.export.sheets import MarkedSheet
from cracktrace.export.units import Units
from cracktrace.grading.palette import Pens
from cracktrace.results.database import Database
from cracktrace.results.folder import preview_name
from cracktrace.results.photo import Photo

_MAX_ASPECT, _MAX_STRIPS = 5, 8
_MAP_PX = 2000
# So many labels high is a figure that fills the page's width. Their type is then about 8 pt.
_LABELS_ACROSS = 40


def show_map(report: Report, crack_map: CrackMap) -> Iterator[Figure]:
    """Yield a map as one figure or, if it would print as a sliver, in strips."""
    picture = crack_map.read_picture(report.results.folder)
    height_px, width_px = picture.shape[:2]
    strips = min(math.ceil(width_px / height_px / _MAX_ASPECT), _MAX_STRIPS)
    for left, right in pairwise(np.linspace(0, width_px, strips + 1, dtype=int).tolist()):
        yield _show_strip(crack_map, picture[:, left:right], left, report.units)


def show_photo(report: Report, photo: Photo, *, embed: bool) -> Figure:
    """It fills half of the page's width."""
    result, size_px, key = photo.assessment, photo.size_px, photo.record.id
    lines, anchors = mark_defects(
        photo.cracks, result.findings, report.numbers, Pens(result.standard)
    )
    path, scale = report.results.folder.preview_path(key), result.scale
    return Figure(
        lambda: path.read_bytes() if path.is_file() else b"",
        size_px,
        lines,
        place_labels(anchors, (xy for _, xy in lines), size_px, 2 * _size_labels(size_px)),
        [] if scale is None or scale.known_xy is None else [scale.known_xy],
        _fit_scale_bar(scale, size_px, report.units) if scale else None,
        None if embed else preview_name(key),
    )


def show_sheet(database: Database, sheet: MarkedSheet) -> Figure:
    size_px = sheet.drawing.size_px
    labels = place_labels(
        sheet.anchors, (xy for _, xy in sheet.lines), size_px, _size_labels(size_px)
    )
    jpeg = database.read_attachment(f"sheet {sheet.name}") or b""
    return Figure(lambda: jpeg, size_px, sheet.lines, labels)


def show_general_view(database: Database, name: str) -> Figure:
    jpeg = database.read_attachment(f"view {name}") or b""
    return Figure(lambda: jpeg, Image.open(io.BytesIO(jpeg)).size)


def _size_labels(size_px: tuple[int, int]) -> float:
    return max(size_px[0], 1.5 * size_px[1]) / _LABELS_ACROSS


def _show_strip(crack_map: CrackMap, picture: Rgb, left: int, units: Units) -> Figure:
    frame, layout, size_px = crack_map.frame, crack_map.layout, (picture.shape[1], len(picture))

    def is_in(points_xy: Floats) -> bool:
        return bool(points_xy[:, 0].max() >= left and points_xy[:, 0].min() < left + size_px[0])

    shift = np.array([left, 0])
    lines = [(pen, points_xy - shift) for pen, points_xy in crack_map.lines if is_in(points_xy)]
    anchors = {number: xy - shift for number, xy in crack_map.anchors.items() if is_in(xy)}
    outlines = filter(is_in, map(frame.to_pixels, layout.outlines_xy.values()))
    label, length_mm = units.scale_bar(width_mm := size_px[0] * frame.units_per_px)
    return Figure(
        partial(encode_thumbnail, picture, _MAP_PX),
        size_px,
        lines,
        place_labels(anchors, (xy for _, xy in lines), size_px, _size_labels(size_px)),
        [outline_xy - shift for outline_xy in outlines],
        (label, round(length_mm / width_mm, 4)) if layout.is_scaled else None,
    )


def _fit_scale_bar(
    scale: Scale, size_px: tuple[int, int], units: Units
) -> tuple[str, float] | None:
    """Under tilt the bar is true only along the photo's foot, at the left."""
    ends_xy = np.array([[0, 1], [0.2, 1]]) * size_px
    if not scale.reaches(ends_xy).all():
        return None
    width_mm = 5 * float(np.hypot(*np.diff(scale.on_surface(ends_xy), axis=0)[0]))
    label, length_mm = units.scale_bar(width_mm)
    return label, round(length_mm / width_mm, 4)
