"""Opening a video, and listing its frames.

A transport stream may be several recordings joined end to end, each with timestamps of its own.
Each such part is opened as a video by itself.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from cracktrace.core.errors import ImageError
from cracktrace.sources.decoding import check_size

# FFmpeg would also follow playlists, to other files and to the network.
_SAFE = {"format_whitelist": "mov,avi,matroska,mpegts", "protocol_whitelist": "file,subfile"}
_TRANSPORT_PACKET_BYTES, _TRANSPORT_CLOCK_TICKS = 188, 2**33
# FFmpeg takes a long step back for the clock's overflow, and shows it as a day's step forward.
_MAX_STEP_S = 3600
_PROGRESSIVE = 1  # FFmpeg's AV_FIELD_PROGRESSIVE.


@dataclass(slots=True)
class VideoPart:
    """``end_byte`` is 0 for the last. Only a transport stream's parts have the other fields."""

    start_byte: int = 0
    end_byte: int = 0
    duration_s: float = 0
    timestamps: set[int] = field(default_factory=set)

    def holds(self, timestamp: int) -> bool:
        return timestamp % _TRANSPORT_CLOCK_TICKS in self.timestamps


def open_video(path: Path, part: VideoPart | None = None) -> Any:
    import av

    address = f"file:{path}"
    if part is not None and (part.start_byte or part.end_byte):
        address = f"subfile,,start,{part.start_byte},end,{part.end_byte},,:{address}"
    # Cameras write tags that are not UTF-8. PyAV 19 bears them by itself, and lacks the argument.
    is_strict = int(av.__version__.partition(".")[0]) < 19
    leniency: dict[str, Any] = {"metadata_errors": "replace"} if is_strict else {}
    container = av.open(address, options=_SAFE, **leniency)
    if not container.streams.video:
        container.close()
        raise ImageError("The file holds no video.")
    return container


def find_parts(path: Path) -> list[VideoPart]:
    parts = [VideoPart()]
    with open_video(path) as container:
        if container.format.name != "mpegts":
            return parts
        stream = container.streams.video[0]
        tick_s, first, last, last_byte = float(stream.time_base), None, None, 0
        for packet in container.demux(stream):
            if packet.dts is not None and packet.pos is not None:
                if last is not None and not 0 <= (packet.dts - last) * tick_s < _MAX_STEP_S:
                    # The tables that describe a part lie before its first frame.
                    parts[-1].end_byte, first = packet.pos, None
                    parts.append(VideoPart(last_byte + _TRANSPORT_PACKET_BYTES))
                first = packet.dts if first is None else first
                last, last_byte = packet.dts, packet.pos
                parts[-1].duration_s = (last + (packet.duration or 0) - first) * tick_s
            if packet.pts is not None:
                parts[-1].timestamps.add(packet.pts % _TRANSPORT_CLOCK_TICKS)
    return parts


def nearest_timestamp(timestamp: int, start: int) -> int:
    """Count a transport stream's timestamp on from ``start``, across its clock's overflow."""
    half = _TRANSPORT_CLOCK_TICKS // 2
    return start + (timestamp - start + half) % _TRANSPORT_CLOCK_TICKS - half


def list_frames(path: Path, part: VideoPart) -> tuple[list[int], int]:
    """Return the frames' timestamps in order, and how many more the file's index promises."""
    with open_video(path, part) as container:
        stream, kind = container.streams.video[0], container.format.name
        check_size(stream.codec_context.width, stream.codec_context.height)
        packets = [(p.pts, p.is_keyframe, p.is_discard) for p in container.demux(stream) if p.size]
        shown = sorted({pts for pts, _, hidden in packets if pts is not None and not hidden})
        lost = 0
        if kind.startswith("mov"):
            # The header's count includes what an editor trimmed away. The index does not.
            listed = sum(entry.size > 0 and not entry.is_discard for entry in stream.index_entries)
            lost = max(0, listed - sum(not hidden for _, _, hidden in packets))
        has_times = kind != "avi" and all(pts is not None for pts, _, _ in packets)
        starts_whole = has_times and shown and packets[0][1] and packets[0][0] <= shown[0]
        codec = stream.codec_context
        may_hold_fields = codec.name == "h264" and codec.field_order != _PROGRESSIVE
    if starts_whole and not may_hold_fields:
        return shown, lost
    # Packets are not frames here, so only the decoder can tell.
    with open_video(path, part) as container:
        stream = container.streams.video[0]
        stream.codec_context.thread_type = "AUTO"
        stream.codec_context.options = {"skip_loop_filter": "all"}
        decoded = list(dict.fromkeys(frame.pts for frame in decode_frames(container, stream)))
    return (_with_damaged(sorted(decoded), shown) if has_times else decoded), lost


def decode_frames(container: Any, stream: Any) -> Iterator[Any]:
    """Yield the frames that have a timestamp, passing over packets that cannot be decoded."""
    import av

    for packet in container.demux(stream):
        with suppress(av.InvalidDataError):
            yield from (frame for frame in packet.decode() if frame.pts is not None)


def _with_damaged(decoded: list[int], in_packets: Iterable[int]) -> list[int]:
    """Add the frames that failed to decode, but no second field, and nothing before the first."""
    if len(decoded) < 2:
        return decoded
    known, period = set(decoded), np.median(np.diff(decoded))
    frames: list[int] = []
    for timestamp in sorted(known.union(in_packets)):
        if timestamp in known or (frames and timestamp - frames[-1] > 0.75 * period):
            frames.append(timestamp)
    return frames
