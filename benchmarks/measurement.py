"""Errors of length and width, on rendered cracks and on real gauge readings.

Usage: python benchmarks/measurement.py [GAUGE_PROFILES.csv]
"""

import csv
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

import cracktrace
from cracktrace.geometry.profiles import measure_dips
from cracktrace.synthetic import surfaces
from cracktrace.synthetic.camera import photograph
from cracktrace.synthetic.strokes import Stroke, draw


def rendered() -> None:
    """Straight 400 px cracks on concrete, with blur and JPEG, under masks up to 6 px too fat."""
    rng = np.random.default_rng(0)
    print("width px  floor    length error (worst)  width error px (mean)")
    for width_px in (1, 2, 3, 4, 6, 12, 24, 40):
        for floor_level in (20, 70):
            length_errors, width_errors = [], []
            for degrees in rng.uniform(0, 180, 12):
                half_xy = 200 * np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
                ends_xy = 280 + rng.random(2) + np.array([-half_xy, half_xy])
                canvas = surfaces.concrete(rng, (560, 560))
                draw(canvas, Stroke.through(ends_xy, width_px), np.full(3, floor_level))
                photo = photograph(rng, canvas, blur_px=rng.uniform(0.5, 0.9), jpeg_quality=90)
                drawn = np.zeros_like(canvas)
                draw(drawn, Stroke.through(ends_xy, width_px + rng.uniform(1, 6)), np.ones(3))
                (crack,) = cracktrace.inspect(photo, mask=drawn[..., 0] > 0.5).cracks
                length_errors.append(abs(crack.length_px / 400 - 1))
                width_errors.append(crack.width_mean_px - width_px)
            print(
                f"{width_px:8}  {floor_level:5}  {max(length_errors):22.1%}"
                f"  {np.abs(width_errors).mean():21.2f}"
            )


def gauged(table: Path) -> None:
    """Real profiles across cracks whose width was read with a gauge."""
    errors = defaultdict(list)
    for row in csv.DictReader(table.read_text(encoding="utf-8").splitlines()):
        profile = np.array([row["grey_levels"].split()], float)
        width_px = measure_dips(profile, np.ones(1), np.full(1, 3.5)).width_px[0]
        mm_per_px = float(row["mm_per_px"])
        error_px = abs(width_px - float(row["width_mm"]) / mm_per_px)
        for site in (row["site"], "all"):
            errors[site].append((error_px, error_px * mm_per_px))
    print("\nsite        profiles  unread  mean error px  within 0.1 mm")
    for site, pairs in sorted(errors.items()):
        error_px, error_mm = np.array(pairs).T
        print(
            f"{site:10}  {len(pairs):8}  {np.isnan(error_px).sum():6}"
            f"  {np.nanmean(error_px):13.2f}  {(error_mm <= 0.1).mean():13.1%}"
        )


if __name__ == "__main__":
    rendered()
    if len(sys.argv) > 1:
        gauged(Path(sys.argv[1]))
