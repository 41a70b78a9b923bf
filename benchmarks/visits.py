"""Comparing visits, on real bridge photos with changes that are known.

python benchmarks/visits.py DATA [PART ...] [--keep FOLDER]

The parts are unchanged, opened, lengthened, pairing and real. With --keep, the altered photos
and their results stay in that folder, and a second run only compares them again.
"""

import argparse
import csv
import pickle
import tempfile
from itertools import chain
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from revisits import (
    erase_crack,
    follow_label,
    grow_clear,
    join_pieces,
    list_lines,
    paint_crack,
    revisit,
    share_across,
    share_marked,
)
from scipy.spatial import KDTree

import cracktrace
from cracktrace.core.homography import lands_inside
from cracktrace.core.polylines import resample, tangents
from cracktrace.research.synthetic.movement import move_bank
from cracktrace.sources.photo import read_photo

GROWING = ("new", "grown")
MOVING = ("widened", "unchanged")


class Bench:
    """Every first visit has 1 mm per pixel, so millimetres are the original photo's pixels."""

    def __init__(self, data, scratch):
        self.bridges, self.scratch = data / "field/bridges", scratch
        self.names = sorted(path.stem for path in (self.bridges / "images").iterdir())

    def path(self, name):
        return self.bridges / "images" / f"{name}.jpg"

    def inspect(self, photos, name, **options):
        out = self.scratch / "results" / name
        if not (out / "report.html").exists():
            cracktrace.inspect_files(photos, out, **options)
        return out

    def original(self, name):
        return self.inspect(self.path(name), name, mm_per_px=1)

    def label(self, name):
        return cv2.imread(str(self.bridges / "masks" / f"{name}.png"), cv2.IMREAD_GRAYSCALE) > 127

    def lines(self, name):
        with cracktrace.open_results(self.original(name)) as results:
            return list_lines(next(iter(results)), self.label(name))

    def altered(self, name, kind, alter):
        """``alter`` takes a generator and the photo, and returns another photo and the truth."""
        path = self.scratch / f"{kind}-{name}.jpg"
        if not path.exists():
            rng = np.random.default_rng(list(path.name.encode()))
            rgb, truth = alter(rng, read_photo(self.path(name)).copy())
            path.with_suffix(".truth").write_bytes(pickle.dumps(truth))
            Image.fromarray(rgb).save(path, quality=int(rng.integers(70, 92)))
        return self.inspect(path, path.stem), pickle.loads(path.with_suffix(".truth").read_bytes())

    def compare(self, *visits):
        out = self.scratch / "changes" / "+".join(visit.name for visit in visits)
        return cracktrace.compare(*visits, out=out, workers=1)


def unchanged(bench):
    """Each photo against its altered copy, and the other way round."""
    rows = []
    for name in bench.names:
        visits = bench.original(name), bench.altered(name, "same", revisit)[0]
        for order in (visits, visits[::-1]):
            changes = bench.compare(*order).changes
            false = [one for one in changes if one.status in GROWING]
            lengths = [
                (one.traced.mm, one.length.mm if one.length else 0, one.not_found.mm or 0)
                for one in changes
                if one.status != "not_covered"
            ]
            rows.append([bool(false), *np.reshape(lengths, (-1, 3)).sum(axis=0)])
            for one in false:
                print(f"  false: {order[0].name} to {order[1].name}, {one.status} at {one.xy}")
    is_false, traced, new, lost = np.array(rows).T
    print(f"Unchanged: no new or grown crack in {1 - is_false.mean():.0%} of {len(rows)}")
    print(f"  new length {new.sum() / traced.sum():.2%}; not found {lost.sum() / traced.sum():.2%}")


def opened(bench):
    rows = []
    names = [name for name in bench.names if bench.lines(name)]
    for name, opening_px in zip(names, np.linspace(0.5, 3, len(names)), strict=True):
        line_xy = join_pieces(bench.lines(name))

        def alter(rng, rgb, line_xy=line_xy, opening_px=opening_px):
            return revisit(rng, move_bank(rgb, line_xy, opening_px))

        later, view = bench.altered(name, "opened", alter)
        change, _ = share_marked(bench.compare(bench.original(name), later), line_xy, view, MOVING)
        opening = change and change.opening and (change.opening.mm, *change.opening.interval_mm)
        rows.append(judge_opening(name, change, opening, opening_px * share_across(line_xy)))
    tell_openings("Opened", rows)


def judge_opening(name, change, opening, true_px):
    if not opening:
        print(f"  {name}: no opening read")
        return None
    read_px, low, high = opening
    if abs(read_px - true_px) > 0.2 or not low <= true_px <= high:
        print(f"  {name}: {true_px:.2f} px reads {read_px:.2f} ({low:.2f} to {high:.2f})")
    return (
        abs(read_px - true_px),
        low <= true_px <= high,
        (high - low) / 2,
        change.status == "grown",
    )


def tell_openings(title, rows):
    errors_px, is_covered, margins_px, is_grown = np.array([row for row in rows if row]).T
    print(f"{title}: read in {len(errors_px)} of {len(rows)}; grown {is_grown.mean():.0%}")
    print(f"  error {errors_px.mean():.3f} px on average, {errors_px.max():.2f} at most", end="; ")
    print(f"within 0.2 px {np.mean(errors_px <= 0.2):.0%}")
    print(f"  intervals cover {is_covered.mean():.0%}, and reach {np.median(margins_px):.2f} px")


def lengthened(bench):
    """Paint a lone crack and an extension of 100 to 250 px; and erase a real crack's end."""
    found = {"painted, lone": [], "painted, on a crack": [], "real, erased before": []}
    for name in bench.names:
        lines, label = [line_xy for _, line_xy in bench.lines(name)], bench.label(name)
        ends = [line_xy[::step] for line_xy in lines for step in (1, -1) if len(line_xy) > 250]

        def paint(rng, rgb, ends=ends, label=label):
            anywhere = [(rng.random(2) * label.shape[::-1], rng.uniform(0, 7)) for _ in range(30)]
            tips = [(xy[-1], np.arctan2(*tangents(xy, 60)[-1, ::-1])) for xy in ends]
            sides = [(xy[len(xy) // 3], rng.uniform(0, 7)) for xy in ends for _ in range(9)]
            painted = {}
            for kind, starts in (
                ("painted, lone", anywhere),
                ("painted, on a crack", tips + sides),
            ):
                if (line_xy := grow_clear(rng, starts, label)) is not None:
                    paint_crack(rng, rgb, line_xy, is_lone=starts is anywhere)
                    painted[kind] = line_xy
            rgb, view = revisit(rng, rgb)
            return rgb, (painted, view)

        def erase(rng, rgb, ends=ends, label=label):
            line_xy = min(ends[:2], key=lambda xy: np.abs(xy[0] / label.shape[::-1] - 0.5).max())
            line_xy = line_xy[: rng.integers(100, 250)]
            erase_crack(rgb, line_xy, label)
            rgb, view = revisit(rng, rgb)
            return rgb, (line_xy, view)

        later, (painted, view) = bench.altered(name, "painted", paint)
        comparison = bench.compare(bench.original(name), later)
        cases = [(kind, comparison, line_xy, view, view) for kind, line_xy in painted.items()]
        if ends:
            earlier, (line_xy, view) = bench.altered(name, "erased", erase)
            comparison = bench.compare(earlier, bench.original(name))
            cases.append(("real, erased before", comparison, line_xy, view, np.eye(3)))
        for kind, comparison, line_xy, view, to_later in cases:
            if lands_inside(view, line_xy, comparison.pairs[0].later.size_px, 20).all():
                found[kind].append(judge_length(f"{name}, {kind}", comparison, line_xy, to_later))
    for kind, rows in {**found, "all": list(chain(*found.values()))}.items():
        is_found, is_traced, errors_px, is_covered = np.array(rows).T
        print(f"Lengthened, {kind}: found {is_found.sum():.0f} of {len(rows)}", end=", ")
        print(f"{is_traced.sum():.0f} traced; error {np.nanmedian(errors_px):.0f} px", end="; ")
        print(f"intervals cover {np.nanmean(is_covered):.0%}")


def judge_length(name, comparison, line_xy, to_later):
    change, share = share_marked(comparison, line_xy, to_later)
    is_traced = (
        share_marked(comparison, line_xy, to_later, ("new", *MOVING, "not_covered"))[1] > 0.3
    )
    if share < 0.3 or change.status not in GROWING:
        print(f"  {name}: {len(line_xy)} px missed, {'' if is_traced else 'not '}traced")
        return False, is_traced, np.nan, np.nan
    low, high = change.length.interval_mm
    return True, True, abs(change.length.mm - len(line_xy)), low <= len(line_xy) <= high


def read_pairs(bench):
    table = list(csv.DictReader((bench.bridges / "pairs.csv").read_text("utf-8").splitlines()))
    return {
        (row["from"][:-4], row["to"][:-4]): np.array(list(row.values())[2:], float).reshape(3, 3)
        for row in table
    }


def real(bench):
    """Their own movement is unknown, so what they read before is added to the truth."""
    listed, rows, covers_addition = read_pairs(bench), [], []
    amounts_px = np.linspace(0.5, 3, len(listed))
    for ((first, second), homography), amount_px in zip(listed.items(), amounts_px, strict=True):
        before = bench.compare(bench.original(first), bench.original(second))
        size_px, back = before.pairs[0].earlier.size_px, np.linalg.inv(homography)
        line_xy = follow_label(bench.label(second))
        line_xy = line_xy[lands_inside(back, line_xy, size_px)]
        tell_real(f"{first} to {second}", before, line_xy)
        for added_px in (amount_px, 3.5 - amount_px):

            def alter(rng, rgb, line_xy=line_xy, added_px=added_px):
                return move_bank(rgb, line_xy, added_px), None

            later = bench.altered(second, f"{first}-{added_px:.1f}", alter)[0]
            after = bench.compare(bench.original(first), later)
            change, _ = share_marked(after, line_xy, np.eye(3), MOVING)
            opening = change and change.opening and (change.opening.px, *change.opening.interval_px)
            added_px *= share_across(line_xy)
            true_px = added_px + read_before(before, change, line_xy) if opening else added_px
            rows.append(judge_opening(later.name, change, opening, true_px))
            covers_addition.append(bool(opening) and opening[1] <= added_px <= opening[2])
    tell_openings("Opened on top of the real pairs", rows)
    print(f"  if they had not moved at all, intervals cover {np.mean(covers_addition):.0%}")


def tell_real(name, comparison, line_xy):
    counts = ", ".join(f"{count} {status}" for status, count in comparison.counts.items())
    change, _ = share_marked(comparison, line_xy, np.eye(3), MOVING)
    sizes = [
        "{:+.1f} px ({:+.1f} to {:+.1f})".format(one.px, *one.interval_px) if one else "unknown"
        for one in (change.opening, change.sliding)
    ]
    print("  {}: {}; opening {}, sliding {}".format(name, counts, *sizes))


def read_before(comparison, change, line_xy):
    """Return the median opening along the part of a line that a row covers."""
    row_xy = np.concatenate([resample(np.array(mark.points_xy)) for mark in change.marks])
    near = KDTree(line_xy[KDTree(row_xy).query(line_xy)[0] < 10])
    readings = [reading for one in comparison.changes for reading in one.readings]
    openings_px = [one.opening.px for one in readings if near.query(one.xy)[0] < 20]
    return np.median(openings_px or [one.opening.px for one in readings] or 0)


def pairing(bench):
    """Split the photos into two visits, in as few ways as part every listed pair."""
    related = [
        {"612", "626", "633", "639", "644", "647", "650", "654"},
        {"501", "bridge-1", "bridge-2"},
        {"393", "529", "bridge-3", "bridge-4"},
    ]
    found, false = set(), set()
    for number, firsts in enumerate(({"626", "644", "633", "654", "586"}, {"612", "639", "594"})):
        firsts |= {
            name for name in bench.names[number::2] if name not in {*related[0], "586", "594"}
        }
        visits = [
            bench.inspect(
                [bench.path(n) for n in bench.names if (n in firsts) == is_first],
                f"split-{number}-{is_first}",
            )
            for is_first in (True, False)
        ]
        for pair in bench.compare(*visits).pairs:
            names = frozenset((pair.earlier.name[:-4], pair.later.name[:-4]))
            (found if any(names <= group for group in related) else false).add(names)
    listed = read_pairs(bench)
    count = sum(frozenset(names) in found for names in listed)
    print(f"Real pairs: {count} of {len(listed)} found, {len(found) - count} more", end=" ")
    print(f"of the same walls, and {len(false)} false")


PARTS = {part.__name__: part for part in (unchanged, opened, lengthened, pairing, real)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--keep", type=Path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        (scratch := given.keep or Path(temporary)).mkdir(exist_ok=True)
        for part in given.parts or PARTS:
            PARTS[part](Bench(given.data, scratch))
