"""What is no crack: street scenes and pen lines.

python benchmarks/lookalikes.py DATA [--model FILE]     (needs the train extra)

The photos are those that the bundled model's training held out, by the record in its weights.
"""

import argparse
from pathlib import Path

import numpy as np

import cracktrace
from cracktrace.core.polylines import smooth
from cracktrace.nn.checkpoint import BUNDLED_WEIGHTS, read_metadata
from cracktrace.research.synthetic import surfaces
from cracktrace.research.synthetic.camera import photograph
from cracktrace.research.synthetic.crack_shapes import grow_line
from cracktrace.research.synthetic.markings import INKS
from cracktrace.research.synthetic.strokes import Stroke, blend, draw, footprint
from cracktrace.segment.model import load_model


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


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", type=Path)
    given = parser.parse_args()
    loaded = load_model(given.model)
    streets(given.data, loaded)
    pen_lines(loaded)
