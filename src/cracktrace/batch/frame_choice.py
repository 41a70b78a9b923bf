"""Which of a video's frames are inspected: by distance on a road, and by overlap on a structure."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from cracktrace.batch.drives import Drive, trace_drives
from cracktrace.batch.lane_scale import scale_lane
from cracktrace.batch.road_places import Route
from cracktrace.results.records import PhotoRecord
from cracktrace.results.run_info import RunInfo
from cracktrace.roads.sampling import choose_by_distance
from cracktrace.sources.panning import choose_overlapping
from cracktrace.sources.video import VIDEO_SUFFIXES, close_videos, read_clip

# Without a lane, nothing says how much road a frame shows.
_SPACING_M = 1.0


class FrameChooser:
    """With a ``step``, it takes every so many, whatever the surface."""

    def __init__(self, step: int | None) -> None:
        self._step, self._spacing_m = step, _SPACING_M
        self._drives: dict[Path, Drive] = {}
        self._listed: dict[Path, set[int | None]] = defaultdict(set)

    def keep_listed(self, records: Iterable[PhotoRecord]) -> None:
        """Take these frames again, where the track that they were chosen by is not at hand."""
        for record in records:
            self._listed[record.file.resolve()].add(record.frame)

    def prepare(
        self,
        run: RunInfo,
        route: Route,
        list_files: Callable[[], Iterable[Path]],
        tell: Callable[[str], None],
    ) -> RunInfo:
        """Follow a road's videos along it, and return the run with its lane's scale."""
        if run.section_m is None:
            return run
        if route.track is not None and not route.is_timed:  # It names the frames that it places.
            self._step = self._step or 1
        if self._step is None or (run.lane and not (run.lane.length_m or run.plane)):
            videos = (path for path in list_files() if path.suffix.lower() in VIDEO_SUFFIXES)
            self._drives = trace_drives(videos, route, tell)
        if run.lane is not None:
            try:
                run, view = scale_lane(run, list_files(), self._drives, tell)
            finally:
                close_videos()
            self._spacing_m = view.spacing_m
        return run

    def choose(self, path: Path, stamps: Sequence[int]) -> Sequence[int]:
        """Return the frames' numbers."""
        if self._step is not None:
            return range(0, len(stamps), self._step)
        listed = self._listed.get(path.resolve(), set())
        if numbers := [number for number, stamp in enumerate(stamps) if stamp in listed]:
            return numbers
        if (drive := self._drives.pop(path, None)) is not None:
            return choose_by_distance(drive.chainages_m, drive.times_s, self._spacing_m)
        try:
            return choose_overlapping(path, stamps, read_clip(path, stamps)[1])
        finally:
            close_videos()
