"""A drive over a known road, at changing speed and with a stop, as a dashcam records it."""

import struct
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from functools import reduce
from operator import xor

import av
import cv2
import numpy as np

START = datetime(2026, 5, 4, 9, tzinfo=UTC)
M_PER_DEGREE = 111_229
KNOT_M_PER_S = 1852 / 3600


def plan_drive(length_m, top_m_per_s, stop_s=3):
    """Return times, distances and speeds. It slows to a stop halfway."""
    leg_s = length_m / top_m_per_s * np.pi / 4
    times_s = np.arange(0, 2 * leg_s + stop_s, 0.001)
    from_stop_s = (abs(times_s - leg_s - stop_s / 2) - stop_s / 2).clip(0)
    speeds = top_m_per_s * np.sin(np.pi / 2 * from_stop_s / leg_s)
    return times_s, speeds.cumsum() * 0.001, speeds


def log_drive(drive, rng, noise_m=1.5):
    """Return a fix for each second, of a drive northwards: time, latitude, longitude and speed."""
    times_s, metres, speeds = drive
    seconds = np.arange(int(times_s[-1]) + 1)
    north_m, east_m = rng.normal(0, noise_m, (2, len(seconds)))
    north_m += np.interp(seconds, times_s, metres)
    read = abs(np.interp(seconds, times_s, speeds) + rng.normal(0, 0.1, len(seconds)))
    places = 50 + north_m / M_PER_DEGREE, 8 + east_m / (0.643 * M_PER_DEGREE)
    return np.column_stack([seconds, *places, read]).tolist()


def write_nmea(path, fixes):
    """A fix without a latitude is written as a receiver without one does."""
    lines = []
    for second, latitude, longitude, speed in fixes:
        body = "GPRMC,,V,,,,,,,,,,N"
        if latitude is not None:
            at = START + timedelta(seconds=second)
            north, east = (100 * int(abs(d)) + 60 * (abs(d) % 1) for d in (latitude, longitude))
            place = f"{north:010.5f},{'NS'[latitude < 0]},{east:011.5f},{'EW'[longitude < 0]}"
            body = f"GPRMC,{at:%H%M%S}.00,A,{place},{speed / KNOT_M_PER_S:.3f},0,{at:%d%m%y},,,A"
        lines += [f"${body}*{reduce(xor, body.encode()):02X}", "$GSENS,0.02,-0.01,0.98"]
    path.write_text("\r\n".join(lines))
    return path


def write_gpx(path, fixes):
    points = "".join(
        f'<trkpt lat="{lat}" lon="{lon}">'
        f"<time>{(START + timedelta(seconds=s)).isoformat()}</time></trkpt>"
        for s, lat, lon, _ in fixes
    )
    path.write_text(f"<gpx><trk><trkseg>{points}</trkseg></trk></gpx>")
    return path


def film(camera, drive, rate):
    """Yield the frames. The car weaves by 10 cm and nods by 0.3 degrees as it moves."""
    times_s, metres, _ = drive
    for at_m in np.interp(np.arange(0, times_s[-1], 1 / rate), times_s, metres):
        yield camera.photograph(
            at_m, sway_m=0.1 * np.sin(at_m / 7), nod_deg=0.3 * np.sin(at_m / 1.3)
        )


def write_clip(path, frames, rate, payloads=(), payload_s=1, created=START, **options):
    """``payloads`` become a GoPro's track of telemetry."""
    with av.open(path, "w", format="mp4") as container:
        container.metadata["creation_time"] = created.isoformat()
        options = {"crf": "18", "preset": "ultrafast", "g": "30", "threads": "1"} | options
        stream = container.add_stream("libx264", rate=rate, options=options)
        telemetry = container.add_mux_stream("bin_data") if payloads else None
        for number, rgb in enumerate(frames):
            if not number:
                stream.height, stream.width = rgb.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(rgb, "rgb24")))
        container.mux(stream.encode())
        for number, payload in enumerate(payloads):
            packet = av.Packet(payload)
            packet.stream, packet.time_base = telemetry, Fraction(1, 1000)
            packet.duration = round(1000 * payload_s)
            packet.pts = packet.dts = number * packet.duration
            container.mux(packet)
    return path


def _entry(key, kind, size, content):
    head = struct.pack(">4scBH", key, kind, size, len(content) // size)
    return head + content + bytes(-len(content) % 4)


def _device(*entries):
    motion = _entry(b"STRM", b"\0", 4, _entry(b"ACCL", b"s", 6, bytes(18)))
    position = _entry(b"STRM", b"\0", 4, b"".join(entries))
    return _entry(b"DEVC", b"\0", 4, _entry(b"DVNM", b"c", 1, b"Camera") + motion + position)


def pack_gps5(fixes, fix=3):
    at = START + timedelta(seconds=fixes[0][0])
    rows = [(lat * 1e7, lon * 1e7, 0, speed * 1000, speed * 100) for _, lat, lon, speed in fixes]
    return _device(
        _entry(b"GPSF", b"L", 4, struct.pack(">I", fix)),
        _entry(b"GPSU", b"U", 16, f"{at:%y%m%d%H%M%S.%f}"[:16].encode()),
        _entry(b"GPSP", b"S", 2, struct.pack(">H", 150)),
        _entry(b"SCAL", b"l", 4, struct.pack(">5i", 10**7, 10**7, 1000, 1000, 100)),
        _entry(b"GPS5", b"l", 20, np.rint(rows).astype(">i4").tobytes()),
    )


def pack_gps9(fixes, fix=3):
    days = (START - datetime(2000, 1, 1, tzinfo=UTC)).days
    rows = [
        map(
            round, (lat * 1e7, lon * 1e7, 0, v * 1000, v * 100, days, 1000 * (32_400 + s), 150, fix)
        )
        for s, lat, lon, v in fixes
    ]
    scales = struct.pack(">9i", 10**7, 10**7, 1000, 1000, 100, 1, 1000, 100, 1)
    return _device(
        _entry(b"TYPE", b"c", 9, b"lllllllSS"),
        _entry(b"SCAL", b"l", 4, scales),
        _entry(b"GPS9", b"?", 32, b"".join(struct.pack(">7i2H", *row) for row in rows)),
    )


class KeyDetector:
    """Reads a keyed road's colours, so that only the survey's own errors are left."""

    kinds = ("crack", "sealed", "alligator", "pothole", "patch")

    def predict_maps(self, rgb):
        red, green, blue = np.moveaxis(rgb.astype(np.int16), 2, 0)
        sealed = blue - np.maximum(red, green) > 35
        alligator = (green - np.maximum(red, blue) > 45).view(np.uint8)
        square = np.ones((11, 11), np.uint8)
        return {
            "crack": (rgb.max(axis=2) < 102) & (cv2.dilate(sealed.view(np.uint8), square) == 0),
            "sealed": sealed,
            "alligator": cv2.morphologyEx(alligator, cv2.MORPH_CLOSE, square),
            "pothole": red - np.maximum(green, blue) > 65,
            "patch": np.minimum(red, green) - blue > 65,
        }
