"""A video's frames, upright. Each is known by its timestamp, so any can be read again."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from cracktrace.core.arrays import Rgb
from cracktrace.core.errors import ImageError, needs_extra
from cracktrace.core.photo_facts import PhotoFacts
from cracktrace.sources.decoding import check_size

VIDEO_SUFFIXES = {".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mts", ".m2ts"}
# FFmpeg would also follow playlists, to other files and to the network.
_SAFE = {"format_whitelist": "mov,avi,matroska,mpegts", "protocol_whitelist": "file"}
# Decoding on is quicker than seeking for a frame this near.
_DECODE_AHEAD_S = 4


def frame_stamps(path: Path) -> tuple[list[int], int]:
    """Return the frames' timestamps in order, and how many more the header promises."""
    with _video_errors(), _opened(path) as container:
        stream = container.streams.video[0]
        packets = [(p.pts, p.is_discard) for p in container.demux(stream) if p.size]
        if stream.container.format.name == "avi" or any(stamp is None for stamp, _ in packets):
            container.seek(0)  # Only the decoder knows the order of these frames.
            stamps = [frame.pts for frame in container.decode(stream)]
        else:
            stamps = [stamp for stamp, is_discarded in packets if not is_discarded]
        if not stamps or None in stamps:
            raise ImageError("The video has no frames with timestamps.")
        is_counted = container.format.name.startswith("mov")
        return sorted(set(stamps)), max(0, stream.frames - len(packets)) * is_counted


def read_frame(path: Path, stamp: int) -> tuple[Rgb, PhotoFacts]:
    with _video_errors():
        return _reader(path, path.stat().st_mtime_ns).frame(stamp)


def close_videos() -> None:
    _reader.cache_clear()


class _Reader:
    """Stays open between frames, which mostly come in order."""

    def __init__(self, path: Path) -> None:
        self._container = _opened(path)
        self._stream = self._container.streams.video[0]
        check_size(self._stream.width, self._stream.height)
        self._frames: Iterator[Any] = iter(())
        self._last: int | None = None
        self._started = None
        with suppress(KeyError, ValueError):
            self._started = datetime.fromisoformat(self._container.metadata["creation_time"])

    def frame(self, stamp: int) -> tuple[Rgb, PhotoFacts]:
        tick_s, first = self._stream.time_base, self._stream.start_time or 0
        is_near = self._last is not None and 0 < (stamp - self._last) * tick_s < _DECODE_AHEAD_S
        frame, self._last = self._next_from(stamp) if is_near else None, None
        # Some formats seek to a place after the frame, so try from further back.
        for back_s in (0, 2, 20):
            if frame is None or frame.pts != stamp:
                self._container.seek(max(0, stamp - int(back_s / tick_s)), stream=self._stream)
                self._frames = self._container.decode(self._stream)
                frame = self._next_from(stamp)
        if frame is None or frame.pts != stamp or frame.is_corrupt:
            raise ImageError("This frame of the video is damaged.")
        self._last, time_s = stamp, float((stamp - first) * tick_s)
        # Pixels that are not square would give lengths that depend on direction.
        width_px = round(frame.width * (self._stream.sample_aspect_ratio or 1))
        check_size(width_px, frame.height)
        rgb = frame.to_ndarray(format="rgb24", width=width_px)
        taken = (self._started + timedelta(seconds=time_s)).isoformat() if self._started else None
        facts = PhotoFacts(
            optics_fault="A video has no focal length.", taken=taken, video_time_s=time_s
        )
        return np.ascontiguousarray(np.rot90(rgb, round(frame.rotation / 90))), facts

    def _next_from(self, stamp: int) -> Any:
        return next((f for f in self._frames if f.pts is not None and f.pts >= stamp), None)


@lru_cache(maxsize=1)
def _reader(path: Path, modified_ns: int) -> _Reader:
    return _Reader(path)


def _opened(path: Path) -> Any:
    import av

    container = av.open(f"file:{path}", options=_SAFE, metadata_errors="replace")
    if not container.streams.video:
        container.close()
        raise ImageError("The file holds no video.")
    return container


@contextmanager
def _video_errors() -> Iterator[None]:
    with needs_extra("video", "Reading video"):
        import av
    try:
        yield
    except (av.FFmpegError, OSError) as error:
        close_videos()
        raise ImageError(f"The video is damaged or cannot be read: {error.strerror}.") from error
