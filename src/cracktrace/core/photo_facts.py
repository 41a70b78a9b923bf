"""What is known of a photo besides its cracks: enough to give it a scale or a place later."""

from collections.abc import Sequence
from dataclasses import dataclass

from cracktrace.core.lens import Lens


@dataclass(frozen=True, slots=True)
class MapFacts:
    """
    Attributes:
        crs: As WKT.
        transform: a to f, where a pixel's corner lies at (a x + b y + c, d x + e y + f).
        to_mm: The 2 x 2 matrix from a step in pixels to one on the ground.
    """

    crs: str
    transform: Sequence[float]
    to_mm: Sequence[Sequence[float]]


@dataclass(frozen=True, slots=True)
class PhotoFacts:
    """Whatever is not known is None.

    Attributes:
        faults: Whether it is blurred, dark or overexposed, as values of ``PhotoFlag``.
        area_px2: The part that was inspected, without no-data and outside no region of interest.
        focal_margin: The share by which the sensor's unknown shape may put ``focal_px`` off.
        lens: The maker's calibration, for the upright photo, if that still has its distortion.
        is_rectilinear: The camera is known to distort little.
        is_reframed: The photo is known to be zoomed, cropped or stitched.
        is_panorama: It was swept or stitched round the camera, so flat things are bent in it.
        stated_mm_per_px: The upright pixel's width and height, where the file itself gives them.
        orientation: The EXIF orientation by which it was turned upright.
        optics_fault: Why the focal length is not known.
        marker_xy: The corners of the marker card's black square.
        marker_code: Its OpenCV dictionary and number. Our own card's is assumed without it.
        marker_fault: Why there are none, although a card was looked for.
        taken: ISO 8601, with a zone where the file gives one.
        video_time_s: How far into its video a frame is.
        video_duration_s: How long that video is.
        odometer_m: How far its video's receiver had travelled by then, by its own speeds.
        off_road_xy: The outlines of what was inspected as road, but shows something else.
        map_fault: Why a mosaic's coordinates give it no scale.
        spare_octaves: How often it can be halved before it loses any detail.
        grid: A mosaic's coordinate system, if any, and transform, which its mask takes too.
    """

    faults: Sequence[str] = ()
    area_px2: int | None = None
    focal_px: float | None = None
    focal_mm: float | None = None
    focal_margin: float = 0
    lens: Lens | None = None
    is_rectilinear: bool = False
    is_reframed: bool = False
    orientation: int = 1
    optics_fault: str | None = None
    marker_xy: Sequence[Sequence[float]] | None = None
    marker_code: tuple[int, int] | None = None
    marker_fault: str | None = None
    latitude: float | None = None
    longitude: float | None = None
    taken: str | None = None
    video_time_s: float | None = None
    video_duration_s: float | None = None
    map: MapFacts | None = None
    map_fault: str | None = None
    grid: tuple[str | None, Sequence[float]] | None = None
    is_panorama: bool = False
    stated_mm_per_px: tuple[float, float] | None = None
    odometer_m: float | None = None
    off_road_xy: Sequence[Sequence[Sequence[float]]] = ()
    spare_octaves: int = 0
