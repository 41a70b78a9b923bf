"""Overlapping photos: is each crack counted once, are the right photos joined, and at what cost?

python benchmarks/elements.py DATA [views] [pairs] [cost] [growth] [--keep FOLDER]

views   Views cut from real bridge photos, against the uncut photo.
pairs   The real pairs, among all development photos of 1 MP and more.
cost    What the search adds to a run of whole photos.
growth  Time and memory from 200 to 2,000 rendered photos of one wall, and for one more.
"""

import argparse
import csv
import os
import shutil
import tempfile
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
import shapely
from PIL import Image
from running import Cost, cost_of
from scipy.spatial import KDTree
from skimage.morphology import skeletonize

import cracktrace
from cracktrace.core.homography import frame_corners, lands_inside, transform
from cracktrace.core.polylines import pixels_under
from cracktrace.core.readings import join_points
from cracktrace.research.synthetic import surfaces
from cracktrace.research.synthetic.camera import photograph
from cracktrace.research.synthetic.tilted_view import aim_at
from cracktrace.sources.photo import read_photo
from cracktrace.survey.counted import SurfaceSurvey, read_surveys

MM_PER_PX = 0.1
# Each photo of 3 MP and more, and the rows and columns of views that are cut from it.
CUTS = {
    "586": (2, 3),
    "626": (2, 3),
    "646": (2, 4),
    "610": (4, 3),
    "650": (3, 3),
    "501": (3, 4),
    "402": (4, 5),
    "bridge-1": (5, 6),
    **dict.fromkeys(("351", "422", "582", "594", "612", "644", "654", "bridge-4"), (2, 3)),
    **dict.fromkeys(("393", "455", "639"), (3, 3)),
    **dict.fromkeys(("395", "bridge-2"), (3, 4)),
    **dict.fromkeys(("529", "bridge-3"), (4, 5)),
}
# Photos of one place, by eye. pairs.csv lists only some of their pairs.
PLACES = [
    {"612", "626", "633", "639", "644", "647", "650", "654"},
    {"501", "bridge-1", "bridge-2"},
    {"393", "529", "bridge-3", "bridge-4"},
]
WALL_PHOTO, WALL_STEP_XY, WALL_ROWS = (900, 1200), (720, 540), 4


def cut_views(rgb: np.ndarray, rows: int, columns: int, seed: int) -> Iterator[tuple]:
    """Yield views that overlap by about half, each with its homography from the photo."""
    rng, size_px = np.random.default_rng(seed), np.array(rgb.shape[1::-1])
    span_px = 2 * size_px / (columns + 1, rows + 1)
    shape = tuple(np.ceil(span_px * max(1, 1030 / span_px.prod() ** 0.5))[::-1].astype(int))
    for row, column in np.ndindex(rows, columns):
        pose = {
            "zoom": shape[1] / span_px[0] * rng.uniform(0.95, 1.3),
            "tilt_deg": rng.uniform(5, 20),
            "towards_deg": rng.uniform(0, 360),
            "roll_deg": rng.uniform(-5, 5),
        }
        centre_xy, corners_xy = span_px / 2 * (column + 1, row + 1), frame_corners(shape[::-1])
        while True:  # Draw it in until all of it lies in the photo.
            view = aim_at(centre_xy, shape, **pose)
            seen_xy = transform(np.linalg.inv(view), corners_xy)
            shift_xy = -seen_xy.min(axis=0).clip(max=0) + (size_px - 1 - seen_xy.max(axis=0)).clip(
                max=0
            )
            if lands_inside(np.eye(3), seen_xy, size_px).all():
                break
            centre_xy, pose["zoom"] = centre_xy + shift_xy, pose["zoom"] * 1.005
        seen = cv2.warpPerspective(rgb, view, shape[::-1], flags=cv2.INTER_CUBIC) / np.float32(255)
        light = rng.uniform(0.8, 1.15) * np.linspace(*rng.uniform(0.85, 1.1, 2), shape[1])[:, None]
        relit = 255 * seen ** rng.uniform(0.9, 1.1) * light
        yield photograph(rng, relit.astype(np.float32), blur_px=0, noise_levels=1), view


def views(data: Path, scratch: Path) -> None:
    """With the uncut photo's own mask cut alike, only the counting is on trial, not the model."""
    print("| Photo | Views | Uncut, mm | Summed | Element | With its mask | Lines off, px |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for seed, (name, grid) in enumerate(CUTS.items()):
        path, folder = data / f"field/bridges/images/{name}.jpg", scratch / f"views/{name}"
        cracktrace.inspect_files(path, folder / "uncut", mm_per_px=MM_PER_PX, workers=1)
        uncut = cracktrace.open_results(folder / "uncut").photo(1)
        outlines_xy, plane, rectangle_xy = save_views(uncut, grid, seed, folder)
        cracks = uncut.assessment.sound_cracks
        lines = shapely.MultiLineString([b.points_xy for crack in cracks for b in crack.branches])
        lines = lines.intersection(shapely.union_all(shapely.polygons(outlines_xy)))
        true_mm, errors = lines.length * MM_PER_PX, []
        for out, masks in (("by-mask", folder / "masks"), ("by-model", None)):
            options = {"masks": masks, "plane": plane, "standard": "ec2-xc2", "workers": 1}
            summary = cracktrace.inspect_files(folder / "photos", folder / out, **options)
            errors.append(summary.totals.quantities.open.length_mm / true_mm - 1)
        results = cracktrace.open_results(folder / out)
        sheet = max(read_surveys(results), key=lambda one: len(one.photos))
        off_px = KDTree(place_lines(sheet, rectangle_xy)).query(shapely.get_coordinates(lines))[0]
        print(
            f"| {name} | {len(sheet.photos)} of {len(outlines_xy)} | {true_mm:.0f} "
            f"| {sum(photo.length_mm or 0 for photo in results) / true_mm - 1:+.0%} "
            f"| {errors[1]:+.1%} | {errors[0]:+.1%} | {np.median(off_px):.1f} |",
            flush=True,
        )


def save_views(uncut: cracktrace.Photo, grid: tuple[int, int], seed: int, folder: Path) -> tuple:
    """Return the views' outlines in the photo, and the first one's plane and its rectangle."""
    pieces = cv2.connectedComponents(uncut.mask.view(np.uint8))[1]
    sound_xy = np.concatenate([join_points(c.branches) for c in uncut.assessment.sound_cracks])
    cracks = uncut.mask & np.isin(pieces, pieces[pixels_under(sound_xy, pieces.shape)])
    for place in ("photos", "masks"):
        (folder / place).mkdir(exist_ok=True)
    homographies = []
    for number, (rgb, view) in enumerate(cut_views(read_photo(uncut.path), *grid, seed)):
        Image.fromarray(rgb).save(folder / f"photos/{number:02}.jpg", quality=92)
        mask = cv2.warpPerspective(cracks.astype(np.float32), view, rgb.shape[1::-1]) >= 0.5
        Image.fromarray(mask).save(folder / f"masks/{number:02}.png")
        homographies.append(view)
    outlines_xy = [
        transform(np.linalg.inv(h), frame_corners(rgb.shape[1::-1])) for h in homographies
    ]
    low_xy, high_xy = np.sort(outlines_xy[0], axis=0)[1:3] + np.array([[5], [-5]])
    rectangle_xy = np.array([low_xy, (high_xy[0], low_xy[1]), high_xy, (low_xy[0], high_xy[1])])
    corners = " ".join(f"{x:.2f},{y:.2f}" for x, y in transform(homographies[0], rectangle_xy))
    width_mm, height_mm = (high_xy - low_xy) * MM_PER_PX
    return outlines_xy, f"00.jpg: {corners} {width_mm:.2f}x{height_mm:.2f}mm", rectangle_xy


def place_lines(survey: SurfaceSurvey, rectangle_xy: np.ndarray) -> np.ndarray:
    """Return a map's lines in the uncut photo, going by the first view's rectangle alone."""
    layout, first = survey.surface.layout, next(iter(survey.photos.values()))
    on_map_xy = layout.to_map(first.assessment.scale.known_xy, first.record.id)
    lines_xy = [layout.to_map(join_points(crack.branches)) for crack in survey.surface.cracks]
    return transform(cv2.findHomography(on_map_xy, rectangle_xy)[0], np.concatenate(lines_xy))


def pairs(data: Path, scratch: Path) -> None:
    """No crack is looked for: each photo is given an empty mask."""
    bridges, folder, masks = data / "field/bridges", scratch / "pairs/all", scratch / "pairs/masks"
    paths = [
        *bridges.glob("images/*"),
        *data.glob("field/photos/*.[jJ][pP][gG]"),
        *data.glob("research/steel-deck/images/*"),
    ]
    for place in (folder, masks):
        place.mkdir(parents=True, exist_ok=True)
    for path in (one for one in paths if not (folder / one.name).exists()):
        shutil.copy(path, folder)
        Image.new("1", read_photo(path).shape[1::-1]).save(masks / f"{path.stem}.png")
    cracktrace.inspect_files(folder, scratch / "pairs/results", masks=masks, workers=1)
    results = cracktrace.open_results(scratch / "pairs/results")
    groups = [{Path(n).stem for n in g.photos} for g in cracktrace.read_elements(results)[0].groups]
    wrong = [group for group in groups if not any(group <= place for place in PLACES)]
    print(
        f"Among {len(paths)} photos: groups of {[len(g) for g in groups]}; wrongly joined: {wrong}"
    )
    print(
        "| Pair | From pairs.csv, px | Label from label, px | The same by pairs.csv |"
        "\n|---|--:|--:|--:|"
    )
    with (bridges / "pairs.csv").open() as file:
        rows = list(csv.reader(file))[1:]
    for first, second, *entries in rows:
        one, other, given = (
            results.photo(first),
            results.photo(second),
            np.array(entries, float).reshape(3, 3),
        )
        if one.record.group_id is None or one.record.group_id != other.record.group_id:
            print(f"| {first}, {second} | not placed | | |")
            continue
        own_xy, other_xy = (
            label_line(bridges / f"masks/{Path(n).stem}.png") for n in (first, second)
        )
        own_xy = own_xy[lands_inside(given, own_xy, other.size_px)]
        placed_xy, given_xy = (
            other.placement.from_plane(one.placement.to_plane(own_xy)),
            transform(given, own_xy),
        )
        apart_px = (
            np.hypot(*(placed_xy - given_xy).T),
            *(KDTree(other_xy).query(xy)[0] for xy in (placed_xy, given_xy)),
        )
        print(f"| {first}, {second} | {' | '.join(f'{np.median(px):.1f}' for px in apart_px)} |")


def label_line(path: Path) -> np.ndarray:
    return np.argwhere(skeletonize(np.array(Image.open(path)) > 0))[:, ::-1].astype(float)


def cost(data: Path, scratch: Path, count: int = 200) -> None:
    """Each bridge photo is turned and mirrored, so each wholly overlaps at least three others."""
    folder, paths = scratch / "cost/photos", sorted(data.glob("field/bridges/images/*"))
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(count):
        turns, path = divmod(number, len(paths))
        rgb = np.rot90(read_photo(paths[path])[:, :: 1 - 2 * (turns % 2)], turns // 2)
        Image.fromarray(rgb).save(folder / f"{number:03}.jpg", quality=92)
    (_, without_s), (_, with_s) = (
        inspect_timed(folder, "--out", scratch / f"cost/{flag[2:]}", flag)
        for flag in ("--no-overlaps", "--overlaps")
    )
    print(
        f"{count} whole photos: {without_s:.0f} s of CPU, "
        f"{with_s / without_s - 1:.0%} more to search"
    )


def inspect_timed(*arguments: object) -> tuple[Cost, float]:
    """Return the command's cost, and the seconds of CPU that it and its worker took."""
    before = os.times()
    cost = cost_of("inspect", *arguments, "--workers", 1)
    return cost, sum(os.times()[2:4]) - sum(before[2:4])


@lru_cache(maxsize=3 * (WALL_ROWS + 1))
def wall_tile(column: int, row: int) -> np.ndarray:
    return surfaces.concrete(np.random.default_rng([column, row]), WALL_STEP_XY[::-1])


def render_wall(folder: Path, numbers: range) -> None:
    """Photograph a wall of tiles, all different, column by column. A crack runs along each row."""
    for place in ("photos", "masks"):
        (folder / place).mkdir(parents=True, exist_ok=True)
    for number in numbers:
        column, row = divmod(number, WALL_ROWS)
        rng, (width_px, height_px) = np.random.default_rng(number), WALL_STEP_XY
        canvas = np.vstack(
            [np.hstack([wall_tile(column + x, row + y) for x in (0, 1)]) for y in (0, 1)]
        )
        mask, x = np.zeros(canvas.shape[:2], np.float32), np.arange(2 * width_px)
        for y in (0, 1):
            waves = np.outer(column * width_px + x, [1 / 311, 1 / 47, 1 / 13]) + 2 * (row + y)
            line_xy = np.column_stack([x, (y + 0.5) * height_px + np.sin(waves) @ (60, 14, 3)])
            for picture, colour in ((canvas, (25, 25, 25)), (mask, 1)):
                cv2.polylines(picture, [np.rint(line_xy).astype(np.int32)], False, colour, 3)
        view = aim_at(WALL_STEP_XY, WALL_PHOTO, tilt_deg=8, towards_deg=rng.uniform(0, 360))
        canvas, mask = (cv2.warpPerspective(one, view, WALL_PHOTO[::-1]) for one in (canvas, mask))
        Image.fromarray(photograph(rng, canvas)).save(
            folder / f"photos/{number:04}.jpg", quality=90
        )
        Image.fromarray(mask >= 0.5).save(folder / f"masks/{number:04}.png")


def growth(data: Path, scratch: Path, counts: tuple[int, ...] = (200, 2000)) -> None:
    """The masks are given, so that the model's time hides nothing."""
    folder, done = scratch / "growth", 0
    for count in counts:
        given = folder / "photos", "--masks", folder / "masks", "--mm-per-px", 0.5
        for label, last in (("photos", count), ("and one more", count + 1)):
            render_wall(folder, range(done, last))
            (cost, cpu_s), done = inspect_timed(*given, "--out", folder / str(count)), last
            with (folder / f"{count}/elements.csv").open(encoding="utf-8-sig") as file:
                (row,) = csv.DictReader(file)
            print(
                f"{count:,} {label}: {cost}, {cpu_s:.0f} s of CPU; {row['groups']} group, "
                f"{row['unplaced_photos']} unplaced, {row['cracks']} cracks of {WALL_ROWS + 1}",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("which", nargs="*")
    parser.add_argument("--keep", type=Path, help="a folder for the photos and their results")
    arguments = parser.parse_args()
    for benchmark in (views, pairs, cost, growth):
        if benchmark.__name__ in arguments.which or not arguments.which:
            with tempfile.TemporaryDirectory() as temporary:
                benchmark(arguments.data, arguments.keep or Path(temporary))
