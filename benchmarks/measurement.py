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
from cracktrace.core.polylines import length_px, resample
from cracktrace.export.marker_card import card_picture
from cracktrace.research.synthetic import surfaces
from cracktrace.research.synthetic.camera import photograph
from cracktrace.research.synthetic.crack_shapes import grow_line
from cracktrace.research.synthetic.noise import wave
from cracktrace.research.synthetic.strokes import Stroke, draw, footprint
from cracktrace.research.synthetic.tilted_view import view_homography, view_tilted

BLACK, PALE = 20, 100


def covers(interval: tuple[float, float] | None, truth: float) -> bool:
    return interval is not None and interval[0] <= truth <= interval[1]


def ends_xy(rng: np.random.Generator, middle_xy: np.ndarray, length_px: float) -> np.ndarray:
    turn = rng.uniform(0, np.pi)
    return middle_xy + np.outer([-0.5, 0.5], [np.cos(turn), np.sin(turn)]) * length_px


def stain(rng: np.random.Generator, canvas: np.ndarray, line: Stroke, kind: str) -> None:
    """A halo is soft and even. A flake has sharp banks, each of which goes its own way."""
    reach_px = line.width_px[0] / 2 + rng.uniform(4, 14)
    area = footprint(line, canvas.shape, margin_px=3 * reach_px)
    if kind == "halo":
        cover = np.exp(-((area.distance_px / reach_px) ** 2))
    else:
        banks = [wave(rng, len(line.points_xy), 20)[area.nearest] for _ in range(2)]
        bank_px = reach_px + 4 * np.where(area.side > 0, *banks)
        cover = np.clip(bank_px - area.distance_px, 0, 1)
    canvas[area.pixels] *= 1 - rng.uniform(0.2, 0.45) * cover[:, None]


def rendered() -> None:
    """Straight 400 px cracks at any angle, with texture, blur and JPEG, under masks too fat."""
    rng, widths_px = np.random.default_rng(0), (1, 2, 3, 4, 6, 12, 24, 40)
    print(
        "Mean error of width in px, and the share inside the interval\nkind ",
        *(f"{px:10}" for px in widths_px),
    )
    for kind, floor_level in (("black", BLACK), ("pale", PALE), ("halo", BLACK), ("flake", BLACK)):
        results = []
        for width_px in np.repeat(widths_px, 12):
            line_xy = ends_xy(rng, 280 + rng.random(2), 400)
            canvas, line = surfaces.concrete(rng, (560, 560)), Stroke.through(line_xy, width_px)
            drawn = np.zeros_like(canvas)
            if kind in ("halo", "flake"):
                stain(rng, canvas, line, kind)
            draw(canvas, line, np.full(3, floor_level))
            draw(drawn, Stroke.through(line_xy, width_px + rng.uniform(1, 6)), np.ones(3))
            photo = photograph(rng, canvas, blur_px=rng.uniform(0.5, 1), jpeg_quality=88)
            (crack,) = cracktrace.inspect(photo, mask=drawn[..., 0] > 0.5).cracks
            intervals = crack.width_mean_interval_px, crack.width_max_interval_px
            is_covered = all(covers(interval, width_px) for interval in intervals)
            results.append(
                (crack.length_px / 400 - 1, (crack.width_mean_px or 0) - width_px, is_covered)
            )
        lengths, errors, covered = np.abs(results).T.reshape(3, len(widths_px), -1)
        cells = (
            f"{px:5.2f} {share:4.0%}"
            for px, share in zip(errors.mean(1), covered.mean(1), strict=True)
        )
        print(
            f"{kind:5}",
            *cells,
            f" all {covered.mean():.0%}; worst length error {lengths.max():.1%}",
        )


def by_class() -> None:
    """A wandering crack that opens from 1 to 18 px and closes again, at 0.1 mm per pixel."""
    rng, errors = np.random.default_rng(0), []
    for _ in range(12):
        canvas = surfaces.concrete(rng, (900, 1400))
        line_xy = grow_line(rng, np.array([50.0, 450]), 0, 1300, grain_px=12)
        line_xy[:, 1] -= np.linspace(0, line_xy[-1, 1] - 450, len(line_xy))
        line_xy = resample(line_xy)
        widths_px = np.interp(
            np.linspace(0, 1, len(line_xy)), (0, rng.uniform(0.3, 0.7), 1), (1, 18, 1)
        )
        drawn = np.zeros_like(canvas)
        draw(canvas, Stroke(line_xy, widths_px), np.full(3, BLACK))
        draw(drawn, Stroke(line_xy, widths_px + 2), np.ones(3))
        photo = photograph(rng, canvas, jpeg_quality=88)
        (crack,) = cracktrace.inspect(
            photo, mask=drawn[..., 0] > 0.5, mm_per_px=0.1, standard="mbei-rc"
        ).cracks
        shares = np.histogram(widths_px, (0, 3.048, 12.7, 99))[0] / len(widths_px)
        found = [crack.length_mm_by_grade.get(name, 0) for name in ("CS1", "CS2", "CS3")]
        errors.append(np.abs(np.array(found) / (0.1 * length_px(line_xy)) - shares).max())
    print(f"\nWorst error of a class's length: {max(errors):.1%} of the crack's")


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
                rng,
                view_tilted(canvas, view, photo_shape),
                blur_px=rng.uniform(0.5, 1),
                jpeg_quality=88,
            )
            mask = cv2.warpPerspective(drawn[..., 0], view, photo_shape) > 0.5
            (crack,) = cracktrace.inspect(photo, mask=mask, marker_mm=30).cracks
            if crack.length_mm is not None:
                results.append((crack.length_mm / 75 - 1, covers(crack.width_mean_interval_mm, 2)))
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
        read_px = np.array([crack.width_mean_px or 0 for crack in cracks])  # Unknown counts as 0.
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

    figure, span_px = Figure(figsize=(5.6, 5.2), layout="constrained"), np.linspace(0, 10, 101)
    axes = figure.subplots()
    axes.plot(span_px, span_px, color="0.4", linewidth=0.8)
    for site, name in zip(np.unique(sites), ("Bridge", "Indoors"), strict=True):
        axes.scatter(true_px[sites == site], read_px[sites == site], 9, alpha=0.6, label=name)
    axes.set(xlabel="Gauge reading, px", ylabel="Measured width, px", xlim=(0, 10), ylim=(0, 10))
    axes.legend(loc="lower right", frameon=False)
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    rendered()
    by_class()
    with_marker()
    if len(sys.argv) > 1:
        gauged(Path(sys.argv[1]), Path(sys.argv[2]) if len(sys.argv) > 2 else None)
