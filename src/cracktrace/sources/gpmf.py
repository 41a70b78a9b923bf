"""The fixes in a GoPro's own telemetry, which is in the GoPro Metadata Format (GPMF)."""

import struct
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from cracktrace.core.arrays import Floats
from cracktrace.files.fixes import Fix, is_position
from cracktrace.sources.video_parts import open_video

_HEADER = struct.Struct(">4scBH")
_GPS5, _GPS9 = struct.Struct(">5i"), struct.Struct(">7i2H")
_YEAR_2000_S, _DAY_S = 946_684_800, 86_400
# A fix in two dimensions, and GoPro's own bound on a good dilution of precision, doubled.
_MIN_FIX, _MAX_DILUTION = 2, 10
_MAX_UTC_S = 2**32


def read_gpmf(path: Path) -> list[Fix]:
    import av

    fixes: list[Fix] = []
    with open_video(path) as container:
        if not container.format.name.startswith("mov") or not container.streams.data:
            return []
        for stream in (*container.streams.video, *container.streams.audio):
            stream.discard = av.stream.Discard.all  # Or all of the file would be read.
        for packet in container.demux(*container.streams.data):
            if packet.pts is not None and (payload := bytes(packet)).startswith(b"DEVC"):
                start_s = float(packet.pts * packet.time_base)
                duration_s = float((packet.duration or 0) * packet.time_base) or 1
                with suppress(struct.error, ValueError, KeyError):  # A damaged payload is a gap.
                    fixes += parse_payload(payload, start_s, duration_s)
    return fixes


def parse_payload(payload: bytes, start_s: float, duration_s: float) -> list[Fix]:
    """Its samples are spread evenly over the part of the video that it belongs to."""
    streams = [
        dict(_list_entries(stream))
        for _, device in _list_entries(payload)
        for key, stream in _list_entries(device)
        if key == b"STRM"
    ]
    # A camera that writes both times each sample only in GPS9.
    tables = [_read_gps9(own) for own in streams if b"GPS9" in own] or [
        _read_gps5(own, duration_s) for own in streams if b"GPS5" in own
    ]
    rows = tables[0].tolist() if tables else []
    step_s = duration_s / max(1, len(rows))
    return [
        Fix(start_s + at * step_s, start_s + (at + 1) * step_s, latitude, longitude, utc_s, speed)
        for at, (latitude, longitude, speed, utc_s, dilution, fix) in enumerate(rows)
        if fix >= _MIN_FIX and dilution <= _MAX_DILUTION
        if is_position(latitude, longitude) and 0 < utc_s < _MAX_UTC_S
    ]


def _list_entries(content: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Yield each key with its value. Values are padded to four bytes."""
    at = 0
    while at + _HEADER.size <= len(content):
        key, _, size, repeat = _HEADER.unpack_from(content, at)
        at += _HEADER.size
        yield key, content[at : at + size * repeat]
        at += size * repeat + -size * repeat % 4


def _read_scaled(stream: dict[bytes, bytes], key: bytes, sample: struct.Struct) -> Floats:
    divisors = np.frombuffer(stream[b"SCAL"], ">i4")
    if not divisors.all():
        raise ValueError("A scale is zero.")
    return np.asarray(np.array(list(sample.iter_unpack(stream[key])), float) / divisors)


def _read_gps9(stream: dict[bytes, bytes]) -> Floats:
    """Return rows of latitude, longitude, speed, time, dilution and kind of fix."""
    table = _read_scaled(stream, b"GPS9", _GPS9)
    utc_s = _YEAR_2000_S + _DAY_S * table[:, 5] + table[:, 6]
    return np.column_stack([table[:, [0, 1, 3]], utc_s, table[:, 7:]])


def _read_gps5(stream: dict[bytes, bytes], duration_s: float) -> Floats:
    table = _read_scaled(stream, b"GPS5", _GPS5)
    first = datetime.strptime(stream[b"GPSU"].decode(), "%y%m%d%H%M%S.%f").replace(tzinfo=UTC)
    utc_s = first.timestamp() + np.linspace(0, duration_s, len(table), endpoint=False)
    quality = int.from_bytes(stream.get(b"GPSP", b"")) / 100, int.from_bytes(stream[b"GPSF"])
    return np.column_stack([table[:, [0, 1, 3]], utc_s, np.tile(quality, (len(table), 1))])
