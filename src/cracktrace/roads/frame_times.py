"""When each frame was taken, by its own camera's clock."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import PureWindowsPath
from typing import Self

import numpy as np

from cracktrace.core.errors import UsageError
from cracktrace.core.photo_facts import PhotoFacts
from cracktrace.core.wording import first_few

# GX010001 and GX020001 are chapters of one recording. Older models write GOPR0001, then GP010001.
_GOPRO_NAME = re.compile(r"(?:GOPR|G([HXPS])(\d\d))(\d{4})")


@dataclass(frozen=True, slots=True)
class Frame:
    """A photo or a video's frame. But for its number, the fields are ``PhotoFacts``'."""

    source: str
    taken: datetime | None
    video_time_s: float | None
    video_duration_s: float | None
    latitude: float | None
    longitude: float | None
    odometer_m: float | None = None
    number: int | None = None

    @classmethod
    def from_facts(cls, source: str, facts: PhotoFacts, number: int | None = None) -> Self:
        taken = None if facts.taken is None else datetime.fromisoformat(facts.taken)
        return cls(
            source,
            taken,
            facts.video_time_s,
            facts.video_duration_s,
            facts.latitude,
            facts.longitude,
            facts.odometer_m,
            number,
        )


@dataclass(frozen=True, slots=True)
class _Recording:
    """Files of one ``series`` may be parts of one recording, in the order of their ``number``."""

    source: str
    created: datetime | None
    duration_s: float
    series: tuple[str, ...]
    number: tuple[int, ...]
    is_chapter: bool

    @property
    def name(self) -> str:
        return PureWindowsPath(self.source).name


def join_chapters(
    frames: Sequence[Frame], *, is_start_given: bool, needs_clock: bool, tell: Callable[[str], None]
) -> list[Frame]:
    """Put the files of one recording, which share its creation time, one after the other.

    They then count as one video: its frames have one source, and times since its start.
    """
    by_source = defaultdict(list)
    for frame in frames:
        if frame.video_time_s is not None:
            by_source[frame.source].append(frame)
    recordings: list[list[_Recording]] = []
    for video in sorted(map(_video, by_source.values()), key=lambda own: (own.series, own.number)):
        if recordings and _continues(video, recordings[-1][-1], is_start_given):
            recordings[-1].append(video)
        else:
            recordings.append([video])
    if needs_clock or len(recordings) > 1:
        _check_first_chapters([recording[0] for recording in recordings])

    joined = {}
    for recording in recordings:
        delay_s = 0.0
        for video in recording:
            joined[video.source] = recording[0], delay_s
            delay_s += video.duration_s
        if len(recording) > 1:
            tell(f"Taken as one recording: {first_few([video.name for video in recording])}.")
    return [
        _join(frame, *joined[frame.source]) if frame.source in joined else frame for frame in frames
    ]


def _video(frames: list[Frame]) -> _Recording:
    first, path = frames[0], PureWindowsPath(frames[0].source)
    created = first.taken and first.taken - timedelta(seconds=first.video_time_s or 0)
    duration_s = frames[-1].video_duration_s
    if duration_s is None:  # Version 0.2.0 did not store it.
        times_s = sorted(frame.video_time_s or 0 for frame in frames)
        duration_s = times_s[-1] + (float(np.median(np.diff(times_s))) if times_s[1:] else 0)
    folder, stem = str(path.parent), path.stem.upper()
    # By the satellites' clock, each chapter has its own true start.
    if first.odometer_m is None and (gopro := _GOPRO_NAME.fullmatch(stem)):
        kind = gopro[1] or "P"
        chapter = int(gopro[2] or 0) + (1 if kind == "P" else 0)
        return _Recording(
            first.source,
            created,
            duration_s,
            (folder, kind, gopro[3], path.suffix.upper()),
            (chapter,),
            True,
        )
    series = (folder, re.sub(r"\d+", "", stem), path.suffix.upper())
    number = tuple(map(int, re.findall(r"\d+", stem)))
    return _Recording(first.source, created, duration_s, series, number, False)


def _continues(video: _Recording, earlier: _Recording, is_start_given: bool) -> bool:
    if video.series != earlier.series or not _bears_start_of(video, earlier):
        return False
    both = f"{earlier.name} and {video.name}"
    if video.is_chapter and video.number[0] > earlier.number[0] + 1:
        raise UsageError(
            f"The chapter between {both} is missing. Add it, or inspect them apart, each with "
            "its `start_time`."
        )
    if video.is_chapter or is_start_given:
        return True
    raise UsageError(
        f"{both} give the same start. If one follows the other, pass `start_time` with the first "
        "one's. If they ran side by side, put each in a folder of its own."
    )


def _bears_start_of(video: _Recording, earlier: _Recording) -> bool:
    if video.created is None or earlier.created is None:
        return video.is_chapter
    apart = video.created.replace(tzinfo=None) - earlier.created.replace(tzinfo=None)
    return abs(apart.total_seconds()) < (earlier.duration_s / 2 if video.is_chapter else 0.001)


def _check_first_chapters(firsts: list[_Recording]) -> None:
    """A later chapter may bear the time of the first, unless an earlier one shows otherwise."""
    seen = set()
    for video in firsts:
        if video.is_chapter and video.number[0] > 1 and video.series not in seen:
            raise UsageError(
                f"{video.name} is a later chapter, and may bear the time of its recording's "
                "start. Add the earlier chapters, or inspect it apart with `start_time`."
            )
        seen.add(video.series)


def _join(frame: Frame, first: _Recording, delay_s: float) -> Frame:
    if frame.video_time_s is None or frame.source == first.source:
        return frame
    time_s = frame.video_time_s + delay_s
    taken = first.created and first.created + timedelta(seconds=time_s)
    return replace(frame, source=first.source, taken=taken, video_time_s=time_s)
