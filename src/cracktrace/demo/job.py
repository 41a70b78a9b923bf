"""The demo: a rendered wall in overlapping photos, inspected as any other, beside its truth."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from scipy.spatial import KDTree

from cracktrace.batch.publishing import publish
from cracktrace.batch.run import Summary, inspect_files
from cracktrace.core.arrays import Floats
from cracktrace.core.errors import UsageError
from cracktrace.core.homography import transform
from cracktrace.core.resizing import shrink
from cracktrace.demo.register import fill_register
from cracktrace.demo.scenes import (
    PHOTO_SHAPE,
    WALL_MM_PER_PX,
    TrueCrack,
    Wall,
    build_wall,
    paint_wall,
    photograph_wall,
)
from cracktrace.export.blocks import TruthTable
from cracktrace.export.exporting import export_results
from cracktrace.export.marker_card import card_picture
from cracktrace.export.units import Units
from cracktrace.grading.standard import load_standard
from cracktrace.results.folder import DATABASE, ResultsFolder
from cracktrace.results.reading import Results
from cracktrace.results.writer import open_writer
from cracktrace.survey.counted import CountedCrack, read_surveys

MARKER_MM = 30
_STANDARD = "ec2-xc2"
_HEADER = (
    "Crack",
    "Photos",
    "Length",
    "True",
    "Greatest width",
    "95% interval",
    "True",
    "Grade",
    "True",
)
_SAME_CRACK_PX = 8


def run_demo(out: Path) -> tuple[Summary, TruthTable]:
    folder, photos = ResultsFolder(out), out / "rendered-photos"
    folder.check_usable(read_from=[])
    if (out / DATABASE).exists() != photos.exists():
        raise UsageError(f"{out} holds something other than a demo. Choose another `out`.")
    wall = build_wall()
    views = save_photos(wall, photos / "wall")
    Image.fromarray(shrink(paint_wall(wall), 0.4).clip(0, 255).astype(np.uint8)).save(
        photos / "wall/whole.jpg"
    )
    summary = inspect_wall(photos / "wall", out, general_views={"whole.jpg": "The whole wall."})
    fill_register(out, views)
    with open_writer(folder) as writer:
        comparison = [_HEADER, *_compare(Results(writer, folder), wall.cracks, views)]
        publish(writer, comparison)
    export_results(out, out / "report.docx", overwrite=True)
    return summary, comparison


def save_photos(wall: Wall, folder: Path, seed: int = 0) -> dict[str, Floats]:
    """Return each photo's name, with the homography from the wall to it."""
    card, views = np.asarray(card_picture(MARKER_MM, round(MARKER_MM / WALL_MM_PER_PX))), {}
    folder.mkdir(parents=True, exist_ok=True)
    for number, (rgb, view) in enumerate(photograph_wall(wall, card, seed), start=1):
        name = f"rendered-{number}.jpg"
        Image.fromarray(rgb).save(folder / name, quality=92)
        views[name] = view
    return views


def inspect_wall(photos: Path, out: Path, **options: Any) -> Summary:
    height_px, width_px = PHOTO_SHAPE
    return inspect_files(
        photos,
        out,
        marker_mm=MARKER_MM,
        # A rendering has no lens to distort it.
        camera={"width_px": width_px, "height_px": height_px, "fx": width_px, "k1": 0},
        standard=_STANDARD,
        project="Demo: a rendered wall in six overlapping photos",
        repairs="example",
        overwrite=True,
        **options,
    )


def _compare(
    results: Results, truths: Sequence[TrueCrack], views: Mapping[str, Floats]
) -> Iterator[tuple[str, ...]]:
    def find_on_wall(crack: CountedCrack) -> Floats:
        return transform(
            np.linalg.inv(views[crack.photo.name]), np.array([crack.figures.widest_xy])
        )

    cracks = [
        c for survey in read_surveys(results) for c in survey.cracks if c.figures.width_max_mm
    ]
    for truth in truths:
        near = KDTree(truth.points_xy)
        yield _compare_crack(
            truth, [c for c in cracks if near.query(find_on_wall(c))[0] < _SAME_CRACK_PX]
        )
    true_mm = sum(truth.length_mm for truth in truths)
    for name, length_mm in (
        ("all, counted once", sum(crack.figures.length_mm or 0 for crack in cracks)),
        ("all, photo by photo", sum(photo.length_mm or 0 for photo in results)),
    ):
        yield name, str(len(views)), f"{length_mm:.0f} mm", f"{true_mm:.0f} mm", *[""] * 5


def _compare_crack(truth: TrueCrack, found: Sequence[CountedCrack]) -> tuple[str, ...]:
    standard = load_standard(_STANDARD)
    true_length, true_width = f"{truth.length_mm:.0f} mm", f"{truth.width_max_mm:.2f} mm"
    true_grade = standard.names[standard.rank_of(truth.width_max_mm)]
    if not found:
        return truth.name, "", "missed", true_length, "", "", true_width, "", true_grade
    widest = max((crack.figures for crack in found), key=lambda crack: crack.width_max_mm or 0)
    return (
        truth.name,
        str(len({name for crack in found for name in crack.seen_in})),
        f"{sum(crack.figures.length_mm or 0 for crack in found):.0f} mm",
        true_length,
        f"{widest.width_max_mm:.2f} mm",
        Units().interval(widest.width_max),
        true_width,
        f"{widest.grade}{'?' * (len(widest.possible_grades) > 1)}",
        true_grade,
    )
