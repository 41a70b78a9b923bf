"""The flags that inspect and report share. Numbers come as typed, with a point or a comma."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter


@dataclass(frozen=True, kw_only=True)
class ReportFlags:
    """How to scale, grade and present results. None leaves an option unset.

    Attributes:
        mm_per_px: The size of one pixel on the surface, such as 0.2; or a table of photos and
            their scales; or `none`. Without any scale, sizes are in pixels.
        marker_mm: Scale each photo by the card from `cracktrace marker`, whose black square has
            this side.
        distance_m: Scale each photo by this distance from the lens and its EXIF focal length.
        plane: Correct tilt by a known rectangle: its four corners in the picture, in order, and its
            true width and height, as "120,80 1900,140 1850,1400 90,1320 1200x800mm". That holds
            for every photo and frame. With "NAME.jpg:" in front it is for that photo and those
            that overlap it, and may be repeated. Or `none`.
        camera: A TOML file with the camera's calibration, to correct its lens by; or `none`.
        scale_error_percent: How far the scale may be off, in place of each method's own figure.
        standard: Grade by this standard, such as ec2-xc2, mbei-rc or ltpp, or by a TOML file.
        units: The report's units. The default is the standard's.
        axis_deg: The direction in the photos that is longitudinal. 90 is upright and the default,
            and 0 is level.
        elements: A table of the elements, which are the first folders below the input, with any of
            their number, kind, material, total quantity and axis; or `none`.
        general_views: Show this photo in the report, and do not measure it, as
            "NAME.jpg: its caption". May be repeated.
        repairs: A table of width bands, treatments and rates, for actions and a bill; `example`;
            or `none`.
        title: The report's heading.
        project: For the report's head.
        inspector: For the report's head.
        date: The day of the inspection, as it should be printed.
        track: The vehicle's track, as GPX, NMEA or a table; or `none`. It gives road sections.
        start_time: When the first frame was taken, by the track's clock; or `track`, if both began
            together.
        section_m: The length of a road section. The default with a track is 100. Without one,
            this takes positions from the videos or from EXIF GPS.
        occluded: A list of frames that hide the surface; or `none`. They count as unsurveyed.
        surface: On a road, only its surface counts. That is the default with a track or sections.
        lane: A near and a far point on each edge of the lane, in pixels or percent, as
            "300,1000 760,600 1160,600 1620,1000"; or `none`. It gives the scale and ratings.
        lane_width: Such as 3.5 or 12ft.
        lane_length: From the near points to the far ones. By default, the drive measures it.
        camera_height: Above the road. It checks the lane, and may stand in for its length.
        frame_interval_s: The time between a time-lapse's frames; 0 for a video that is none.
    """

    mm_per_px: str | None = None
    marker_mm: str | None = None
    distance_m: str | None = None
    plane: Annotated[list[str] | None, Parameter(negative=(), json_list=False)] = None
    camera: str | None = None
    scale_error_percent: str | None = None
    standard: str | None = None
    units: Literal["mm", "in"] | None = None
    axis_deg: str | None = None
    elements: str | None = None
    general_views: Annotated[
        list[str] | None, Parameter(name="general-view", negative=(), json_list=False)
    ] = None
    repairs: str | None = None
    title: str | None = None
    project: str | None = None
    inspector: str | None = None
    date: str | None = None
    track: Path | None = None
    start_time: str | None = None
    section_m: str | None = None
    occluded: Path | None = None
    surface: Literal["structure", "road"] | None = None
    lane: str | None = None
    lane_width: str | None = None
    lane_length: str | None = None
    camera_height: str | None = None
    frame_interval_s: str | None = None
