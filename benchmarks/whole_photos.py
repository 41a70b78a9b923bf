"""Widths on real photos, at default settings: is the greatest one a crack's opening?

python benchmarks/whole_photos.py DATA [--blind] [--sheet widest.png]

The bridges' labels are pen strokes, wider than the cracks. A place is near one within 8 px.
"""

import argparse
import csv
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial import KDTree
from skimage.morphology import skeletonize

import cracktrace
from cracktrace.core.polylines import pixels_under, tangents
from cracktrace.research.datasets.reader import read_dataset
from cracktrace.research.metrics.lines import NEAR_PX

STROKE_REACH_PX, STROKE_SLACK_PX = 12, 2
STRETCH_PX, SAME_LINE_PX = 48, 5
TURNS = (np.rot90, np.fliplr)


def photos(folder: Path) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    for sample in read_dataset(folder).samples:
        yield sample.photo.path.stem, *sample.load()


def distances_px(mask: np.ndarray) -> np.ndarray:
    """From each pixel of a mask to the nearest one outside it."""
    return cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)


def readings(result: cracktrace.Inspection) -> np.ndarray:
    """Return x, y, the width and its interval along all traced lines; NaN unless it is sound."""
    tables = [np.empty((0, 5))]
    for branch in (branch for crack in result.cracks for branch in crack.branches):
        tables.append(branch.to_table()[:, :5])
        tables[-1][~branch.is_sound, 2:] = np.nan
    return np.concatenate(tables)


def greatest_px(result: cracktrace.Inspection) -> float:
    return result.widest.width_max_px if result.widest else 0


def is_sound_widest(result: cracktrace.Inspection, label: np.ndarray, away_px: np.ndarray) -> bool:
    """It is near the label, and no more than 2 px over the stroke's own greatest width there."""
    if result.widest is None:
        return False
    place = pixels_under(np.array([result.widest.widest_xy]), label.shape)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * STROKE_REACH_PX + 1,) * 2)
    stroke_px = 2 * cv2.dilate(distances_px(label), disc)[place].item()
    return away_px[place].item() <= NEAR_PX and greatest_px(result) <= stroke_px + STROKE_SLACK_PX


def turned_ratio(rgb: np.ndarray, result: cracktrace.Inspection) -> float:
    results = [result, *(cracktrace.inspect(np.ascontiguousarray(turn(rgb))) for turn in TURNS)]
    widths_px = [greatest_px(one) + 0.5 for one in results]
    return max(widths_px) / min(widths_px)


def close_up(name: str, rgb: np.ndarray, result: cracktrace.Inspection, is_sound: bool):
    tile, colour = np.zeros((240, 240, 3), np.uint8), (255, 255, 0) if is_sound else (255, 0, 0)
    if result.widest is not None:
        tile = cv2.resize(cv2.getRectSubPix(rgb, (120, 120), result.widest.widest_xy), (240, 240))
        for side in (-1, 1):
            cv2.circle(tile, (120, 120), round(greatest_px(result)) + 24 + side, colour)
    return cv2.putText(tile, f"{name}: {greatest_px(result):.1f} px", (4, 16), 0, 0.5, colour)


def bridges(folder: Path, sheet: Path | None) -> dict[str, cracktrace.Inspection]:
    results, rows, tiles = {}, [], []
    for name, rgb, label in photos(folder):
        results[name] = result = cracktrace.inspect(rgb)
        away_px, table = distances_px(~label), readings(result)
        on_label = table[away_px[pixels_under(table[:, :2], label.shape)] <= NEAR_PX]
        is_sound = is_sound_widest(result, label, away_px)
        kept = np.isfinite(on_label[:, 2]).sum()
        rows.append((is_sound, turned_ratio(rgb, result), kept, len(on_label)))
        tiles.append(close_up(name, rgb, result, is_sound))
    is_sound, ratios, kept, traced = np.array(rows).T
    print(f"{folder.parent.name}/{folder.name}: {len(rows)} photos")
    print(f"  sound widest {is_sound.mean():.0%}; turned {np.percentile(ratios, 90):.2f}")
    print(f"  traced length on the label with a sound width {kept.sum() / traced.sum():.1%}")
    if sheet is not None:
        tiles += [0 * tiles[0]] * (-len(tiles) % 7)
        rgb = np.vstack([np.hstack(tiles[at : at + 7]) for at in range(0, len(tiles), 7)])
        cv2.imwrite(str(sheet), rgb[..., ::-1])
    return results


def pairs(table: Path, results: dict[str, cracktrace.Inspection]) -> None:
    """Compare stretches of 48 px that both photos of a pair give a sound width."""
    overlaps, ratios = [], []
    for row in csv.DictReader(table.read_text("utf-8").splitlines()):
        homography = np.array([float(row[f"h{i}{j}"]) for i in "123" for j in "123"]).reshape(3, 3)
        one, other = (results[Path(row[key]).stem] for key in ("from", "to"))
        theirs = readings(other)
        near = KDTree(theirs[:, :2])
        for branch in (branch for crack in one.cracks for branch in crack.branches):
            along = tangents(branch.points_xy)
            at, ahead, aside = (
                cv2.perspectiveTransform((branch.points_xy + step)[None], homography)[0]
                for step in (0, along, along[:, ::-1] * (-1, 1))
            )
            (a, b), (c, d) = (ahead - at).T, (aside - at).T
            zoom = np.abs(a * d - b * c) / np.hypot(a, b)
            apart_px, nearest = near.query(at)
            both = np.column_stack([branch.to_table()[:, 2:5] * zoom[:, None], theirs[nearest, 2:]])
            both = both[branch.is_sound & (apart_px <= SAME_LINE_PX) & np.isfinite(both[:, 3])]
            for start in range(0, len(both) - STRETCH_PX + 1, STRETCH_PX):
                ours, our_low, our_high, best, low, high = both[start : start + STRETCH_PX].mean(0)
                overlaps.append(our_low <= high and low <= our_high)
                ratios.append(max(ours / best, best / ours))
    print(f"  pairs: intervals overlap on {np.mean(overlaps):.1%} of {len(overlaps)} stretches;")
    print(f"  widths differ by a factor of {np.median(ratios):.2f} at the median")


def deepcrack(folder: Path) -> None:
    """Its labels are tight, so their width is the crack's, averaged here over 24 px."""
    rows, greatest = [], []
    for _, rgb, label in photos(folder):
        result, skeleton = cracktrace.inspect(rgb), skeletonize(label)
        table, line_xy = readings(result), np.argwhere(skeleton)[:, ::-1]
        if len(table) and len(line_xy):
            widths_px = 2 * distances_px(label)[skeleton] - 1
            true_px = [
                widths_px[own].mean() for own in KDTree(line_xy).query_ball_point(line_xy, 12)
            ]
            apart_px, nearest = KDTree(table[:, :2]).query(line_xy)
            rows.append(np.column_stack([true_px, table[nearest, 2]])[apart_px <= 4])
            greatest.append((max(true_px), greatest_px(result)))
    true_px, read_px = np.concatenate(rows).T
    print("DeepCrack\n  label px  has a width  median ratio  mean error px")
    for low, high in ((0, 4), (4, 8), (8, 16), (16, 999)):
        own = (true_px >= low) & (true_px < high)
        print(
            f"  {low:3}-{high:<4}  {np.isfinite(read_px[own]).mean():11.0%}"
            f"  {np.nanmedian(read_px[own] / true_px[own]):12.2f}"
            f"  {np.nanmean(np.abs(read_px - true_px)[own]):13.2f}"
        )
    true_px, read_px = np.array(greatest).T
    print(f"  a photo's greatest width over its label's, median {np.median(read_px / true_px):.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--blind", action="store_true", help="score the held-out bridges alone")
    parser.add_argument("--sheet", type=Path, help="picture each photo's widest point")
    given = parser.parse_args()
    folder = given.data / ("blind" if given.blind else "field") / "bridges"
    found = bridges(folder, given.sheet)
    pairs(folder / "pairs.csv", found)
    if not given.blind:
        print(
            *(f"  {name} reads {greatest_px(found[name]):.1f} px" for name in ("586", "422")),
            sep="\n",
        )
        uav = [
            turned_ratio(rgb, cracktrace.inspect(rgb))
            for _, rgb, _ in photos(given.data / "research/uav75")
        ]
        print(f"uav75: turned {np.percentile(uav, 90):.2f}")
        deepcrack(given.data / "research/deepcrack/test")
