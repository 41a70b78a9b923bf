"""Training photos with their labels, decoded once while memory allows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import psutil

from cracktrace.core.arrays import Grey, Rgb
from cracktrace.nn.contract import CrackNetwork
from cracktrace.research.datasets.sample import DatasetSample
from cracktrace.research.evaluation.predictors import resize_label_square, resize_square
from cracktrace.research.training.data.areas import AreaCodes
from cracktrace.research.training.data.labels import (
    BACKGROUND,
    FALSE_ALARM,
    label_dark_pixels,
    label_mask,
    label_stroke_middles,
)
from cracktrace.research.training.data.marks import MarkReader
from cracktrace.research.training.data.pseudo_labels import make_pseudo_label
from cracktrace.research.training.data.split import SplitSource
from cracktrace.workers.local import core_count

# Each core may fill a cache of its own with the labelled photos, and another with the rest.
_CACHE_BYTES = psutil.virtual_memory().total // (6 * core_count())


@dataclass(frozen=True, slots=True, eq=False)
class LabelledPhoto:
    """``edges`` is None where no edge file was drawn."""

    rgb: Rgb
    label: Grey
    areas: AreaCodes
    edges: Grey | None = None


class PhotoCache:
    """
    Args:
        labeller: Finds the cracks' lines where a source says only that there are some.
        area_kinds: Those that the network learns.
    """

    def __init__(
        self,
        samples: Sequence[tuple[DatasetSample, SplitSource]],
        *,
        resize_px: int = 0,
        labeller: CrackNetwork | None = None,
        area_kinds: Sequence[str] = (),
    ) -> None:
        self._samples, self._resize_px = samples, resize_px
        splits = {id(split): split for _, split in samples}
        readers = {key: MarkReader(split, area_kinds) for key, split in splits.items()}
        self._readers = [readers[id(split)] for _, split in samples]
        # Made at once, so that the processes which draw crops need no network.
        self._guesses = {
            index: make_pseudo_label(labeller, sample.load_photo())
            for index, (sample, split) in enumerate(samples)
            if labeller is not None and sample.label is None and split.source.needs_labeller
        }
        self._kept: dict[int, LabelledPhoto] = {}
        self._kept_bytes = 0

    def __len__(self) -> int:
        return len(self._samples)

    def __getitem__(self, index: int) -> LabelledPhoto:
        if index in self._kept:
            return self._kept[index]
        sample, split = self._samples[index]
        rgb, mask = sample.load()
        edges = sample.load_edges(rgb)
        if size_px := self._resize_px:
            rgb, mask = resize_square(rgb, size_px), resize_label_square(mask, size_px)
            edges = None if edges is None else resize_label_square(edges, size_px)
        guess, labels = self._guesses.get(index), split.source.labels
        if labels == "model" and guess is not None:
            label = guess
        elif labels == "loose":
            label = label_dark_pixels(rgb, mask)
        else:
            label = label_stroke_middles(mask) if labels == "strokes" else label_mask(mask)
        marks = self._readers[index].read(sample, rgb)
        marks.lay_over(rgb, label, guess)
        if not self._resize_px and (rejected := sample.load_rejected(rgb)) is not None:
            label[rejected & (label == BACKGROUND)] = FALSE_ALARM
        edge_label = None if edges is None else edges.astype(np.uint8)
        photo = LabelledPhoto(rgb, label, marks.areas, edge_label)
        if self._kept_bytes < _CACHE_BYTES:
            self._kept[index] = photo
            self._kept_bytes += rgb.nbytes + label.nbytes + marks.areas.nbytes
        return photo
