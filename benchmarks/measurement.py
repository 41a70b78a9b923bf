"""Errors of length and width: on rendered cracks, on rendered marker scenes and on gauge readings.

python benchmarks/measurement.py [GAUGE_PROFILES.csv [SCATTER.png]]

Every figure comes from cracktrace.inspect with a mask, so the model plays no part.
"""

import csv
import sys
from pathlib import Path

import cv2
import numpy as np

import cracktrace
from cracktrace.export.marker_card import card_picture
from cracktrace.synthetic import surfaces
from cracktrace.synthetic.camera import photograph
from cracktrace.synthetic.strokes import Stroke, draw
from cracktrace.synthetic.tilted_view import view_homography, viewed

BLACK, GREY = 20, 70


def covers(interval: tuple[float, float], truth: float) -> bool:
    return interval[0] <= truth <= interval[1]


def ends_xy(rng: np.random.Generator, middle_xy: np.ndarray, length_px: float) -> np.ndarray:
    turn = rng.uniform(0, np.pi)
    return middle_xy + np.outer([-0.5, 0.5], [np.cos(turn), np.sin(turn)]) * length_px


def rendered() -> None:
    """Straight 400 px cracks at any angle, with texture, blur and JPEG, under masks too fat."""
    rng = np.random.default_rng(0)
    print("width px  inside  worst length error  mean width error px  covered")
    for width_px in (1, 2, 3, 4, 6, 12, 24, 40):
        for floor_level in (BLACK, GREY):
            results = []
            for _ in range(16):
                line_xy = ends_xy(rng, 280 + rng.random(2), 400)
                canvas = surfaces.concrete(rng, (560, 560))
                drawn = np.zeros_like(canvas)
                draw(canvas, Stroke.through(line_xy, width_px), np.full(3, floor_level))
                draw(drawn, Stroke.through(line_xy, width_px + rng.uniform(1, 6)), np.ones(3))
                photo = photograph(rng, canvas, blur_px=rng.uniform(0.5, 1), jpeg_quality=88)
                (crack,) = cracktrace.inspect(photo, mask=drawn[..., 0] > 0.5).cracks
                is_covered = covers(crack.width_mean_interval_px, width_px)
                results.append(
                    (crack.length_px / 400 - 1, crack.width_mean_px - width_px, is_covered)
                )
            lengths, widths, covered = np.abs(results).T
            print(
                f"{width_px:8}  {floor_level:6}  {lengths.max():18.1%}"
                f"  {widths.mean():19.2f}  {covered.mean():7.0%}"
            )


def with_marker() -> None:
    """Cracks of 75 by 2 mm, whose far end is up to three card widths from the card's edge."""
    rng, surface, photo_shape = np.random.default_rng(0), (2000, 2000), (2400, 2400)
    card = np.asarray(card_picture(30, 120))
    print("\ntilt  scenes  no scale  mean length error  worst  widths covered")
    for tilt_deg in (0, 20, 35):
        results = []
        for _ in range(16):
            canvas = surfaces.concrete(rng, surface)
            drawn = np.zeros_like(canvas)
            canvas[910:1090, 910:1090] = 25 + 0.8 * card[..., None]
            line_xy = ends_xy(
                rng, ends_xy(rng, np.full(2, 1000), 2 * rng.uniform(330, 480))[rng.integers(2)], 300
            )
            draw(canvas, Stroke.through(line_xy, 8), np.full(3, BLACK))
            draw(drawn, Stroke.through(line_xy, 10), np.ones(3))
            turns = {"towards_deg": rng.uniform(0, 360), "roll_deg": rng.uniform(0, 360)}
            view = view_homography(
                surface, photo_shape, zoom=rng.uniform(0.8, 1.2), tilt_deg=tilt_deg, **turns
            )
            photo = photograph(
                rng, viewed(canvas, view, photo_shape), blur_px=rng.uniform(0.5, 1), jpeg_quality=88
            )
            mask = cv2.warpPerspective(drawn[..., 0], view, photo_shape) > 0.5
            (crack,) = cracktrace.inspect(photo, mask=mask, marker_mm=30).cracks
            if crack.mm is not None:
                results.append((crack.mm.length / 75 - 1, covers(crack.mm.width_mean_interval, 2)))
        errors, covered = np.abs(results).T
        print(
            f"{tilt_deg:4}  {16:6}  {16 - len(results):8}"
            f"  {errors.mean():17.1%}  {errors.max():5.1%}  {covered.mean():14.0%}"
        )


def gauged(table: Path, scatter: Path | None) -> None:
    """Each real profile is repeated down a photo, under a line of mask down its middle."""
    rows = list(csv.DictReader(table.read_text(encoding="utf-8").splitlines()))
    sites = np.array([row["site"] for row in rows])
    mm_per_px = np.array([float(row["mm_per_px"]) for row in rows])
    true_px = np.array([float(row["width_mm"]) for row in rows]) / mm_per_px
    print("\nmask px  site      profiles  mean error px  within 0.1 mm  covered")
    for mask_px in (7, 3):
        cracks = []
        for row in rows:
            photo = np.tile(np.rint(np.array(row["grey_levels"].split(), float)), (48, 1))
            mask = np.abs(np.indices(photo.shape)[1] - photo.shape[1] // 2) <= mask_px // 2
            cracks += cracktrace.inspect(photo.astype(np.uint8), mask=mask).cracks
        read_px = np.array([crack.width_mean_px for crack in cracks])
        covered = np.array(
            [covers(c.width_mean_interval_px, px) for c, px in zip(cracks, true_px, strict=True)]
        )
        errors_px = np.abs(read_px - true_px)
        for site in (*np.unique(sites), "both"):
            own = (sites == site) | (site == "both")
            within = (errors_px * mm_per_px <= 0.1)[own].mean()
            print(
                f"{mask_px:7}  {site:8}  {own.sum():8}  {errors_px[own].mean():13.3f}"
                f"  {within:13.1%}  {covered[own].mean():7.1%}"
            )
    if scatter is not None:
        plot(true_px, read_px, sites, scatter)


def plot(true_px: np.ndarray, read_px: np.ndarray, sites: np.ndarray, path: Path) -> None:
    from matplotlib.figure import Figure

    from cracktrace.core.intervals import width_interval_px

    figure, span_px = Figure(figsize=(5.6, 5.2), layout="constrained"), np.linspace(0, 10, 101)
    axes = figure.subplots()
    low_px, high_px = np.array(list(map(width_interval_px, span_px))).T
    axes.fill_betweenx(span_px, low_px, high_px, color="0.9", label="95% interval of a sharp crack")
    axes.plot(span_px, span_px, color="0.4", linewidth=0.8)
    for site, name in zip(np.unique(sites), ("Bridge", "Indoors"), strict=True):
        axes.scatter(true_px[sites == site], read_px[sites == site], 9, alpha=0.6, label=name)
    axes.set(xlabel="Gauge reading, px", ylabel="Measured width, px", xlim=(0, 10), ylim=(0, 10))
    axes.legend(loc="lower right", frameon=False)
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    rendered()
    with_marker()
    if len(sys.argv) > 1:
        gauged(Path(sys.argv[1]), Path(sys.argv[2]) if len(sys.argv) > 2 else None)
