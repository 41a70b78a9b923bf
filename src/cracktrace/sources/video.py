"""A video's frames, upright. Each is known by its timestamp, so any can be read again."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np

from cracktrace.core.arrays import Floats, Rgb
from cracktrace.core.errors import ImageError, needs_extra
from cracktrace.core.photo_facts import PhotoFacts
from cracktrace.files.fixes import Telemetry
from cracktrace.sources.decoding import check_size
from cracktrace.sources.interlacing import deinterlace
from cracktrace.sources.telemetry import read_telemetry
from cracktrace.sources.video_clock import start_of_video
from cracktrace.sources.video_parts import (
    VideoPart,
    decode_frames,
    find_parts,
    list_frames,
    nearest_timestamp,
    open_video,
)

VIDEO_SUFFIXES = {".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mts", ".m2ts"}
# Decoding on is quicker than seeking for a frame this near, unless a key frame lies well between.
_DECODE_AHEAD_S, _SEEKING_S = 4, 0.15
# The timestamps of joined recordings repeat, so a frame's stamp adds this for each earlier part.
_PART_STAMP = 2**40


@dataclass(frozen=True, slots=True, eq=False)
class Clip:
    """What is known of a video without decoding it. ``started`` is by the camera's own clock."""

    started: datetime | None
    duration_s: float | None
    telemetry: Telemetry | None

    def describe(self, time_s: float) -> PhotoFacts:
        """Return the facts of the frame at this time. The satellites' clock beats the camera's."""
        taken, known = self.started and self.started + timedelta(seconds=time_s), [np.nan] * 3
        if (own := self.telemetry) is not None:
            taken, at_s = own.find_moment(time_s) or taken, np.array([time_s])
            known = [*own.find_positions(at_s)[0], *own.read_odometer_m(at_s)]
        latitude, longitude, odometer_m = (None if np.isnan(one) else float(one) for one in known)
        return PhotoFacts(
            optics_fault="A video has no focal length.",
            latitude=latitude,
            longitude=longitude,
            taken=taken.isoformat() if taken else None,
            video_time_s=time_s,
            video_duration_s=self.duration_s,
            odometer_m=odometer_m,
        )


def read_clip(path: Path, stamps: Sequence[int]) -> tuple[Clip, Floats]:
    """Return it with the time into it of each of these frames."""
    with _video_errors():
        video = _Video(path)
        return video.clip, video.find_times_s(stamps)


def frame_stamps(path: Path) -> tuple[list[int], int]:
    """Return the frames' stamps in order, and how many more frames the file promises."""
    stamps, lost = [], 0
    with _video_errors():
        for number, part in enumerate(find_parts(path)):
            timestamps, lost = list_frames(path, part)
            stamps += [number * _PART_STAMP + timestamp for timestamp in timestamps]
    if not stamps:
        raise ImageError("The video has no frames with timestamps.")
    return stamps, lost


def video_duration_s(path: Path) -> float | None:
    with _video_errors(), open_video(path) as container:
        return float(container.duration / 1e6) if container.duration else None


def read_frame(path: Path, stamp: int) -> tuple[Rgb, PhotoFacts]:
    with _video_errors():
        return _video(path, path.stat().st_mtime_ns).frame(stamp)


_latest = threading.local()


def close_videos() -> None:
    _latest.__dict__.clear()


class _Video:
    """Stays open between frames, which mostly come in order."""

    def __init__(self, path: Path) -> None:
        self._path, self._parts = path, find_parts(path)
        self._part_starts_s = np.cumsum([0, *(part.duration_s for part in self._parts)]).tolist()
        self._number, self._decoder = 0, _Decoder(path, self._parts[0])
        duration_s = self._part_starts_s[-1] or self._decoder.duration_s
        started = start_of_video(self._decoder.tags, duration_s)
        telemetry = read_telemetry(path, duration_s, self._decoder.frames_per_s)
        self.clip = Clip(started, duration_s, telemetry)

    def find_times_s(self, stamps: Sequence[int]) -> Floats:
        ticks = np.array(stamps, np.int64)
        parts = np.rint(ticks / _PART_STAMP).astype(int).clip(0, len(self._parts) - 1)
        times_s = np.take(self._part_starts_s, parts).astype(float)
        for number in np.unique(parts):
            own = np.sort(ticks[parts == number])  # AVI's stamps are in the order of storage.
            times_s[parts == number] += (own - own[0]) * self._decoder.tick_s
        return np.asarray(times_s)

    def frame(self, stamp: int) -> tuple[Rgb, PhotoFacts]:
        number = self._part_of(stamp)
        if number != self._number:
            self._number, self._decoder = number, _Decoder(self._path, self._parts[number])
        if len(self._parts) > 1:
            stamp = nearest_timestamp(stamp, self._decoder.first_timestamp)
        rgb, time_s = self._decoder.frame(stamp)
        return rgb, self.clip.describe(time_s + self._part_starts_s[number])

    def _part_of(self, stamp: int) -> int:
        # Version 0.2.0 stored bare timestamps, so look on in the later parts.
        numbers = range(round(stamp / _PART_STAMP), len(self._parts))
        return next((number for number in numbers if self._parts[number].holds(stamp)), 0)


class _Decoder:
    def __init__(self, path: Path, part: VideoPart) -> None:
        self._path, self._part = path, part
        self._last: int | None = None
        self._rewind()
        stream, container = self._stream, self._container
        check_size(stream.codec_context.width, stream.codec_context.height)
        self.first_timestamp: int = stream.start_time or 0
        self._shown_at, self.tick_s = self.first_timestamp, float(stream.time_base)
        # AVI numbers H.264's frames as they are stored, up to 16 from where they are shown.
        is_reordered = container.format.name == "avi" and stream.codec_context.name in (
            "h264",
            "hevc",
        )
        self._reordering = 16 if is_reordered else 0
        self.tags = [container.metadata, *(own.metadata for own in container.streams)]
        self.frames_per_s = float(stream.average_rate or 0)
        self.duration_s: float | None = None
        if stream.duration:
            self.duration_s = float(stream.duration * stream.time_base)
        elif container.duration:
            self.duration_s = container.duration / 1e6

    def frame(self, timestamp: int) -> tuple[Rgb, float]:
        """Return a frame, and how far into this part it is in seconds."""
        frame = self._find(timestamp)
        # Pixels that are not square would give lengths that depend on direction.
        width_px = round(frame.width * (self._stream.sample_aspect_ratio or 1))
        check_size(width_px, frame.height)
        rgb = frame.to_ndarray(format="rgb24", width=width_px)
        rgb = deinterlace(rgb, is_flagged=bool(frame.interlaced_frame))
        time_s = float((self._shown_at - self.first_timestamp) * self._stream.time_base)
        return np.ascontiguousarray(np.rot90(rgb, round(frame.rotation / 90))), time_s

    def _find(self, timestamp: int) -> Any:
        last, self._last = self._last, None
        for _ in self._approach(timestamp, last):
            frame = self._decode_up_to(timestamp)
            if frame is not None and not frame.is_corrupt:
                self._last = self._shown_at
                return frame
        raise ImageError("This frame of the video is damaged.")

    def _decode_up_to(self, timestamp: int) -> Any:
        for frame in self._frames:
            if not self._reordering:
                self._shown_at = frame.pts
            elif frame.dts is None:
                self._shown_at += 1
            else:
                self._shown_at = frame.dts - self._stream.codec_context.reorder_depth
            if frame.pts == timestamp:
                return frame
            if frame.pts > timestamp + self._reordering:
                break
        return None

    def _approach(self, timestamp: int, last: int | None) -> Iterator[None]:
        """Move to a place before the frame: the nearest first, as some formats seek past it."""
        tick_s = self._stream.time_base
        if last is not None and self._is_just_ahead(timestamp, last):
            yield
        for back_s in (0, 2, 20):
            target = timestamp - self._reordering - int(back_s / tick_s)
            if target <= self.first_timestamp:
                self._rewind()
                yield
                return
            self._container.seek(target, stream=self._stream)
            self._frames = decode_frames(self._container, self._stream)
            yield

    def _is_just_ahead(self, timestamp: int, last: int) -> bool:
        index, margin = self._stream.index_entries, int(_SEEKING_S / self.tick_s)
        key = index.search_timestamp(timestamp - self._reordering - margin)
        if key >= 0 and index[key].timestamp > last + margin:
            return False
        return -self._reordering < timestamp - last < _DECODE_AHEAD_S / self.tick_s

    def _rewind(self) -> None:
        self._container = open_video(self._path, self._part)
        self._stream = self._container.streams.video[0]
        self._frames = decode_frames(self._container, self._stream)


def _video(path: Path, modified_ns: int) -> _Video:
    """Keep the latest video open. Each thread has its own, because a decoder cannot be shared."""
    if getattr(_latest, "key", None) != (path, modified_ns):
        _latest.video, _latest.key = _Video(path), (path, modified_ns)
    video: _Video = _latest.video
    return video


@contextmanager
def _video_errors() -> Iterator[None]:
    with needs_extra("video", "Reading video"):
        import av
    try:
        yield
    except (av.FFmpegError, OSError) as error:
        close_videos()
        raise ImageError(f"The video is damaged or cannot be read: {error.strerror}.") from error
