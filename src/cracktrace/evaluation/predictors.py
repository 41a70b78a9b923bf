"""Where the predictions that are scored come from: a network, or a folder of pictures."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np

from cracktrace.core.arrays import Floats, Grey, Mask, Rgb
from cracktrace.core.errors import ImageError, UsageError
from cracktrace.datasets.sample import Sample
from cracktrace.segment.segmenter import Segmenter, shrunk
from cracktrace.segment.tiling import exact_probability_map
from cracktrace.sources.mask import read_probability
from cracktrace.sources.pairing import MaskFolder


class Predictor(Protocol):
    def mask(self, sample: Sample, rgb: Rgb) -> Mask:
        """Return the cracks that an inspection would report."""

    def levels(self, sample: Sample, rgb: Rgb) -> Grey:
        """Return the probabilities, from 0 to 255, that an inspection decides on."""

    def raw(self, sample: Sample, rgb: Rgb, *, square_px: int = 0) -> Floats:
        """Return one pass's probabilities, at the photo's size or for the photo resized."""


@dataclass(frozen=True, slots=True)
class ModelPredictor:
    segmenter: Segmenter

    def mask(self, sample: Sample, rgb: Rgb) -> Mask:
        return self.segmenter.mask(rgb)

    def levels(self, sample: Sample, rgb: Rgb) -> Grey:
        return self.segmenter.probability(rgb)

    def raw(self, sample: Sample, rgb: Rgb, *, square_px: int = 0) -> Floats:
        network, tiling = self.segmenter.network, self.segmenter.tiling
        if square_px:
            return exact_probability_map(network, squared(rgb, square_px), tiling)
        probability = exact_probability_map(network, shrunk(rgb, tiling.shrink), tiling)
        return cv2.resize(probability, (rgb.shape[1], rgb.shape[0]))


class FolderPredictor:
    def __init__(self, folder: Path, samples: Sequence[Sample]) -> None:
        self._files = MaskFolder(folder, [sample.photo for sample in samples])

    def mask(self, sample: Sample, rgb: Rgb) -> Mask:
        return np.asarray(self.raw(sample, rgb) > 0.5)

    def levels(self, sample: Sample, rgb: Rgb) -> Grey:
        return np.asarray(np.rint(255 * self.raw(sample, rgb)), np.uint8)

    def raw(self, sample: Sample, rgb: Rgb, *, square_px: int = 0) -> Floats:
        try:
            shapes = [rgb.shape[:2], (square_px, square_px)]
            probability = read_probability(self._files.mask_of(sample.photo), shapes)
        except ImageError as error:
            raise ImageError(f"The prediction for {sample.photo.name}: {error}") from error
        if np.mean(probability == 1) > 0.9 > probability.min():
            raise ImageError(
                f"The prediction for {sample.photo.name} is nearly all white, so it looks black "
                "on white. Cracks must be light on black."
            )
        if not square_px:
            return probability
        if np.isin(probability, (0, 1)).all():  # A mask is resized as its label is.
            return squared_label(probability > 0, square_px).astype(np.float32)
        return squared(probability, square_px)


def squared(image: Floats, size_px: int) -> Floats:
    """Resize a photo or a map as CGHN-Net's protocol does: to a square, bilinearly."""
    return cv2.resize(image, (size_px, size_px), interpolation=cv2.INTER_LINEAR)


def squared_label(mask: Mask, size_px: int) -> Mask:
    size = (size_px, size_px)
    return cv2.resize(mask.astype(np.uint8), size, interpolation=cv2.INTER_NEAREST_EXACT) > 0


def prediction_folders(root: Path, datasets: Sequence[Path]) -> list[Path]:
    """Return each set's predictions. Several sets need a subfolder each, as names may repeat."""
    if len(datasets) == 1:
        return [root]
    names = [dataset.resolve().name for dataset in datasets]
    if len(set(names)) < len(names):
        raise UsageError("Two data sets share a folder name. Score their predictions one by one.")
    if missing := [str(root / name) for name in names if not (root / name).is_dir()]:
        raise UsageError(
            f"Several data sets need a folder of predictions each. Missing: {', '.join(missing)}."
        )
    return [root / name for name in names]
