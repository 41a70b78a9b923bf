"""Example images, with each variant's masks just as its protocol scored them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

import cv2
import numpy as np

from cracktrace.core.arrays import Grey, Rgb
from cracktrace.research.datasets.sample import DatasetSample
from cracktrace.research.evaluation.analysis import Analysis
from cracktrace.research.evaluation.predictors import ModelPredictor
from cracktrace.research.training.data.epochs import EpochSampler
from cracktrace.research.training.data.labels import CRACK
from cracktrace.research.training.data.split import TrainingData
from cracktrace.research.training.fitting.identity import MODEL
from cracktrace.research.training.recipe import Recipe
from cracktrace.research.training.study.plan import Study
from cracktrace.segment.model import Model

Columns: TypeAlias = list[tuple[str, list[Rgb]]]
"""A title, and one picture for each example."""

_EXAMPLES, _VIEWS, _ZOOM, _GRID = 5, 7, 3, 96
_SPURIOUS = 1
# Background, spurious, missed, hit.
_COLOURS = np.array([(0, 0, 0), (255, 120, 40), (60, 150, 255), (255, 255, 255)], np.uint8)


@dataclass(frozen=True, slots=True)
class Examples:
    """Picks images by their scores over all variants, so that none is picked to please."""

    study: Study
    analysis: Analysis
    sets: dict[str, list[DatasetSample]]
    out: Path

    def predictions(self, set_name: str) -> Columns:
        """Images from the hardest to the easiest."""
        ranked = self._rank([set_name], self.analysis.protocol.compared[0])
        places = np.linspace(0, len(ranked) - 1, min(_EXAMPLES, len(ranked)), dtype=int)
        samples = [ranked[place] for place in places]
        loaded = [sample.load() for sample in samples]
        return [
            ("Photo", [rgb for rgb, _ in loaded]),
            ("Label", [_COLOURS[3 * label] for _, label in loaded]),
            *((name, [_COLOURS[one] for one in own]) for name, own in self._errors(samples)),
        ]

    def crack_free(self) -> Columns:
        """The crack-free images with the most pixels called crack."""
        key = "crack_free_fp_area"
        ranked = self._rank(list(self.sets), key) or self._rank(list(self.sets), "false_alarm_rate")
        samples = ranked[::-1][:_EXAMPLES]
        photos = [sample.load_photo() for sample in samples]
        painted = ((name, list(map(_paint, photos, own))) for name, own in self._errors(samples))
        return [("Photo", photos), *painted] if samples else []

    def false_alarms(self, set_name: str) -> Columns:
        """Close-ups of where the variants, taken together, have the most spurious pixels."""
        # Not every protocol scores the spurious area. Then the hardest images stand in.
        hardest = self._rank([set_name], self.analysis.protocol.compared[0])
        samples = (self._rank([set_name], "fp_area")[::-1] or hardest)[:_EXAMPLES]
        photos, errors = [sample.load_photo() for sample in samples], dict(self._errors(samples))
        by_photo = zip(*errors.values(), strict=True)
        corners = [_find_densest_corner(own) for own in by_photo]
        return [
            ("Photo", list(map(_mark_window, photos, corners))),
            ("Close-up", list(map(_cut_window, photos, corners))),
            *(
                (name, list(map(_cut_window, map(_paint, photos, own), corners)))
                for name, own in errors.items()
            ),
        ]

    def _rank(self, set_names: list[str], key: str) -> list[DatasetSample]:
        """Return the images that have this score, lowest first."""
        scored: list[tuple[float, DatasetSample]] = []
        for name in set_names:
            scores = [self.analysis.by_image(one, name, key) for one in self.analysis.variants]
            scored += zip(np.mean(scores, axis=0), self.sets[name], strict=True)
        defined = (pair for pair in scored if np.isfinite(pair[0]))
        return [sample for _, sample in sorted(defined, key=lambda pair: pair[0])]

    def _errors(self, samples: list[DatasetSample]) -> Iterator[tuple[str, list[Grey]]]:
        """Give each variant's maps of the first seed, as indices of the colours."""
        loaded = [(sample, *sample.load()) for sample in samples]
        for variant in self.study.variants:
            model = Model(variant.run_folder(self.out, self.study.seeds[0]) / MODEL)
            predictor = ModelPredictor(model.segmenter)
            scored = (variant.protocol.measure(predictor, *one).masks for one in loaded)
            maps = [mask + np.uint8(2) * label for mask, label in filter(None, scored)]
            yield variant.name, maps


def preview_augmentation(recipe: Recipe, data: TrainingData) -> Columns:
    """Show a training photo and its label as they are, and as the sampler then draws them."""
    split, sample = max(
        ((split, sample) for split in data.splits for sample in split.training),
        key=lambda pair: data.audit.statistics[pair[1]].outline_px,
    )

    def draw_views(augmentation: str) -> list[list[Rgb]]:
        changes = {
            "input": recipe.input.model_copy(update={"augmentation": augmentation}),
            "schedule": recipe.schedule.model_copy(update={"batch_size": _VIEWS}),
        }
        sampler = EpochSampler(
            recipe.model_copy(update=changes), [replace(split, training=[sample])]
        )
        photos, labels, *_ = sampler.batch(0).values()
        return [
            [rgb, _COLOURS[3 * (own == CRACK)]] for rgb, own in zip(photos, labels, strict=True)
        ]

    views = draw_views(recipe.input.augmentation)
    return [
        ("Unchanged", draw_views("none")[0]),
        *((f"Draw {number}", view) for number, view in enumerate(views, start=1)),
    ]


def _paint(rgb: Rgb, errors: Grey) -> Rgb:
    """Lay errors over the photo, which takes their size so that no scored pixel changes."""
    behind = cv2.resize(rgb, errors.shape[::-1], interpolation=cv2.INTER_AREA)
    return np.where(errors[..., None] > 0, _COLOURS[errors], behind // 3 * 2)


def _find_densest_corner(errors: tuple[Grey, ...]) -> tuple[float, float]:
    """Return a window's top and left, as shares of the sides."""
    density = sum(
        cv2.resize(
            (one == _SPURIOUS).astype(np.float32), (_GRID,) * 2, interpolation=cv2.INTER_AREA
        )
        for one in errors
    )
    side = _GRID // _ZOOM
    # Weighing the window's middle most keeps a lone false alarm off its border.
    smooth = cv2.GaussianBlur(np.asarray(density), (0, 0), side / 4)
    centre = np.array(np.unravel_index(smooth.argmax(), smooth.shape))
    top, left = np.clip(centre - side // 2, 0, _GRID - side) / _GRID
    return top, left


def _window(picture: Rgb, corner: tuple[float, float]) -> list[slice]:
    return [
        slice(int(start * side), int(start * side) + max(1, side // _ZOOM))
        for start, side in zip(corner, picture.shape[:2], strict=True)
    ]


def _cut_window(picture: Rgb, corner: tuple[float, float]) -> Rgb:
    return picture[*_window(picture, corner)].copy()


def _mark_window(rgb: Rgb, corner: tuple[float, float]) -> Rgb:
    rows, columns = _window(rgb, corner)
    corners = (columns.start, rows.start), (columns.stop, rows.stop)
    return cv2.rectangle(rgb.copy(), *corners, (255, 220, 0), 1 + max(rgb.shape) // 200)
