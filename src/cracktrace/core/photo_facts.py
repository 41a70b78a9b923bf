"""What is known of a photo besides its cracks: enough to give it a scale or a place later."""

from collections.abc import Sequence
from dataclasses import dataclass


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
        optics_fault: Why the focal length is not known.
        marker_xy: The corners of the marker card's black square.
        marker_fault: Why there are none, although a card was looked for.
        taken: ISO 8601, with a zone where the file gives one.
        video_time_s: How far into its video a frame is.
    """

    faults: Sequence[str] = ()
    area_px2: int | None = None
    focal_px: float | None = None
    focal_mm: float | None = None
    optics_fault: str | None = None
    marker_xy: Sequence[Sequence[float]] | None = None
    marker_fault: str | None = None
    latitude: float | None = None
    longitude: float | None = None
    taken: str | None = None
    video_time_s: float | None = None
    map: MapFacts | None = None
