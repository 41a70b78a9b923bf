"""All that the report shows of one photo."""

from dataclasses import dataclass

import numpy as np

from cracktrace.calibration.scale import Scale
from cracktrace.core.cracks import Crack
from cracktrace.core.measurement import select_listed
from cracktrace.export.charts import WidthPlot, width_plot
from cracktrace.export.close_ups import CloseUp, CloseUpCutter
from cracktrace.export.overlay import Figure, list_points, place_labels, trace_paths
from cracktrace.export.pages import inline_jpeg
from cracktrace.export.units import Units
from cracktrace.grading.palette import Pens
from cracktrace.results.folder import preview_name
from cracktrace.results.photo import Photo
from cracktrace.results.reading import Results


@dataclass(frozen=True, slots=True)
class CrackView:
    crack: Crack
    close_up: CloseUp | None
    plot: WidthPlot | None


@dataclass(frozen=True, slots=True)
class PhotoView:
    """``rank`` is its number in the report."""

    rank: int
    photo: Photo
    figure: Figure
    cracks: list[CrackView]


def view_photo(
    photo: Photo, rank: int, results: Results, units: Units, *, embed: bool
) -> PhotoView:
    record, scale, size_px = photo.record, photo.assessment.scale, photo.size_px
    source, path = preview_name(record.id), results.folder.preview_path(record.id)
    if embed:
        source = inline_jpeg(path.read_bytes() if path.is_file() else b"")
    listed, close_ups = select_listed(photo.cracks), CloseUpCutter(photo, results)
    pens = Pens(photo.assessment.standard)
    lines = [line for crack in photo.cracks for line in pens.draw(crack)]
    lines += map(pens.outline, photo.assessment.findings)
    anchors = {crack.number: np.array([crack.widest_xy]) for crack in listed}
    radius_px = max(size_px[0], 1.4 * size_px[1]) / 40
    figure = Figure(
        source,
        size_px,
        trace_paths(lines, size_px),
        place_labels(anchors, [points_xy[::4] for _, points_xy in lines], size_px, radius_px),
        [] if scale is None or scale.known_xy is None else [list_points(scale.known_xy)],
        None if scale is None else _fit_scale_bar(scale, size_px, units),
    )
    cracks = [
        CrackView(
            crack,
            close_ups.picture(crack, crack.width_max or crack.width_doubtful),
            width_plot(crack, scale, units),
        )
        for crack in listed
    ]
    return PhotoView(rank, photo, figure, cracks)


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
