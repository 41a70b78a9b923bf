"""Where the predictions that are scored come from: a network, or pictures that were saved."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np

from cracktrace.core.arrays import Floats, Grey, Mask, Rgb
from cracktrace.research.datasets.sample import DatasetSample
from cracktrace.segment.card import Decision
from cracktrace.segment.segmenter import Segmenter, shrink_by
from cracktrace.segment.tiling import exact_probability_map


class Predictor(Protocol):
    @property
    def decision(self) -> Decision:
        """How an inspection turns its probabilities into cracks."""

    def mask(self, sample: DatasetSample, rgb: Rgb) -> Mask:
        """Return the cracks that an inspection would report."""

    def levels(self, sample: DatasetSample, rgb: Rgb) -> Grey:
        """Return the probabilities, from 0 to 255, that an inspection decides on."""

    def raw(self, sample: DatasetSample, rgb: Rgb, *, square_px: int = 0) -> Floats:
        """Return one pass's probabilities, at the photo's size or for the photo resized."""


@dataclass(frozen=True, slots=True)
class ModelPredictor:
    segmenter: Segmenter

    @property
    def decision(self) -> Decision:
        return self.segmenter.decision

    def mask(self, sample: DatasetSample, rgb: Rgb) -> Mask:
        return self.segmenter.mask(rgb)

    def levels(self, sample: DatasetSample, rgb: Rgb) -> Grey:
        return self.segmenter.probability(rgb)

    def raw(self, sample: DatasetSample, rgb: Rgb, *, square_px: int = 0) -> Floats:
        network, tiling = self.segmenter.network, self.segmenter.tiling
        if square_px:
            return exact_probability_map(network, resize_square(rgb, square_px), tiling)
        probability = exact_probability_map(network, shrink_by(rgb, tiling.shrink), tiling)
        return cv2.resize(probability, (rgb.shape[1], rgb.shape[0]))


@dataclass(frozen=True, slots=True)
class SavedPredictor:
    """
    Attributes:
        read: Gives a picture's values from 0 to 1, at the photo's size or at the square asked for.
        as_masks: They are thresholded before anything else is done to them.
    """

    read: Callable[[DatasetSample, Rgb, int], Floats]
    as_masks: bool

    @property
    def decision(self) -> Decision:
        return Decision()

    def mask(self, sample: DatasetSample, rgb: Rgb) -> Mask:
        return np.asarray(self.raw(sample, rgb) > 0.5)

    def levels(self, sample: DatasetSample, rgb: Rgb) -> Grey:
        return np.asarray(np.rint(255 * self.raw(sample, rgb)), np.uint8)

    def raw(self, sample: DatasetSample, rgb: Rgb, *, square_px: int = 0) -> Floats:
        probability = self.read(sample, rgb, square_px)
        if not self.as_masks:
            return resize_square(probability, square_px) if square_px else probability
        mask = probability > 0.5  # A mask is resized as its label is.
        return (resize_label_square(mask, square_px) if square_px else mask).astype(np.float32)


def resize_square(image: Floats, size_px: int) -> Floats:
    """Resize a photo or a map as CGHN-Net's protocol does: to a square, bilinearly."""
    return cv2.resize(image, (size_px, size_px), interpolation=cv2.INTER_LINEAR)


def resize_label_square(mask: Mask, size_px: int) -> Mask:
    size = (size_px, size_px)
    return cv2.resize(mask.astype(np.uint8), size, interpolation=cv2.INTER_NEAREST_EXACT) > 0
