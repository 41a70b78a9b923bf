"""Where the predictions that are scored come from: a network, or a folder of pictures."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np

from cracktrace.core.arrays import Floats, Grey, Mask, Rgb
from cracktrace.core.errors import ImageError, UsageError
from cracktrace.core.wording import first_few
from cracktrace.research.datasets.sample import DatasetSample
from cracktrace.research.metrics.counts import count_pixels
from cracktrace.segment.segmenter import Segmenter, shrink_by
from cracktrace.segment.tiling import exact_probability_map
from cracktrace.sources.discovery import PhotoFile, printable
from cracktrace.sources.mask import read_probability
from cracktrace.sources.mask_levels import RIPPLE_LEVELS
from cracktrace.sources.pairing import (
    MaskFolder,
    find_masks,
    mask_kind,
    mentions_photo,
    photo_stems,
)

# A label saved again as a JPEG still reaches this IoU with the original. No model does.
_COPY_IOU, _COPIES_TO_BE_SURE = 0.99, 10
_JPEG_LEVELS = 3


class Predictor(Protocol):
    def mask(self, sample: DatasetSample, rgb: Rgb) -> Mask:
        """Return the cracks that an inspection would report."""

    def levels(self, sample: DatasetSample, rgb: Rgb) -> Grey:
        """Return the probabilities, from 0 to 255, that an inspection decides on."""

    def raw(self, sample: DatasetSample, rgb: Rgb, *, square_px: int = 0) -> Floats:
        """Return one pass's probabilities, at the photo's size or for the photo resized."""


@dataclass(frozen=True, slots=True)
class ModelPredictor:
    segmenter: Segmenter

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


class FolderPredictor:
    """Predictions made elsewhere. Test scripts often save the labels and photos beside them."""

    def __init__(
        self, folder: Path, samples: Sequence[DatasetSample], warn: Callable[[str], None]
    ) -> None:
        photos = [sample.photo for sample in samples]
        own = {photo.path for photo in photos}
        files = [file for file in find_masks(folder) if file.path not in own]
        stems = photo_stems(photo.name for photo in photos)
        chosen = _choose_predictions(files, photos, stems)
        self._files, self._folder = MaskFolder(chosen, photos), printable(folder)
        used = set(chosen).difference(self._files.unused())
        unused = [file.name for file in files if file not in used]
        if unused:
            warn(f"Not scored, of the pictures in {printable(folder)}: {first_few(unused)}.")
        if self._repeats_labels(samples):
            names = sorted(file.name for file in used)
            message = f"The predictions {first_few(names, 3)} are the same as the labels."
            if rivals := [name for name in unused if mentions_photo(name, stems)]:
                raise UsageError(
                    f"{message} If {first_few(rivals, 3)} are the real ones, put them in a folder "
                    "of their own, named like their photos or with _pred added."
                )
            if any(mask_kind(name, stems) == "label" for name in names):
                raise UsageError(f"{message} Give `predictions` the folder of a model's output.")
            warn(message)

    def _repeats_labels(self, samples: Sequence[DatasetSample]) -> bool:
        compared = 0
        for sample in (sample for sample in samples if sample.label is not None):
            try:
                rgb, label = sample.load()
                overlap = count_pixels(self.mask(sample, rgb), label).iou
            except ImageError:  # Scoring will name the cause.
                return False
            if overlap is not None and overlap < _COPY_IOU:
                return False
            compared += overlap is not None
            if compared == _COPIES_TO_BE_SURE:
                break
        return compared > 0

    def mask(self, sample: DatasetSample, rgb: Rgb) -> Mask:
        return np.asarray(self.raw(sample, rgb) > 0.5)

    def levels(self, sample: DatasetSample, rgb: Rgb) -> Grey:
        return np.asarray(np.rint(255 * self.raw(sample, rgb)), np.uint8)

    def raw(self, sample: DatasetSample, rgb: Rgb, *, square_px: int = 0) -> Floats:
        subject = f"The prediction for {sample.photo.name} in {self._folder}"
        try:
            shapes = [rgb.shape[:2], (square_px, square_px)]
            path = self._files.mask_of(sample.photo)
            probability = read_probability(path, shapes)
        except ImageError as error:
            raise ImageError(f"{subject}: {error}") from error
        if np.mean(probability == 1) > 0.9 > probability.min():
            raise ImageError(
                f"{subject} is nearly all white, so it looks black on white. "
                "Cracks must be light on black."
            )
        if _shows_photo(probability, rgb):
            raise ImageError(
                f"{subject}, {path.name}, shows the photo itself. Give masks or probability maps."
            )
        if not square_px:
            return probability
        if np.isin(probability, (0, 1)).all():  # A mask is resized as its label is.
            return resize_label_square(probability > 0, square_px).astype(np.float32)
        return resize_square(probability, square_px)


def _choose_predictions(
    files: list[PhotoFile], photos: list[PhotoFile], stems: Collection[str]
) -> list[PhotoFile]:
    """Choose for the whole folder, so that a label never stands in for a missing prediction."""
    kinds = {file: mask_kind(file.name, stems) for file in files}
    named = [file for file in files if kinds[file] == "prediction"]
    plain = [file for file in files if kinds[file] is None]
    with_named, with_plain = (MaskFolder(own, photos).photos_with_masks() for own in (named, plain))
    if with_named & with_plain:
        return named
    return named + plain if with_named or with_plain else files


def _shows_photo(probability: Floats, rgb: Rgb) -> bool:
    """Say whether a map is the photo, in colour or grey, perhaps with something drawn on it."""
    levels = 255 * cv2.resize(probability, (64, 64), interpolation=cv2.INTER_NEAREST)
    photo = cv2.resize(rgb, (64, 64), interpolation=cv2.INTER_NEAREST)
    greys = (photo.max(axis=2), cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY))
    is_alike = any(np.median(np.abs(levels - grey)) <= _JPEG_LEVELS for grey in greys)
    return is_alike and bool(np.median(levels) > RIPPLE_LEVELS)


def resize_square(image: Floats, size_px: int) -> Floats:
    """Resize a photo or a map as CGHN-Net's protocol does: to a square, bilinearly."""
    return cv2.resize(image, (size_px, size_px), interpolation=cv2.INTER_LINEAR)


def resize_label_square(mask: Mask, size_px: int) -> Mask:
    size = (size_px, size_px)
    return cv2.resize(mask.astype(np.uint8), size, interpolation=cv2.INTER_NEAREST_EXACT) > 0


def find_prediction_folders(root: Path, datasets: Sequence[Path]) -> list[Path]:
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
