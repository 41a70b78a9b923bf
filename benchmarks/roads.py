"""Roads: forward views that training held out, a rendered drive, and speed.

python benchmarks/roads.py frames DATA [--model FILE]     (needs the train extra)
python benchmarks/roads.py drive [--model FILE]           (needs the video extra)
python benchmarks/roads.py speed [--model FILE]
"""

import argparse
import csv
import sys
import time
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

import cracktrace
from cracktrace.demo.road_scene import LANE_M, RoadCamera, lay_out_road, measure_truth
from cracktrace.research.datasets.boxes import read_boxes
from cracktrace.research.datasets.reader import read_dataset
from cracktrace.research.metrics.counts import Counts, count_pixels
from cracktrace.research.metrics.lines import NEAR_PX, match_lines
from cracktrace.workers.local import core_count

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import drives

CRACK, POTHOLE, SEALED, ALLIGATOR = 30, 60, 90, 150
BOXED = {"alligator": "alligator", "pothole": "pothole", "patch": "repair"}
SIZE_PX, RATE, TOP_M_PER_S = (1920, 1080), 30, 50 / 3.6


def list_points(result, *, with_sealed=True):
    cracks = [crack for crack in result.cracks if with_sealed or not crack.is_sealed]
    lines = [branch.points_xy for crack in cracks for branch in crack.branches]
    return np.concatenate([np.empty((0, 2)), *lines])


def count_frame(result, kind, is_true):
    is_said = any(finding.kind == kind for finding in result.findings)
    return count_pixels(np.array([is_said]), np.array([is_true]))


def read_classes(path):
    return cv2.imread(str(path.parents[1] / "classes" / f"{path.stem}.png"), 0)


def score_boxes(data, paths, inspect):
    folder = data / "open/rdd-motorbike"
    samples = read_dataset(folder, crack_free=True).samples
    boxes = {s.photo.path.name: own for s, own in read_boxes(folder / "boxes.csv", samples).items()}
    found, in_boxes, frames = [], [], defaultdict(Counts)
    for path in paths:
        points, own = list_points(result := inspect(path)), boxes.get(path.name, [])
        is_near = np.zeros(len(points), bool)
        for kind, *sides in own:
            low, high = np.reshape(sides, (2, 2))
            is_near |= ((points >= low - NEAR_PX) & (points <= high + NEAR_PX)).all(axis=1)
            if kind in ("longitudinal", "transverse"):
                within, axis = (
                    ((points >= low) & (points <= high)).all(axis=1),
                    np.argmax(high - low),
                )
                spanned_px = len(np.unique(points[within, axis] // 2)) * 2
                found.append(spanned_px >= (high - low)[axis] / 2)
        in_boxes += is_near.tolist()
        for kind, name in BOXED.items():
            frames[kind] += count_frame(result, kind, any(box.kind == name for box in own))
    print(f"  rdd-motorbike: boxes found {np.mean(found):.2f} of {len(found)},", end=" ")
    print(f"length in boxes {np.mean(in_boxes):.2f}")
    for kind, own in frames.items():
        print(f"    {kind} F1 {own.f1 or 0:.2f}; {own.hit + own.missed} of {len(paths)} show it")


def score_potholes(paths, inspect):
    is_true = {path: (read_classes(path) == POTHOLE).any() for path in paths}
    own = sum((count_frame(inspect(path), "pothole", is_true[path]) for path in paths), Counts())
    print(f"  dnit: pothole F1 {own.f1 or 0:.2f}; {own.hit + own.missed} of {len(paths)} show it")


def score_lines(paths, inspect):
    """Sealed and alligator areas are left out of the line IoU, as they have no lines."""
    counts, silent = Counts(), []
    for path in paths:
        result, classes = inspect(path), read_classes(path)
        left_out = np.isin(classes, (SEALED, ALLIGATOR)).astype(np.uint8)
        is_scored = cv2.dilate(left_out, np.ones((2 * NEAR_PX + 1,) * 2, np.uint8)) == 0
        counts += match_lines(result.mask & is_scored, (classes == CRACK) & is_scored).counts
        if np.isin(classes, (CRACK, ALLIGATOR)).any():
            silent.append(not (result.cracks or result.findings))
    print(f"  paveseg: line IoU {counts.iou:.3f}; {sum(silent)} of {len(silent)} report nothing")


def score_frames(data, model):
    from lookalikes import held_out

    for surface in ("structure", "road"):

        def inspect(path, surface=surface):
            return cracktrace.inspect(path, model=model, surface=surface)

        print(surface)
        score_boxes(data, held_out(data, "rdd-motorbike"), inspect)
        score_potholes(held_out(data, "dnit/images"), inspect)
        score_lines(held_out(data, "paveseg"), inspect)


def score_drive(folder, model):
    """300 m, with GPS that errs by 1.5 m each second. The lane's length is not given."""
    laid, drive = lay_out_road(17, seed=1), drives.plan_drive(300, TOP_M_PER_S)
    fixes = drives.log_drive(drive, np.random.default_rng(0))
    track = drives.write_gpx(folder / "track.gpx", fixes)
    for is_keyed in (True, False):
        camera = RoadCamera(laid, SIZE_PX, is_keyed=is_keyed)
        clip = drives.write_clip(folder / f"{is_keyed}.mov", drives.film(camera, drive, RATE), RATE)
        drives.write_nmea(clip.with_suffix(".nmea"), fixes)
        finder = {"detector": drives.KeyDetector()} if is_keyed else {"model": model}
        for positions in ({}, {"track": track})[: 1 + is_keyed]:
            print(
                "A perfect detector," if is_keyed else "The model,", "GPX" if positions else "NMEA"
            )
            out = folder / f"{is_keyed}-{len(positions)}"
            lane = {"lane": camera.lane, "lane_width": LANE_M}
            cracktrace.inspect_files(clip, out, warn=print, **lane, **finder, **positions)
            with (out / "sections.csv").open(encoding="utf-8-sig") as file:
                rows = list(csv.DictReader(file))[:3]
            truths = [measure_truth(laid, float(r["start_m"]), float(r["end_m"])) for r in rows]
            for name in truths[0]:
                pairs = [
                    (float(r[name] or "nan"), t[name]) for r, t in zip(rows, truths, strict=True)
                ]
                worst = max((found / true - 1 for found, true in pairs), key=abs)
                listed = ", ".join(f"{found:.4g} for {true:.3g}" for found, true in pairs)
                print(f"  {name}: at worst {worst:+.0%} ({listed})")


def time_drive(folder, model, seconds=30):
    times_s = np.arange(0, seconds, 0.001)
    drive = times_s, TOP_M_PER_S * times_s, np.full(len(times_s), TOP_M_PER_S)
    camera = RoadCamera(lay_out_road(seconds), SIZE_PX)
    # As a dashcam's: H.264's main tools, at 16 Mbit/s.
    coding = {"preset": "superfast", "maxrate": "16M", "bufsize": "16M"}
    clip = drives.write_clip(folder / "a.mov", drives.film(camera, drive, RATE), RATE, **coding)
    drives.write_nmea(folder / "a.nmea", drives.log_drive(drive, np.random.default_rng(0)))
    started_s = time.perf_counter()
    summary = cracktrace.inspect_files(
        clip, folder / "out", model=model, lane=camera.lane, lane_width=LANE_M, warn=print
    )
    took_s = time.perf_counter() - started_s
    print(f"{seconds} s of video, {summary.inspected} frames: {took_s:.0f} s, {core_count()} cores")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["frames", "drive", "speed"])
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--model", type=Path)
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        run = {"frames": score_frames, "drive": score_drive, "speed": time_drive}[given.part]
        run(
            given.data if given.part == "frames" else Path(scratch),
            given.model and cracktrace.Model(given.model),
        )
