"""The bundled model's scores, its sensitivity curve, and its false cracks on full-size photos.

python benchmarks/model.py DATA [--model FILE] [--plot docs/sensitivity.png]
"""

import argparse
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import cv2
import numpy as np

import cracktrace
from cracktrace.datasets.reader import read_dataset
from cracktrace.evaluation.protocols import score_pooled
from cracktrace.segment.decision import crack_mask
from cracktrace.segment.model import load_model

SUITE = ("deepcrack/test", "cfd", "crack500", "uav75", "masonry")
SENSITIVITIES = (0, 0.25, 0.5, 0.75, 1)
# The bridges' labels are pen strokes, drawn near the cracks.
NEAR_LABEL_PX = 15


def suite(data: Path, model: cracktrace.Model) -> list[tuple[float, float, float]]:
    """Print each set's scores at the default; return sensitivity, clIoU and false-alarm rate."""
    scores = defaultdict(dict)
    print("set               F1  precision  recall  clIoU")
    for name in (*SUITE, "walls"):
        samples = (sample.load() for sample in read_dataset(data / "research" / name).samples)
        seen = [(model.segmenter.probability(rgb), label) for rgb, label in samples]
        for sensitivity in SENSITIVITIES:
            decision = model.card.decision.at_sensitivity(sensitivity)
            pairs = ((crack_mask(probability, decision), label) for probability, label in seen)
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


def bridges(data: Path, model: cracktrace.Model) -> None:
    """A crack is false if under half of its centre line lies near a label."""
    confidences, pairs = {True: [], False: []}, []
    for sample in read_dataset(data / "field/bridges").samples:
        rgb, label = sample.load()
        result = cracktrace.inspect(rgb, model=model)
        near = cv2.dilate(label.view(np.uint8), np.ones((2 * NEAR_LABEL_PX + 1,) * 2, np.uint8))
        for crack in result.cracks:
            points_xy = np.concatenate([branch.points_xy for branch in crack.branches])
            x, y = points_xy.astype(int).clip(0, np.array(label.shape[::-1]) - 1).T
            confidences[bool(near[y, x].mean() >= 0.5)].append(crack.confidence)
        pairs.append((result.mask, label))
    true, false = np.array(confidences[True]), np.array(confidences[False])
    megapixels = sum(label.size for _, label in pairs) / 1e6
    in_order = np.mean(np.sign(true[:, None] - false) + 1) / 2
    print(f"\nBridges: clIoU {score_pooled(pairs)['cliou']:.3f}; {len(true)} true cracks,", end=" ")
    print(f"{len(false)} false, which is {len(false) / megapixels:.2f} per megapixel.")
    print(f"Of a true and a false crack, the true has more confidence in {in_order:.0%} of pairs.")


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
    parser.add_argument("--plot", type=Path)
    given = parser.parse_args()
    loaded = load_model(given.model)
    points = suite(given.data, loaded)
    if given.plot:
        plot(points, given.plot)
    bridges(given.data, loaded)
