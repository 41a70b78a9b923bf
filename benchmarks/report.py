"""How long the outputs take as a register grows, and an edit among many photos of one place.

python benchmarks/report.py [--defects 500 5000] [--shots 80]

Targets: a Word report of 500 defects in under 30 s, ten times as many in about ten times as long,
and an edit in under 0.3 s. Times are this process's CPU time.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import cracktrace
from cracktrace.research.synthetic import surfaces
from cracktrace.review import edits

CRACKS_PER_PHOTO, PHOTOS_PER_ELEMENT, SHAPE = 5, 10, (900, 1200)


def time_s(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def inspect_photos(root: Path, count: int, *, is_one_place: bool) -> Path:
    wall = surfaces.concrete(np.random.default_rng(0), (SHAPE[0] + 100, SHAPE[1] + 100))
    mask, x = np.zeros(wall.shape[:2], np.uint8), np.arange(200, 1100)
    for y in np.linspace(200, 800, CRACKS_PER_PHOTO):
        cv2.polylines(mask, [np.c_[x, y + 20 * np.sin(x / 40 + y)].astype(np.int32)], False, 255, 4)
    wall[mask > 0] = 25
    for number, (top, left) in enumerate(np.random.default_rng(1).integers(100, size=(count, 2))):
        element = "wall" if is_one_place else f"Pier {number // PHOTOS_PER_ELEMENT}"
        for folder, picture, suffix in (("in", wall, "jpg"), ("masks", mask, "png")):
            (place := root / folder / element).mkdir(parents=True, exist_ok=True)
            view = picture[top:, left:][: SHAPE[0], : SHAPE[1]].clip(0, 255).astype(np.uint8)
            Image.fromarray(view).save(place / f"{number}.{suffix}", quality=90, compress_level=1)
    options = {"mm_per_px": 0.1, "standard": "mbei-rc", "repairs": "example", "workers": 1}
    cracktrace.inspect_files(
        root / "in", root / "out", masks=root / "masks", overlaps=is_one_place, **options
    )
    return root / "out"


def time_outputs(root: Path, defects: int) -> None:
    out = inspect_photos(root, defects // CRACKS_PER_PHOTO, is_one_place=False)
    work = {"web and tables": partial(cracktrace.report_again, out)}
    for kind in ("docx", "xlsx", "dxf"):
        work[kind] = partial(cracktrace.export_results, out, root / f"report.{kind}")
    times = ", ".join(f"{name} {time_s(one):.1f} s" for name, one in work.items())
    print(f"{defects:,} defects: {times}", flush=True)


def time_edits(root: Path, shots: int) -> None:
    review = cracktrace.open_review(inspect_photos(root, shots, is_one_place=True))
    crack = review.results.photo(1).cracks[0]
    stroke = crack.branches[0].points_xy[300:400:10].tolist()

    def edit_and_show(edit: edits.Edit) -> None:
        review.edit(1, edit)
        review.results.photo(1)

    made = (
        edits.Accept(cracks=[crack.number]),
        edits.Erase(points_xy=stroke),
        edits.Draw(points_xy=stroke),
    )
    times = ", ".join(f"{one.kind} {time_s(partial(edit_and_show, one)):.2f} s" for one in made)
    print(f"{shots} photos of one place: {times}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--defects", type=int, nargs="*", default=[500, 5000])
    parser.add_argument("--shots", type=int, nargs="*", default=[80])
    arguments = parser.parse_args()
    for measure, sizes in ((time_outputs, arguments.defects), (time_edits, arguments.shots)):
        for size in sizes:
            with tempfile.TemporaryDirectory() as folder:
                measure(Path(folder), size)
