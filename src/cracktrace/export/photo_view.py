"""All that the report shows of one photo."""

from dataclasses import dataclass

import numpy as np

from cracktrace.assessment.assessor import Assessment
from cracktrace.calibration.scale import Scale
from cracktrace.core.cracks import Crack, Width
from cracktrace.core.measurement import CloseUps, close_up_side_px, doubtful_side_px, select_listed
from cracktrace.core.polylines import tangents
from cracktrace.export.charts import WidthPlot, round_step, width_plot
from cracktrace.export.overlay import Overlay, overlay
from cracktrace.export.pages import inline_jpeg
from cracktrace.export.units import Units
from cracktrace.results.folder import ResultsFolder, preview_name
from cracktrace.results.photo import Photo
from cracktrace.results.records import PhotoRecord


@dataclass(frozen=True, slots=True)
class CloseUp:
    """In a picture 100 wide, the calipers are ``gap`` apart and turned by ``turn_deg``."""

    source: str
    gap: float | None
    turn_deg: float


@dataclass(frozen=True, slots=True)
class CrackView:
    crack: Crack
    close_up: CloseUp | None
    plot: WidthPlot | None


@dataclass(frozen=True, slots=True)
class PhotoView:
    """``scale_bar`` is its label and its share of the photo's width."""

    rank: int
    record: PhotoRecord
    result: Assessment
    reviewed: str
    source: str
    cracks: list[CrackView]
    overlay: Overlay
    marker_xy: str
    scale_bar: tuple[str, float] | None


def photo_view(
    photo: Photo,
    rank: int,
    folder: ResultsFolder,
    close_ups: dict[int, CloseUps],
    units: Units,
    *,
    embed: bool,
) -> PhotoView:
    record, result = photo.record, photo.assessment
    source, path = preview_name(record.id), folder.preview_path(record.id)
    if embed:
        source = inline_jpeg(path.read_bytes() if path.is_file() else b"")
    shown = select_listed(result.cracks)
    has_marker = result.scale is not None and result.scale.source == "marker"
    return PhotoView(
        rank,
        record,
        result,
        photo.reviewed,
        source,
        [
            CrackView(
                c,
                close_up(c, c.width_max or c.width_doubtful, close_ups),
                width_plot(c, result.scale, units),
            )
            for c in shown
        ],
        overlay(result.cracks, shown, record.size_px),
        " ".join(
            f"{x + 0.5:.1f},{y + 0.5:.1f}" for x, y in photo.facts.marker_xy or () if has_marker
        ),
        _scale_bar(result.scale, record.size_px, units) if result.scale else None,
    )


def close_up(crack: Crack, width: Width | None, stored: dict[int, CloseUps]) -> CloseUp | None:
    """Return the picture of one of a crack's widths, or of its middle if it has none."""
    jpegs = stored.get(crack.number, CloseUps())
    # A doubtful width that a reviewer has accepted keeps its picture.
    is_doubtful = width is not None and width.xy == jpegs.doubtful_xy
    if (jpeg := jpegs.doubtful if is_doubtful else jpegs.sound) is None:
        return None
    if width is None or width.xy is None:
        return CloseUp(inline_jpeg(jpeg), None, 0)
    side_px = doubtful_side_px(width) if is_doubtful else close_up_side_px(width)
    distances_px = [np.abs(b.points_xy - width.xy).sum(axis=1) for b in crack.branches]
    nearest = int(np.argmin([own_px.min() for own_px in distances_px]))
    x, y = tangents(crack.branches[nearest].points_xy, 6)[distances_px[nearest].argmin()]
    return CloseUp(
        inline_jpeg(jpeg),
        round(100 * width.px / side_px, 1),
        round(float(np.degrees(np.arctan2(y, x)))),
    )


def _scale_bar(scale: Scale, size_px: tuple[int, int], units: Units) -> tuple[str, float]:
    """Under tilt the bar is true only where it is drawn, at the bottom left."""
    ends_xy = np.array([[0.02, 0.96], [0.17, 0.96]]) * size_px
    span_mm = float(np.hypot(*np.diff(scale.on_surface(ends_xy), axis=0)[0]))
    per_unit, unit = units.mm, str(units.name)
    if span_mm > 1500:
        per_unit, unit = (12 * units.mm, "ft") if unit == "in" else (1000, "m")
    length = round_step(0.7 * span_mm / per_unit)
    return f"{length:g} {unit}", round(0.15 * length * per_unit / span_mm, 4)
