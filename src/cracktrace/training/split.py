"""A recipe's photos, divided between training and validation."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from cracktrace.core.errors import UsageError
from cracktrace.datasets.folders import Sample, read_dataset
from cracktrace.training.recipe import Source


@dataclass(frozen=True, slots=True)
class SplitSource:
    source: Source
    training: list[Sample]
    validation: list[Sample]


def split_source(root: Path, source: Source) -> SplitSource:
    """Hold out whole groups, picked by a hash of their names so that every run agrees."""
    samples = read_dataset(root / source.folder)
    held_out: set[str] = set()
    for is_labelled in (True, False):
        groups = {_group(s, source) for s in samples if (s.mask_path is not None) == is_labelled}
        count = min(round(source.validation_share * len(groups)), len(groups) - 1)
        ranked = sorted(groups, key=lambda group: hashlib.sha256(group.encode()).digest())
        held_out.update(ranked[: max(count, 0)])
    return SplitSource(
        source,
        training=[sample for sample in samples if _group(sample, source) not in held_out],
        validation=[sample for sample in samples if _group(sample, source) in held_out],
    )


def check_labels(splits: list[SplitSource]) -> None:
    """Read every sample once, so that a bad file stops the run now and not an hour in."""
    has_crack = False
    for split in splits:
        for sample in split.validation:
            sample.load()
        for sample in split.training:
            has_crack |= bool(sample.load()[1].any())
    if not has_crack:
        raise UsageError("No training mask holds a crack pixel. Cracks must be light on black.")


def _group(sample: Sample, source: Source) -> str:
    match = source.group_pattern.search(sample.photo.name)
    return match.group() if match else sample.photo.name
