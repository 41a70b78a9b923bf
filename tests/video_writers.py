"""Small videos, as cameras and editors write them."""

from fractions import Fraction

import av
import numpy as np


def write_video(path, frames, *, rate=25, start=0, tags=None, stream_tags=None, **options):
    """``start`` is the first frame's timestamp, in frames. The options are x264's."""
    path.parent.mkdir(parents=True, exist_ok=True)
    flags = {"movflags": "use_metadata_tags+faststart"} if path.suffix.lower() == ".mp4" else {}
    with av.open(path, "w", options=flags) as container:
        container.metadata.update(tags or {})
        options = {"crf": "8", "g": "5", "threads": "1"} | options
        stream = container.add_stream("libx264", rate=rate, options=options)
        stream.metadata.update(stream_tags or {})
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        for number, rgb in enumerate(frames, start):
            frame = av.VideoFrame.from_ndarray(rgb, "rgb24")
            frame.pts, frame.time_base = number, Fraction(1, rate)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def greys(levels, shape=(32, 48)):
    return [np.full((*shape, 3), level, np.uint8) for level in levels]


def write_field_coded(path, levels):
    """Write H.264 with each field in a packet of its own, which x264 cannot. Samples are raw."""
    # Main profile, 16 x 32 px, one macroblock per field.
    sequence = f"{77:08b}{0:08b}{30:08b}" + _code(0, 0, 2, 1) + "0" + _code(0, 0) + "00100"
    picture = _code(0, 0) + "00" + _code(0, 0, 0) + "000" + _code(0, 0, 0) + "000"
    with av.open(path, "w", format="mpegts") as container:
        stream = container.add_mux_stream("h264", width=16, height=32)
        for number, level in enumerate(np.repeat(levels, 2)):
            is_second = number % 2
            header = _code(0, 7, 0) + f"00001{is_second}" + ("0" if is_second else "")
            header += "" if is_second else _code(number // 2 % 2) + "00"
            header += _code(0, 25)
            luma = round(16 + level * 219 / 255)
            bits = header + "0" * (-len(header) % 8) + f"{luma:08b}" * 256 + f"{128:08b}" * 128
            tables = b"" if is_second else _unit(0x67, sequence) + _unit(0x68, picture)
            packet = av.Packet(tables + _unit(0x61 if is_second else 0x65, bits))
            packet.stream, packet.time_base = stream, Fraction(1, 50)
            packet.pts = packet.dts = 50 + number
            container.mux(packet)
    return path


def _code(*numbers):
    return "".join(f"{n + 1:b}".zfill(2 * (n + 1).bit_length() - 1) for n in numbers)


def _unit(kind, bits):
    bits += "1" + "0" * (-(len(bits) + 1) % 8)
    return bytes([0, 0, 0, 1, kind]) + int(bits, 2).to_bytes(len(bits) // 8)
