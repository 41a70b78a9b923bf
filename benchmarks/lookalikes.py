"""What is no crack: street scenes and pen lines. And the maps of a road's areas.

python benchmarks/lookalikes.py DATA [--model FILE]     (needs the train extra)

The photos are those that the bundled model's training held out, by the record in its weights.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

import cracktrace
from cracktrace.core.polylines import smooth
from cracktrace.nn.checkpoint import BUNDLED_WEIGHTS, read_metadata
from cracktrace.research.datasets.boxes import read_boxes
from cracktrace.research.datasets.reader import read_dataset
from cracktrace.research.metrics.counts import Counts, count_pixels
from cracktrace.research.synthetic import surfaces
from cracktrace.research.synthetic.camera import photograph
from cracktrace.research.synthetic.crack_shapes import grow_line
from cracktrace.research.synthetic.markings import INKS
from cracktrace.research.synthetic.strokes import Stroke, blend, draw, footprint
from cracktrace.segment.model import load_model
from cracktrace.sources.photo import read_photo

POTHOLE, OFF_LANE = 60, 255
BOXED = {"alligator": "alligator", "pothole": "pothole", "patch": "repair"}
# A frame shows a kind if this many pixels of its map are above one half.
MIN_AREA_PX2 = 256


def held_out(data: Path, folder: str) -> list[Path]:
    stored = read_metadata(BUNDLED_WEIGHTS)
    folders = [source["folder"] for source in stored["recipe"]["sources"]]
    split = stored["splits"][folders.index(folder)]
    names = split["validation"] + split["unused"]
    return [data / "open" / folder / name.partition(":")[2] for name in names]


def streets(data: Path, model: cracktrace.Model) -> None:
    paths = held_out(data, "streets")
    fooled = [path for path in paths if cracktrace.inspect(path, model=model).cracks]
    print(f"Street scenes with a reported crack: {len(fooled)} of {len(paths)}")


def pen_lines(model: cracktrace.Model) -> None:
    """A crack of 0.2 mm with a line of 0.5 to 1.2 mm that follows it 3 mm away, at 0.1 mm/px."""
    rng, ratios = np.random.default_rng(0), []
    for ink in np.repeat(INKS, 4, axis=0):
        canvas = surfaces.concrete(rng, (500, 900))
        line_xy = grow_line(rng, np.array([60.0, 230]), 0, 800, grain_px=6)
        line_xy[:, 1] -= np.linspace(0, line_xy[-1, 1] - 230, len(line_xy))
        draw(canvas, crack := Stroke.through(line_xy, 2), np.full(3, 30))
        beside_xy = smooth(line_xy, rng.uniform(5, 20)) + np.array([0, 30])
        pen = footprint(Stroke.through(beside_xy, rng.uniform(5, 12)), canvas.shape)
        blend(canvas, pen.pixels, ink, rng.uniform(0.75, 0.95) * pen.coverage)
        found = cracktrace.inspect(photograph(rng, canvas, jpeg_quality=90), model=model).cracks
        ratios.append(sum(own.length_px for own in found) / crack.length_px)
    within = np.abs(np.array(ratios) - 1) <= 0.1
    print(
        f"Beside a pen line, the length is within 10% in {within.sum()} of {len(within)};", end=" "
    )
    print(f"the worst is {max(ratios, key=lambda ratio: abs(ratio - 1)):.2f} times the crack's")


def areas(data: Path, model: cracktrace.Model) -> None:
    frames, lanes = defaultdict(Counts), Counts()

    def count(name: str, probability: np.ndarray, is_true: bool) -> None:
        is_said = np.count_nonzero(probability > 0.5) >= MIN_AREA_PX2
        frames[name] += count_pixels(np.array([is_said]), np.array([is_true]))

    folder = data / "open/rdd-motorbike"
    samples = read_dataset(folder, crack_free=True).samples
    boxes = {s.photo.path.name: own for s, own in read_boxes(folder / "boxes.csv", samples).items()}
    for path in held_out(data, "rdd-motorbike"):
        maps, kinds = (
            model.predict_maps(read_photo(path)),
            {b.kind for b in boxes.get(path.name, [])},
        )
        for kind, name in BOXED.items():
            count(f"rdd-motorbike {kind}", maps[kind], name in kinds)
    for path in held_out(data, "dnit/images"):
        maps = model.predict_maps(read_photo(path))
        classes = cv2.imread(str(path.parents[1] / "classes" / f"{path.stem}.png"), 0)
        count("dnit pothole", maps["pothole"] * (classes != OFF_LANE), (classes == POTHOLE).any())
        lanes += count_pixels(maps["road"] > 0.5, classes != OFF_LANE)
    for name, own in frames.items():
        print(f"{name}: F1 by frame {own.f1 or 0:.2f}; {own.hit + own.missed} frames show it")
    print(f"dnit: {lanes.recall:.0%} of the lane is road")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", type=Path)
    given = parser.parse_args()
    loaded = load_model(given.model)
    streets(given.data, loaded)
    pen_lines(loaded)
    if "road" in loaded.card.kinds:
        areas(given.data, loaded)
