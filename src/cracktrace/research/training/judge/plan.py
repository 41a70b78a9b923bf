"""Which pictures a judge is fitted on: labelled sets, enlargements of them, and rendered scenes."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from numpy.random import Generator
from pydantic import Field

from cracktrace.core.arrays import Mask, Rgb
from cracktrace.core.progress import Progress, silent
from cracktrace.core.settings import Settings
from cracktrace.files.settings import find_file, read_table, validated
from cracktrace.research.datasets.groups import group_of
from cracktrace.research.datasets.reader import read_dataset
from cracktrace.research.synthetic import surfaces
from cracktrace.research.synthetic.camera import photograph
from cracktrace.research.synthetic.crack_shapes import grow_line
from cracktrace.research.synthetic.markings import trace_beside
from cracktrace.research.synthetic.noise import log_uniform
from cracktrace.research.synthetic.stains import soak_crack
from cracktrace.research.synthetic.strokes import Stroke, draw
from cracktrace.research.training.data.labels import CRACK
from cracktrace.research.training.data.scenes import Scenes
from cracktrace.research.training.judge.examples import Example
from cracktrace.segment.card import DEFAULT_SENSITIVITY, Sealant
from cracktrace.segment.segmenter import Segmenter

_BUILT_IN = Path(__file__).with_name("plans")
# The side in pixels at which a scene is rendered, and how much it is then enlarged.
_RENDERED = ((256, 1), (384, 1), (640, 1), (1024, 1), (384, 4))
_ROAD_PX = 640
_PAINTERS = {"pen": trace_beside, "damp": soak_crack}


class LabelledSet(Settings):
    """
    Attributes:
        every: Only one photo in so many is used.
        zooms: Its photos are enlarged by each of these in turn.
        painted: Each photo's crack gets a pen line beside it, or a damp patch round it.
        strokes: Its labels are a pen's strokes, which may lie beside the cracks.
        alike: Names of photos that show the same wall.
    """

    folder: str = "."
    weight: float = Field(default=1, gt=0)
    every: int = Field(default=1, ge=1)
    zooms: tuple[float, ...] = Field(default=(1,), min_length=1)
    painted: Literal["pen", "damp"] | None = None
    strokes: bool = False
    alike: tuple[tuple[str, ...], ...] = ()

    @property
    def name(self) -> str:
        name = self.folder + ", enlarged" * (self.zooms != (1,))
        return f"{name}, with {self.painted}" if self.painted else name


class FittingPlan(Settings):
    """``sensitivity`` moves the fitted judge's bounds, and so becomes the model's default."""

    sets: tuple[LabelledSet, ...] = (LabelledSet(),)
    rendered: int = Field(default=0, ge=0, le=10_000)
    rendered_roads: int = Field(default=0, ge=0, le=10_000)
    rendered_weight: float = Field(default=1, gt=0)
    sensitivity: float = Field(default=DEFAULT_SENSITIVITY, ge=0, le=1)
    sealant: Sealant | None = None

    def describe(self) -> str:
        names = [own.name for own in self.sets] + ["rendered scenes"] * bool(
            self.rendered + self.rendered_roads
        )
        return "; ".join(names)


def load_plan(name_or_path: str) -> FittingPlan:
    return validated(
        FittingPlan, read_table(find_file(name_or_path, _BUILT_IN)), f"The plan {name_or_path}"
    )


def see_examples(
    root: Path,
    plan: FittingPlan,
    segmenter: Segmenter,
    progress: Progress = silent,
    warn: Callable[[str], None] = lambda _: None,
) -> Iterator[Example]:
    for own in plan.sets:
        samples = read_dataset(root / own.folder).to_score("all", warn)[:: own.every]
        groups = {name: names[0] for names in own.alike for name in names}
        for number, sample in enumerate(samples):
            progress(number + 1, len(samples), own.name)
            zoom = own.zooms[number % len(own.zooms)]
            rng, (rgb, label) = np.random.default_rng(number), sample.load()
            yield Example.see(
                segmenter,
                *_move_closer(rng, _paint(rng, rgb, label, own.painted), label, zoom),
                part=own.name,
                weight=own.weight,
                group=groups.get(sample.photo.path.stem) or group_of(sample.photo.name, None),
                zoom=zoom,
                is_stroked=own.strokes,
            )
    for number in range(plan.rendered_roads):
        progress(number + 1, plan.rendered_roads, "rendered roads")
        scene = Scenes(_ROAD_PX).make_distressed(np.random.default_rng([4, number]))
        rgb, label = scene.rgb, scene.label == CRACK
        yield Example.see(segmenter, rgb, label, part="rendered roads", weight=plan.rendered_weight)
    for number in range(plan.rendered):
        progress(number + 1, plan.rendered, "rendered scenes")
        rng, (side_px, zoom) = (
            np.random.default_rng([3, number]),
            _RENDERED[number % len(_RENDERED)],
        )
        scenes = Scenes(side_px)
        scene = scenes.make_rendered(rng) if number % 4 else scenes.make_crack_free(rng)
        rgb, label = _move_closer(rng, scene.rgb, scene.label == CRACK, zoom)
        yield Example.see(
            segmenter, rgb, label, part="rendered", weight=plan.rendered_weight, zoom=zoom
        )
        if number % 10 == 0:
            rgb, label = _render_crack(rng, (1800, 2700), log_uniform(rng, 40, 250))
            yield Example.see(
                segmenter, rgb, label, part="rendered, very wide", weight=plan.rendered_weight / 6
            )
        if number % 2:
            (rgb, label), painted = _render_hairline(rng), "damp" if number % 6 == 1 else "pen"
            rgb, part = _paint(rng, rgb, label, painted), f"rendered, with {painted}"
            yield Example.see(segmenter, rgb, label, part=part, weight=plan.rendered_weight / 3)


def _render_hairline(rng: Generator) -> tuple[Rgb, Mask]:
    """On smooth concrete, as in a laboratory, a pen line or a damp patch deceives most."""
    return _render_crack(rng, (480, 960), log_uniform(rng, 1, 5))


def _render_crack(rng: Generator, shape: tuple[int, int], width_px: float) -> tuple[Rgb, Mask]:
    canvas, label = surfaces.concrete(rng, shape), np.zeros(shape, bool)
    grain_px = rng.uniform(3, 10) + width_px / 3
    line_xy = grow_line(rng, np.array([40, shape[0] / 2]), 0, shape[1] - 60, grain_px=grain_px)
    area = draw(canvas, Stroke.through(line_xy, width_px), np.full(3, 30))
    label[area.pixels] = area.coverage > 0.3
    return photograph(rng, canvas), label


def _paint(rng: Generator, rgb: Rgb, label: Mask, painted: str | None) -> Rgb:
    if painted is None or not label.any():
        return rgb
    _PAINTERS[painted](rng, canvas := rgb.astype(np.float32), label)
    return photograph(rng, canvas, blur_px=0, noise_levels=0)


def _move_closer(rng: Generator, rgb: Rgb, label: Mask, zoom: float) -> tuple[Rgb, Mask]:
    """Enlarge a picture, and give it a camera's noise, or it would be seen at its first size."""
    if zoom == 1:
        return rgb, label
    cover = cv2.resize(label * np.uint8(255), None, fx=zoom, fy=zoom)
    canvas = cv2.resize(rgb, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    noise_levels = log_uniform(rng, 1.5, 6)
    return photograph(
        rng, canvas.astype(np.float32), blur_px=0, noise_levels=noise_levels
    ), cover > 127
