"""The demo: rendered photos, inspected as any others, and set beside their truth."""

from pathlib import Path

import numpy as np
from PIL import Image
from scipy.spatial import KDTree

from cracktrace.batch.publishing import publish
from cracktrace.batch.run import Summary, inspect_files
from cracktrace.core.cracks import Crack
from cracktrace.core.errors import UsageError
from cracktrace.export.marker_card import card_picture
from cracktrace.export.report import Comparison
from cracktrace.export.units import Units
from cracktrace.grading.standard import Standard, load_standard
from cracktrace.results.folder import DATABASE, ResultsFolder
from cracktrace.results.reading import Results
from cracktrace.results.writer import open_writer
from cracktrace.synthetic.demo_scenes import SURFACE_MM_PER_PX, Scene, TrueCrack, demo_scenes

MARKER_MM = 30
_STANDARD = "ec2-xc2"
_HEADER = ("Crack", "Length", "True", "Greatest width", "95% interval", "True", "Grade", "True")
_SAME_CRACK_PX = 5


def rendered_scenes() -> dict[str, Scene]:
    card = card_picture(MARKER_MM, round(MARKER_MM / SURFACE_MM_PER_PX))
    return {f"rendered-{name}.jpg": scene for name, scene in demo_scenes(np.asarray(card)).items()}


def run_demo(out: Path) -> tuple[Summary, Comparison]:
    folder, photos = ResultsFolder(out), out / "rendered-photos"
    folder.check_usable(read_from=[])
    if (out / DATABASE).exists() != photos.exists():
        raise UsageError(f"{out} holds something other than a demo. Choose another `out`.")
    scenes = rendered_scenes()
    photos.mkdir(parents=True, exist_ok=True)
    for name, scene in scenes.items():
        Image.fromarray(scene.rgb).save(photos / name, quality=92)
    # A rendering has no lens to distort it.
    height_px, width_px, _ = scene.rgb.shape
    summary = inspect_files(
        [photos / name for name in scenes],
        out,
        marker_mm=MARKER_MM,
        camera={"width_px": width_px, "height_px": height_px, "fx": width_px, "k1": 0},
        standard=_STANDARD,
        project="Demo: rendered surfaces, seen at an angle",
        overwrite=True,
    )
    comparison: list[tuple[str, ...]] = [_HEADER]
    with open_writer(folder) as writer:
        for photo in Results(writer, folder):
            for truth in scenes[photo.name].cracks:
                name = photo.name.removeprefix("rendered-").removesuffix(".jpg")
                comparison.append(_compare(name, truth, photo.cracks, load_standard(_STANDARD)))
        publish(writer, comparison)
    return summary, comparison


def _compare(
    photo: str, truth: TrueCrack, cracks: tuple[Crack, ...], standard: Standard
) -> tuple[str, ...]:
    near = KDTree(truth.points_xy)
    own = [
        crack
        for crack in cracks
        if near.query(crack.widest_xy)[0] < _SAME_CRACK_PX and crack.width_max_mm
    ]
    true_length, true_width = f"{truth.length_mm:.0f} mm", f"{truth.width_max_mm:.2f} mm"
    true_grade = standard.names[standard.rank_of(truth.width_max_mm)]
    if not own:
        return photo, "missed", true_length, "", "", true_width, "", true_grade
    widest = max(own, key=lambda crack: crack.width_max_mm or 0)
    return (
        f"{photo} {', '.join(str(crack.number) for crack in own)}",
        f"{sum(crack.length_mm or 0 for crack in own):.0f} mm",
        true_length,
        f"{widest.width_max_mm:.2f} mm",
        Units().interval(widest.width_max),
        true_width,
        f"{widest.grade}{'?' * (len(widest.possible_grades) > 1)}",
        true_grade,
    )
