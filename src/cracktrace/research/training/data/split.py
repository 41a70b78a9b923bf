"""A recipe's photos: audited, and divided between training, validation and test."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from statistics import median
from typing import Any

from scipy.cluster.hierarchy import DisjointSet

from cracktrace.core.errors import UsageError
from cracktrace.core.progress import Progress, silent
from cracktrace.core.wording import counted, first_few
from cracktrace.research.datasets.audit.checks import Audit, audit
from cracktrace.research.datasets.boxes import Box, read_boxes
from cracktrace.research.datasets.findings import DatasetFinding, stop_on
from cracktrace.research.datasets.groups import group_of
from cracktrace.research.datasets.layout import SPLITS
from cracktrace.research.datasets.reader import Dataset, read_dataset
from cracktrace.research.datasets.sample import DatasetSample, fingerprint
from cracktrace.research.training.data.stored_split import record_split, restore_split
from cracktrace.research.training.recipe import Recipe, Source

_LEAKS = ("duplicate", "near-duplicate", "shared-group")
# With fewer groups than this, the names' common part is a site or a date, not a photo.
_MIN_GUESSED_GROUPS = 4


@dataclass(frozen=True)
class SplitSource:
    """``weights`` says how often a training sample is drawn, where that is not 1."""

    source: Source
    dataset: Dataset
    training: list[DatasetSample]
    validation: list[DatasetSample]
    test: list[DatasetSample] = field(default_factory=list)
    weights: dict[DatasetSample, float] = field(default_factory=dict)

    @cached_property
    def boxes(self) -> dict[DatasetSample, list[Box]]:
        if self.source.boxes is None:
            return {}
        return read_boxes(self.dataset.root / self.source.boxes.file, self.dataset.samples)

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.training + self.validation)

    @property
    def record(self) -> dict[str, list[str]]:
        return record_split(self.dataset, self.training, self.validation)


@dataclass(frozen=True, slots=True)
class TrainingData:
    root: Path
    splits: list[SplitSource]
    audit: Audit

    @property
    def training(self) -> list[DatasetSample]:
        return [sample for split in self.splits for sample in split.training]

    @property
    def validation(self) -> list[DatasetSample]:
        return [sample for split in self.splits for sample in split.validation]

    @property
    def typical_side_px(self) -> float:
        """The side of a square as large as the median training photo."""
        return float(median(self.audit.statistics[s].area_px2 for s in self.training) ** 0.5)

    @property
    def leaks(self) -> list[DatasetFinding]:
        """The duplicates, and crops of one photo, that the set's own splits share."""
        return [
            finding
            for finding in self.audit.findings
            if finding.kind in _LEAKS and len({s.split or "train" for s in finding.samples}) > 1
        ]

    def with_cracks(self, samples: Sequence[DatasetSample]) -> int:
        return sum(self.audit.statistics[sample].crack_px2 > 0 for sample in samples)


def load_training_data(
    root: Path,
    recipe: Recipe,
    *,
    earlier: dict[str, Any] | None = None,
    progress: Progress = silent,
    warn: Callable[[str], None] = lambda _: None,
) -> TrainingData:
    """Read every sample now, so that a bad file does not stop the run an hour in.

    Args:
        earlier: The metadata of a checkpoint. A run that is carried on keeps its split.
    """
    datasets = [_read_source(root, source) for source in recipe.sources]
    _stop_on_faults(root, [finding for dataset in datasets for finding in dataset.findings])
    patterns = (source.group_pattern for source in recipe.sources)
    checked = audit(list(zip(datasets, patterns, strict=True)), progress=progress)
    _stop_on_faults(root, checked.findings)
    _warn(checked, warn)

    splits = []
    for number, (dataset, source) in enumerate(zip(datasets, recipe.sources, strict=True)):
        if earlier is None:
            splits.append(_split(dataset, source, checked, warn))
        else:
            training, validation = restore_split(earlier, number, dataset, source)
            splits.append(SplitSource(source, dataset, training, validation, dataset.part("test")))
    if earlier is None and not recipe.official_split:
        splits = _drop_leaks(splits, checked, warn)
    data = TrainingData(root, splits, checked)
    if recipe.official_split and (leaks := [leak.message.rstrip(".") for leak in data.leaks]):
        warn(
            f"The split is kept as it is, with {counted(len(leaks), 'leak')}: "
            f"{first_few(leaks, 5)}."
        )
    has_boxes = sum(len(split.boxes) for split in splits) > 0  # A bad table thus stops it now.
    is_marked = has_boxes or any(source.labels == "classes" for source in recipe.sources)
    if not is_marked and not data.with_cracks(data.training):
        raise UsageError("No training mask holds a crack pixel. Run 'cracktrace audit' on the set.")
    return data


def _read_source(root: Path, source: Source) -> Dataset:
    # Beside boxes, a photo needs no mask.
    rules = replace(source.reading, unpaired="crack-free") if source.boxes else source.reading
    dataset = read_dataset(
        root / source.folder,
        rules,
        crack_free=source.labels in ("model", "classes"),
        red_strokes=source.labels == "red-strokes",
    )
    findings = [one for one in dataset.findings if not (source.boxes and one.kind == "unpaired")]
    return replace(dataset, findings=findings)


def _stop_on_faults(root: Path, findings: Sequence[DatasetFinding]) -> None:
    stopping = (
        finding
        for finding in findings
        if finding.is_fault
        and finding.kind not in (*_LEAKS, "no-cracks")
        and finding.split != "test"
    )
    stop_on(stopping, f"The data set {root} cannot be used:")


def _warn(checked: Audit, warn: Callable[[str], None]) -> None:
    by_kind: dict[str, list[str]] = {}
    # A folder that one source skips may be read as another source.
    read = {sample.photo.path.parent for sample in checked.statistics}
    for finding in checked.findings:
        if finding.folder not in read and finding.kind not in (
            "duplicate",
            "near-duplicate",
            "no-cracks",
        ):
            by_kind.setdefault(finding.kind, []).append(finding.message)
    for messages in by_kind.values():
        for message in messages[:5]:
            warn(f"Warning: {message}")
        if len(messages) > 5:
            warn(f"Warning: {len(messages) - 5:,} more of this kind; 'cracktrace audit' lists all.")


def _split(
    dataset: Dataset, source: Source, checked: Audit, warn: Callable[[str], None]
) -> SplitSource:
    training, validation, test = map(dataset.part, SPLITS)
    training += dataset.part(None)
    if not training:  # Some tools export everything under one split's name.
        used = "validation" if validation else "test"
        warn(f"{dataset.root} has no training split, so its {used} split is trained on.")
        training, validation, test = (validation, [], test) if validation else (test, [], [])
    if not validation and source.validation_share:
        held_out = _hold_out(training, source, checked)
        validation = [sample for sample in training if sample in held_out]
        training = [sample for sample in training if sample not in held_out]
    if not source.is_scored:  # Without masks they cannot be scored.
        validation = [sample for sample in validation if sample.label is not None]
    return SplitSource(source, dataset, training, validation, test)


def _hold_out(samples: list[DatasetSample], source: Source, checked: Audit) -> set[DatasetSample]:
    """Hold out whole groups, with and without cracks, picked by a hash of their names."""
    groups = {sample: group_of(sample.photo.name, source.group_pattern) for sample in samples}
    if source.group_pattern is None and len(set(groups.values())) < _MIN_GUESSED_GROUPS:
        groups = {sample: sample.photo.name for sample in samples}
    joined = DisjointSet(groups.values())
    for photos in checked.alike:
        own = [groups[photo] for photo in photos if photo in groups]
        for group in own:
            joined.merge(own[0], group)
    clusters: dict[str, list[DatasetSample]] = {}
    for sample in sorted(samples, key=lambda s: hashlib.sha256(groups[s].encode()).digest()):
        clusters.setdefault(joined[groups[sample]], []).append(sample)

    held_out: set[DatasetSample] = set()
    for has_crack in (True, False):
        kind = [
            cluster
            for cluster in clusters.values()
            if any(checked.statistics[sample].crack_px2 for sample in cluster) == has_crack
        ]
        count = min(max(1, round(source.validation_share * len(kind))), len(kind) - 1)
        # One large group must not take most of the photos away from training.
        room = max(
            2 * source.validation_share * sum(map(len, kind)), min(map(len, kind), default=0)
        )
        for cluster in kind:
            if count > 0 and len(cluster) <= room:
                held_out.update(cluster)
                count, room = count - 1, room - len(cluster)
    return held_out


def _drop_leaks(
    splits: list[SplitSource], checked: Audit, warn: Callable[[str], None]
) -> list[SplitSource]:
    scored = {sample for split in splits for sample in split.validation + split.test}
    leaks = {p for photos in checked.alike if not scored.isdisjoint(photos) for p in photos}
    names = [s.photo.name for split in splits for s in split.training if s in leaks]
    if not names:
        return splits
    warn(
        f"Left out {counted(len(names), 'training photo')} with a duplicate in the validation or "
        f"test split: {first_few(names)}."
    )
    return [replace(s, training=[one for one in s.training if one not in leaks]) for s in splits]
