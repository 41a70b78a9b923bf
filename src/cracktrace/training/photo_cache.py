"""Training photos with their labels, decoded once while memory allows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cracktrace.core.arrays import Grey, Rgb
from cracktrace.datasets.sample import Sample
from cracktrace.evaluation.predictors import squared, squared_label
from cracktrace.segment.segmenter import Segmenter
from cracktrace.training.labels import BACKGROUND, FALSE_ALARM, narrowed_label, tight_label
from cracktrace.training.model_labels import model_label
from cracktrace.training.recipe import Source

_CACHE_BYTES = 2**30


@dataclass(frozen=True, slots=True, eq=False)
class Labelled:
    """``edges`` is None where no edge file was drawn."""

    rgb: Rgb
    label: Grey
    edges: Grey | None


class PhotoCache:
    def __init__(
        self,
        samples: Sequence[tuple[Sample, Source]],
        *,
        resize_px: int = 0,
        teacher: Segmenter | None = None,
    ) -> None:
        self._samples, self._resize_px, self._teacher = samples, resize_px, teacher
        self._kept: dict[int, Labelled] = {}
        self._kept_bytes = 0

    def __len__(self) -> int:
        return len(self._samples)

    def __getitem__(self, index: int) -> Labelled:
        if index in self._kept:
            return self._kept[index]
        sample, source = self._samples[index]
        rgb, mask = sample.load()
        edges = sample.load_edges(rgb)
        if size_px := self._resize_px:
            rgb, mask = squared(rgb, size_px), squared_label(mask, size_px)
            edges = None if edges is None else squared_label(edges, size_px)
        if source.labels == "model" and self._teacher is not None:
            label = model_label(self._teacher, rgb)
        else:
            label = narrowed_label(rgb, mask) if source.labels == "loose" else tight_label(mask)
        if not self._resize_px and (rejected := sample.load_rejected(rgb)) is not None:
            label[rejected & (label == BACKGROUND)] = FALSE_ALARM
        photo = Labelled(rgb, label, None if edges is None else edges.astype(np.uint8))
        if self._kept_bytes < _CACHE_BYTES:
            self._kept[index] = photo
            self._kept_bytes += 5 * label.size
        return photo
