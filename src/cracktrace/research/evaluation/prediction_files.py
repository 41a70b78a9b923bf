"""A folder of predictions that were made elsewhere: which files they are, and in what form."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from cracktrace.core.arrays import Floats, Rgb
from cracktrace.core.errors import ImageError, UsageError
from cracktrace.core.wording import first_few
from cracktrace.research.datasets.sample import DatasetSample
from cracktrace.research.metrics.counts import count_pixels
from cracktrace.sources.decoding import decode
from cracktrace.sources.discovery import PhotoFile, printable
from cracktrace.sources.mask import read_probability
from cracktrace.sources.mask_levels import RIPPLE_LEVELS, image_levels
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


class PredictionFolder:
    """Test scripts often save the labels and photos beside their predictions.

    Attributes:
        map_bits: 8 or 16 for probability maps, and None for masks. It is the folder's and not
            each file's, as the map of a crack-free photo may hold only the levels 0 and 1.
    """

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
        self._samples = samples
        self.map_bits = (
            max((_count_map_bits(image) for _, image in self._open()), default=0) or None
        )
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
                overlap = count_pixels(self.read(sample, rgb, 0) > 0.5, label).iou
            except ImageError:  # Scoring will name the cause.
                return False
            if overlap is not None and overlap < _COPY_IOU:
                return False
            compared += overlap is not None
            if compared == _COPIES_TO_BE_SURE:
                break
        return compared > 0

    def _open(self) -> Iterator[tuple[DatasetSample, Image.Image]]:
        for sample in self._samples:
            with suppress(ImageError):  # Scoring will name the cause.
                yield sample, decode(self._files.mask_of(sample.photo))

    def find_sizes_px(self) -> set[int]:
        """Return the sides of the squares that files were saved at, and 0 for their photos' size.

        A square file of its photo's size could be either, and adds nothing.
        """
        sizes_px = set()
        for sample, image in self._open():
            if image.width != image.height:
                sizes_px.add(0)
            elif sample.load_photo().shape[:2] != image.size:
                sizes_px.add(image.width)
        return sizes_px

    def read(self, sample: DatasetSample, rgb: Rgb, square_px: int) -> Floats:
        """Return a prediction as it was saved: at the photo's size, or at this square."""
        subject = f"The prediction for {sample.photo.name} in {self._folder}"
        try:
            shapes = [rgb.shape[:2], (square_px, square_px)]
            path = self._files.mask_of(sample.photo)
            probability = read_probability(path, shapes, map_bits=self.map_bits)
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
        return probability


def _count_map_bits(image: Image.Image) -> int:
    """Return 0 for what could be a mask: two values, or a JPEG's ripples round black and white."""
    try:
        levels = np.flatnonzero(np.bincount(image_levels(image).ravel()))
    except ImageError:  # Scoring will name the cause.
        return 0
    is_rippled = image.format == "JPEG" and np.abs(levels - 127.5).min() > RIPPLE_LEVELS / 2
    if len(levels) <= 2 or is_rippled:
        return 0
    return 16 if image.mode.startswith("I") and np.asarray(image).max() > 255 else 8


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
