"""Any width, any distance: close-ups, turned and resized photos, and openings that are not black.

python benchmarks/scales.py DATA [--blind]
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial import KDTree
from skimage.morphology import skeletonize
from whole_photos import distances_px, greatest_px, photos

import cracktrace
from cracktrace.research.synthetic import surfaces
from cracktrace.research.synthetic.camera import photograph
from cracktrace.research.synthetic.crack_shapes import grow_line
from cracktrace.research.synthetic.strokes import Stroke, draw

CHANGES = {
    "turned": (1, lambda rgb: np.ascontiguousarray(np.rot90(rgb))),
    "halved": (0.5, lambda rgb: resize(rgb, 0.5)),
    "doubled": (2, lambda rgb: resize(rgb, 2)),
}
WIDE_PX, ZOOMS = 14, (6, 8, 10, 12, 14)


def resize(rgb: np.ndarray, zoom: float) -> np.ndarray:
    method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    return cv2.resize(rgb, None, fx=zoom, fy=zoom, interpolation=method)


def steady(folder: Path) -> None:
    """The greatest width stays within 20% plus 0.5 px, in the original's pixels."""
    rows = []
    for _, rgb, _ in photos(folder):
        width_px = greatest_px(cracktrace.inspect(rgb))
        others_px = [greatest_px(cracktrace.inspect(f(rgb))) / zoom for zoom, f in CHANGES.values()]
        rows.append(np.abs(np.subtract(others_px, width_px)) <= 0.2 * width_px + 0.5)
    shares = (f"{name} {own:.0%}" for name, own in zip(CHANGES, np.mean(rows, 0), strict=True))
    print(f"{folder.parent.name}/{folder.name}: steady when", ", ".join(shares))


def close_ups(folder: Path) -> None:
    """Enlarge each photo whose label is wide at the median, and save it as a camera would."""
    found, ratios = [], []
    for _, rgb, label in photos(folder):
        line = skeletonize(label)
        if not line.any() or 2 * np.median(distances_px(label)[line]) < WIDE_PX:
            continue
        zoom = ZOOMS[len(found) % len(ZOOMS)]
        jpeg = cv2.imencode(".jpg", resize(rgb, zoom), [cv2.IMWRITE_JPEG_QUALITY, 93])[1]
        result = cracktrace.inspect(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
        reported_rc = np.argwhere(result.mask[zoom // 2 :: zoom, zoom // 2 :: zoom])
        found.append((KDTree(reported_rc).query(np.argwhere(line))[0] <= 4).mean() >= 0.5)
        ratios.append(greatest_px(result) / zoom / max(greatest_px(cracktrace.inspect(rgb)), 0.1))
    within = np.mean((np.array(ratios) >= 0.6) & (np.array(ratios) <= 1.5))
    print(f"Enlarged 6 to 14 times: {sum(found)} of {len(found)} found;", end=" ")
    print(f"width within 0.6 to 1.5 times the original's in {within:.0%}")


def threaded() -> None:
    """Openings that are grey inside, with a black thread a quarter as wide somewhere in them."""
    rng = np.random.default_rng(0)
    print("Grey openings with a darker thread\n  width px  median ratio  within 20%")
    for width_px in (5, 7, 9, 12):
        ratios = []
        for _ in range(12):
            canvas = surfaces.concrete(rng, (400, 640))
            line_xy = grow_line(rng, np.array([20.0, 200]), 0, 700, grain_px=8)
            line_xy[:, 1] -= np.linspace(0, line_xy[-1, 1] - 200, len(line_xy))
            grey = canvas.mean() * rng.uniform(0.35, 0.65)
            draw(canvas, Stroke.through(line_xy, width_px), np.full(3, grey))
            thread_xy = line_xy + np.array([0, rng.uniform(-0.3, 0.3) * width_px])
            draw(canvas, Stroke.through(thread_xy, width_px / 4), np.full(3, 25))
            photo = photograph(rng, canvas, blur_px=rng.uniform(0.5, 1), jpeg_quality=90)
            ratios.append(greatest_px(cracktrace.inspect(photo)) / width_px)
        within = np.mean(np.abs(np.array(ratios) - 1) <= 0.2)
        print(f"  {width_px:8}  {np.median(ratios):12.2f}  {within:10.0%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--blind", action="store_true", help="score the held-out bridges alone")
    given = parser.parse_args()
    steady(given.data / ("blind" if given.blind else "field") / "bridges")
    if not given.blind:
        close_ups(given.data / "research/deepcrack/test")
        threaded()
