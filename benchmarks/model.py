"""The bundled model's scores on small pictures, whole photos, a vehicle's frames and steel.

python benchmarks/model.py DATA [--model FILE] [--blind] [--plot docs/sensitivity.png]
"""

import argparse
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import cv2
import numpy as np
from skimage.morphology import skeletonize

import cracktrace
from cracktrace.pipeline.detectors import ModelFinder
from cracktrace.research.datasets.reader import read_dataset
from cracktrace.research.evaluation.protocols import score_pooled
from cracktrace.research.metrics.counts import Counts
from cracktrace.research.metrics.lines import NEAR_PX, match_lines
from cracktrace.segment.decision import decide
from cracktrace.segment.model import load_model

SUITE = ("deepcrack/test", "cfd", "crack500", "uav75", "masonry")
SENSITIVITIES = (0, 0.25, 0.5, 0.75, 1)
HELD_OUT_FRAMES = {11, 13, 16, 19, 22, 23, 26, 38, 44, 46, 52, 53, 56, 60, 61, 64, 69}
SEALED, ALLIGATOR, WIDE_PX, HALF_BAND_PX = 90, 150, 10, 16


def score_suite(
    data: Path, model: cracktrace.Model, sensitivities: tuple[float, ...]
) -> list[tuple[float, float, float]]:
    """Print each set's scores at the default; return sensitivity, clIoU and false-alarm rate."""
    scores = defaultdict(dict)
    print("set               F1  precision  recall  clIoU")
    for name in (*SUITE, "walls"):
        samples = (sample.load() for sample in read_dataset(data / "research" / name).samples)
        seen = [(model.segmenter.run_passes(rgb), label) for rgb, label in samples]
        for sensitivity in sensitivities:
            decision = model.card.decision.at_sensitivity(sensitivity)
            pairs = ((decide(passes, decision).mask, label) for passes, label in seen)
            scores[sensitivity][name] = score_pooled(pairs)
        if name in SUITE:
            own = scores[0.5][name]
            print(
                f"{name:14}",
                *(f"{own[key]:7.3f}" for key in ("f1", "precision", "recall", "cliou")),
            )
    curve = [
        (sensitivity, fmean(own[name]["cliou"] for name in SUITE), own["walls"]["false_alarm_rate"])
        for sensitivity, own in scores.items()
    ]
    print("\nsensitivity  mean clIoU  false alarms")
    for sensitivity, cliou, false_alarms in curve:
        print(f"{sensitivity:11}  {cliou:10.3f}  {false_alarms:12.3f}")
    return curve


def score_whole_photos(folder: Path, model: cracktrace.Model) -> None:
    matches = [
        match_lines(model.segmenter.mask(rgb), label)
        for rgb, label in (sample.load() for sample in read_dataset(folder).samples)
    ]
    print(
        f"{folder.parent.name}/{folder.name}:",
        f"main crack missed in {sum(match.main_found < 0.5 for match in matches)},",
        f"line IoU {sum((match.counts for match in matches), Counts()).iou:.3f},",
        f"false cracks per photo {fmean(match.false_cracks for match in matches):.2f},",
        f"whole {fmean(match.whole for match in matches if match.whole is not None):.2f}",
    )


def score_frames(folder: Path, model: cracktrace.Model) -> None:
    """Score the frames that training holds out, but not their sealed or alligator areas."""
    counts, as_sealed, sealed, given_as_crack = Counts(), Counts(), 0, 0
    for sample in read_dataset(folder).samples:
        if int(sample.photo.path.stem) not in HELD_OUT_FRAMES:
            continue
        rgb, label = sample.load()
        classes = cv2.imread(str(folder / "classes" / f"{sample.photo.path.stem}.png"), 0)
        found, sealant = ModelFinder(model.segmenter).detect(rgb, None), classes == SEALED
        lines = np.zeros_like(sealant) if found.sealed is None else found.sealed
        mask = found.mask & ~lines
        as_sealed += count_along_bands(lines, sealant)
        left_out = np.isin(classes, (SEALED, ALLIGATOR)).astype(np.uint8)
        is_scored = cv2.dilate(left_out, np.ones((2 * NEAR_PX + 1,) * 2, np.uint8)) == 0
        counts += match_lines(mask & is_scored, label & is_scored).counts
        wide = cv2.erode(mask.view(np.uint8), np.ones((WIDE_PX, WIDE_PX), np.uint8))
        sealed += bool(sealant.any())
        given_as_crack += bool(wide[sealant].any())
    print(f"paveseg: line IoU {counts.iou:.3f};", end=" ")
    print(f"sealant is a wide crack in {given_as_crack} of the {sealed} frames that have some")
    print(f"  sealed: precision {as_sealed.precision:.2f}, recall {as_sealed.recall:.2f}")


def count_along_bands(lines: np.ndarray, bands: np.ndarray) -> Counts:
    """A band is found where a line runs anywhere in it, so the tolerance is half a usual band."""
    near = np.ones((2 * HALF_BAND_PX + 1,) * 2, np.uint8)
    found, on_band = (cv2.dilate(one.view(np.uint8), near) > 0 for one in (lines, bands))
    middles = skeletonize(bands)
    return Counts(
        int((middles & found).sum()),
        int((skeletonize(lines) & ~on_band).sum()),
        int((middles & ~found).sum()),
    )


def score_centre_lines(folder: Path, model: cracktrace.Model) -> None:
    scores = cracktrace.evaluate(folder, model=model).datasets[0].scores
    print(f"{folder.parent.name}/{folder.name}: clIoU {scores['cliou']:.3f}")


def plot(curve: list[tuple[float, float, float]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(5.4, 3.4), layout="constrained")
    axes = figure.subplots()
    axes.plot([100 * point[2] for point in curve], [point[1] for point in curve], marker="o")
    for sensitivity, cliou, false_alarms in curve:
        axes.annotate(
            f"{sensitivity:g}", (100 * false_alarms, cliou), (6, -11), textcoords="offset points"
        )
    axes.set(xlabel="Crack-free walls with a false alarm, %", ylabel="Mean clIoU of five sets")
    axes.margins(0.12)
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--blind", action="store_true", help="score the held-out sets alone")
    parser.add_argument("--plot", type=Path, help="also score four more sensitivities")
    given = parser.parse_args()
    loaded = load_model(given.model)
    if given.blind:
        score_whole_photos(given.data / "blind/bridges", loaded)
        score_centre_lines(given.data / "blind/uav-crackx", loaded)
    else:
        curve = score_suite(given.data, loaded, SENSITIVITIES if given.plot else (0.5,))
        if given.plot:
            plot(curve, given.plot)
        score_whole_photos(given.data / "field/bridges", loaded)
        score_frames(given.data / "open/paveseg", loaded)
        for name in ("steel-deck", "grooved-decks"):
            score_centre_lines(given.data / "research" / name, loaded)
