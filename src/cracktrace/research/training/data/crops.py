"""The stream of training crops: labelled photos, rendered cracks and crack-free surfaces."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from cracktrace.core.arrays import Floats, Ints
from cracktrace.nn.contract import CrackNetwork
from cracktrace.research.datasets.sample import DatasetSample
from cracktrace.research.training.data.batches import Batch
from cracktrace.research.training.data.labels import UNKNOWN
from cracktrace.research.training.data.photo_cache import LabelledPhoto, PhotoCache
from cracktrace.research.training.data.pseudo_labels import find_false_alarms
from cracktrace.research.training.data.scenes import Scenes
from cracktrace.research.training.data.split import SplitSource
from cracktrace.research.training.recipe import Recipe

# A photo that has a rejected crack is drawn this many times as often.
_REJECTED_WEIGHT = 6
# A crack-free photo is drawn for its false alarms by their area, plus one, up to this.
_MOST_FOOLED_PX2 = 500


class _PhotoPool:
    """Photos of one kind, drawn by their folders' weights."""

    def __init__(
        self,
        splits: list[SplitSource],
        labeller: CrackNetwork | None,
        area_kinds: Sequence[str],
        *,
        labelled: bool,
    ) -> None:
        samples: list[tuple[DatasetSample, SplitSource]] = []
        weights: list[float] = []
        for split in splits:
            is_marked = not split.source.is_scored
            own = [s for s in split.training if (is_marked or s.label is not None) == labelled]
            samples += [(sample, split) for sample in own]
            shares = [
                split.weights.get(sample, 1.0) * (_REJECTED_WEIGHT if sample.rejected_path else 1)
                for sample in own
            ]
            total = sum(shares)
            weights += [split.source.weight * share / total for share in shares]
        self.photos = PhotoCache(samples, labeller=labeller, area_kinds=area_kinds)
        self.weights: Floats = np.array(weights)

    def draw(self, rng: Generator) -> LabelledPhoto:
        for _ in range(5):  # Skip photos in which the labeller found no crack.
            photo = self.photos[_pick(rng, self.weights)]
            if (photo.label != UNKNOWN).any():
                break
        return photo


class _FalseAlarms:
    """The crack-free photos, with the places in them that fool a model."""

    def __init__(self, pool: _PhotoPool, labeller: CrackNetwork) -> None:
        self._photos = pool.photos
        self._places = [
            np.flatnonzero(find_false_alarms(labeller, pool.photos[number].rgb))
            for number in range(len(pool.photos))
        ]
        areas_px2 = np.minimum(list(map(len, self._places)), _MOST_FOOLED_PX2)
        self._weights = pool.weights * (1 + areas_px2)

    def draw(self, rng: Generator) -> tuple[LabelledPhoto, Ints]:
        number = _pick(rng, self._weights)
        return self._photos[number], self._places[number]


def _pick(rng: Generator, weights: Floats) -> int:
    return int(rng.choice(len(weights), p=weights / weights.sum()))


class CropSampler:
    """Makes each step's batch from the seed and the step alone, so a run can be resumed.

    Args:
        labeller: Finds the lines in photos that are known only to be cracked.
        fooled: The model whose false alarms are dwelt on.
    """

    def __init__(
        self,
        recipe: Recipe,
        splits: list[SplitSource],
        area_kinds: Sequence[str] = (),
        labeller: CrackNetwork | None = None,
        fooled: CrackNetwork | None = None,
    ) -> None:
        self._recipe = recipe
        labelled, clean = (
            _PhotoPool(splits, labeller, area_kinds, labelled=kind) for kind in (True, False)
        )
        draw_false_alarm = None
        if fooled is not None and recipe.mix.false_alarms and len(clean.photos):
            draw_false_alarm = _FalseAlarms(clean, fooled).draw
        self._scenes = Scenes(
            size_px=recipe.input.crop_px,
            draw_labelled=labelled.draw,
            draw_clean=clean.draw if len(clean.photos) else None,
            draw_false_alarm=draw_false_alarm,
            painted_share=recipe.mix.painted_share,
            area_kinds=area_kinds,
        )

    def batch(self, step: int, share: slice = slice(None)) -> Batch:
        """Render only the share of the batch that is asked for."""
        rng = np.random.default_rng([self._recipe.seed, step])
        mix, count, scenes = self._recipe.mix, self._recipe.schedule.batch_size, self._scenes
        shares = {
            scenes.make_labelled: mix.labelled,
            scenes.make_rendered: mix.rendered,
            scenes.make_crack_free: mix.crack_free,
            scenes.make_transplanted: mix.transplanted,
            scenes.make_false_alarm: mix.false_alarms,
            scenes.make_distressed: mix.distressed,
        }
        makers, limits = list(shares), np.cumsum(list(shares.values()))
        # Evenly spaced draws give every batch about the same mix, which steadies batch norm.
        kinds = np.searchsorted(limits / limits[-1], (np.arange(count) + rng.random()) / count)
        draws = list(zip(kinds, rng.spawn(count), strict=True))[share]
        crops = [makers[kind](own) for kind, own in draws]
        batch = {
            "photos": np.stack([crop.rgb for crop in crops]),
            "labels": np.stack([crop.label for crop in crops]),
        }
        if scenes.area_kinds:
            batch["areas"] = np.stack([crop.areas for crop in crops])
        return batch
