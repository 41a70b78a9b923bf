"""How a project's road is to be surveyed, as the user typed it."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field

from cracktrace.core.errors import UsageError
from cracktrace.core.numbers import number_text
from cracktrace.core.settings import Settings
from cracktrace.core.wording import first_few
from cracktrace.files.lengths import typed_length_mm
from cracktrace.results.run_info import RunInfo
from cracktrace.sources.discovery import walk_photos

_Typed = Annotated[str, Field(max_length=300)]
_SECTION_MM_RANGE = (1000, 100_000_000)


class RoadSetup(Settings):
    """The fields are the options of ``cracktrace inspect``. One that is blank is not given."""

    lane: _Typed = ""
    lane_width: _Typed = ""
    lane_length: _Typed = ""
    camera_height: _Typed = ""
    section: _Typed = "100 m"
    frame_interval_s: _Typed = ""

    @classmethod
    def of(cls, run: RunInfo) -> Self | None:
        if not run.is_on_road:
            return None
        metres, typed = {"section": run.section_m}, {}
        if run.frame_interval_s is not None:
            typed["frame_interval_s"] = number_text(run.frame_interval_s)
        if (lane := run.lane) is not None:
            form = ".4%" if lane.region.is_relative else ".2f"
            typed["lane"] = " ".join(f"{x:{form}},{y:{form}}" for x, y in lane.region.corners_xy)
            metres |= {
                "lane_width": lane.width_m,
                "lane_length": lane.length_m,
                "camera_height": lane.camera_height_m,
            }
        return cls(**typed, **{name: f"{own:.2f} m" for name, own in metres.items() if own})

    def to_options(self) -> dict[str, Any]:
        section_mm = typed_length_mm(self.section, "A section", _SECTION_MM_RANGE, bare_unit="m")
        names = {"frame_interval_s"}
        if self.lane:
            names |= {"lane", "lane_width", "lane_length", "camera_height"}
        given = {name: own for name, own in self.model_dump(include=names).items() if own.strip()}
        return {"surface": "road", "section_m": section_mm / 1000, "lane": "none"} | given


def find_track(folder: Path) -> dict[str, Any]:
    """Return the option that names the GPX file among a project's files, if there is one."""
    tracks = list(walk_photos([folder], suffixes={".gpx"})) if folder.is_dir() else []
    if len(tracks) > 1:
        names = first_few([track.name for track in tracks])
        raise UsageError(f"A road takes one track, but {folder} holds several: {names}.")
    return {"track": tracks[0].path} if tracks else {}
