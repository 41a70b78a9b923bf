"""A recipe's photos, divided between training and validation."""

import hashlib
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

from cracktrace.core.errors import UsageError
from cracktrace.datasets.folders import Sample, read_dataset, split_folder
from cracktrace.training.recipe import Source


@dataclass(frozen=True, slots=True)
class SplitSource:
    source: Source
    training: list[Sample]
    validation: list[Sample]


def split_source(root: Path, source: Source) -> SplitSource:
    """Use the validation folder, or hold out whole groups, picked by a hash of their names."""
    folder = root / source.folder
    read = partial(read_dataset, red_strokes=source.labels == "red-strokes")
    samples = read(split_folder(folder, "train") or folder)
    if validation := split_folder(folder, "validation"):
        return SplitSource(source, samples, read(validation))
    held_out: set[str] = set()
    for is_labelled in (True, False):
        groups = {_group(s, source) for s in samples if (s.mask_path is not None) == is_labelled}
        count = round(source.validation_share * len(groups))
        count = min(max(count, source.validation_share > 0), len(groups) - 1)
        ranked = sorted(groups, key=lambda group: hashlib.sha256(group.encode()).digest())
        held_out.update(ranked[: max(count, 0)])
    return SplitSource(
        source,
        training=[sample for sample in samples if _group(sample, source) not in held_out],
        validation=[sample for sample in samples if _group(sample, source) in held_out],
    )


def check_labels(splits: list[SplitSource]) -> float:
    """Read every sample now, so that a bad file does not stop the run an hour in.

    Returns:
        The side, in pixels, of a square as large as the median training photo.
    """
    has_crack, areas_px2 = False, []
    for split in splits:
        for sample in split.validation:
            sample.load()
        for sample in split.training:
            _, mask = sample.load()
            sample.load_edges(mask.shape)
            has_crack |= bool(mask.any())
            areas_px2.append(mask.size)
    if not has_crack:
        raise UsageError("No training mask holds a crack pixel. Cracks must be light on black.")
    return float(median(areas_px2) ** 0.5)


def _group(sample: Sample, source: Source) -> str:
    match = source.group_pattern.search(sample.photo.name)
    return match.group() if match else sample.photo.name
