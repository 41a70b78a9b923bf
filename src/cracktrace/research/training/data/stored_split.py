"""The split that a checkpoint was trained under."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cracktrace.research.datasets.reader import Dataset
from cracktrace.research.datasets.sample import DatasetSample
from cracktrace.research.training.recipe import Source
from cracktrace.sources.discovery import printable


def record_split(
    dataset: Dataset, training: Sequence[DatasetSample], validation: Sequence[DatasetSample]
) -> dict[str, list[str]]:
    """Name one source's photos by their part in the run."""
    used = {*training, *validation}
    unused = [sample for sample in dataset.samples if sample not in used]
    parts = {"training": training, "validation": validation, "unused": unused}
    return {key: [_name(sample, dataset.root) for sample in part] for key, part in parts.items()}


def restore_split(
    metadata: dict[str, Any], source_number: int, dataset: Dataset, source: Source
) -> tuple[list[DatasetSample], list[DatasetSample]]:
    """Return one source's training and validation samples.

    A photo that has come or gone since changes them, and with them the run's identity.
    """
    if metadata["format_version"] == 1:
        return _split_of_version_1(dataset, source)
    samples = {_name(sample, dataset.root): sample for sample in dataset.samples}
    record = metadata["splits"][min(source_number, len(metadata["splits"]) - 1)]
    training, validation, _ = (
        [samples.pop(name) for name in record[key] if name in samples]
        for key in ("training", "validation", "unused")
    )
    return training + [sample for sample in samples.values() if sample.split != "test"], validation


def _name(sample: DatasetSample, folder: Path) -> str:
    below = sample.photo.path.relative_to(os.path.abspath(folder))
    return f"{sample.split}:{printable(below.as_posix())}"


def _split_of_version_1(
    dataset: Dataset, source: Source
) -> tuple[list[DatasetSample], list[DatasetSample]]:
    """Version 1 did not store its split, so work it out as that version did."""

    def in_order(samples: list[DatasetSample]) -> list[DatasetSample]:
        return sorted(samples, key=lambda sample: sample.label is None)

    def group(sample: DatasetSample) -> str:
        match = source.group_pattern and source.group_pattern.search(sample.photo.name)
        return match.group() if match else sample.photo.name

    samples = in_order(dataset.part("train") or dataset.part(None))
    if validation := dataset.part("validation"):
        return samples, in_order(validation)
    held_out: set[str] = set()
    for is_labelled in (True, False):
        groups = {group(s) for s in samples if (s.label is not None) == is_labelled}
        count = round(source.validation_share * len(groups))
        count = min(max(count, source.validation_share > 0), len(groups) - 1)
        ranked = sorted(groups, key=lambda name: hashlib.sha256(name.encode()).digest())
        held_out.update(ranked[: max(count, 0)])
    return (
        [sample for sample in samples if group(sample) not in held_out],
        [sample for sample in samples if group(sample) in held_out],
    )
