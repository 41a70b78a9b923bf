"""Comparing predictions with labels over whole data sets."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeAlias

from cracktrace.core.arrays import Mask, Rgb
from cracktrace.core.errors import CracktraceError, ImageError, UsageError
from cracktrace.core.progress import Progress, silent
from cracktrace.datasets.folders import Sample
from cracktrace.metrics.tally import Tally
from cracktrace.segment.model import Model
from cracktrace.sources.mask import read_mask
from cracktrace.sources.pairing import MaskFolder

PROTOCOL = "pooled"
"""Counts pooled over a set at the photos' own size, from the masks that `inspect` reports."""

Predictor: TypeAlias = Callable[[Sample, Rgb], Mask]


def from_model(model: Model) -> Predictor:
    return lambda _, rgb: model.segment(rgb)


def from_folder(folder: Path, samples: Sequence[Sample]) -> Predictor:
    masks = MaskFolder(folder, [sample.photo for sample in samples])

    def predict(sample: Sample, rgb: Rgb) -> Mask:
        try:
            return read_mask(masks.mask_of(sample.photo), rgb.shape, may_be_full=True)
        except ImageError as error:
            raise ImageError(f"The prediction for {sample.photo.name}: {error}") from error

    return predict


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


def score(samples: Sequence[Sample], predict: Predictor, *, progress: Progress = silent) -> Tally:
    """Tally every sample. A score of the readable part alone would flatter, so none is given."""
    tally, faults = Tally(), []
    for done, sample in enumerate(samples, start=1):
        try:
            rgb, label = sample.load()
            tally.add(predict(sample, rgb), label)
        except ImageError as error:
            faults.append(str(error))
        progress(done, len(samples), sample.photo.name)
    if faults:
        raise CracktraceError(
            f"{len(faults)} of {len(samples)} images cannot be scored:\n  " + "\n  ".join(faults)
        )
    return tally
