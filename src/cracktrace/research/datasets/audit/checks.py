"""The audit: what is unreadable, odd, or shared between splits."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from cracktrace.core.progress import Progress, silent
from cracktrace.research.datasets.audit.likeness import find_near_duplicates
from cracktrace.research.datasets.audit.misplaced import LabelFits
from cracktrace.research.datasets.audit.statistics import (
    NEARLY_FULL_SHARE,
    SampleStatistics,
    gather_statistics,
)
from cracktrace.research.datasets.classes import check_mask_values
from cracktrace.research.datasets.empty_labels import explain_empty_label
from cracktrace.research.datasets.findings import DatasetFinding
from cracktrace.research.datasets.formats.drawing import ShapeLabel
from cracktrace.research.datasets.groups import group_of
from cracktrace.research.datasets.layout import SPLITS, Split
from cracktrace.research.datasets.reader import Dataset
from cracktrace.research.datasets.sample import DatasetSample
from cracktrace.sources.discovery import printable


@dataclass(frozen=True, slots=True)
class SplitFigures:
    """
    Attributes:
        crack_share: Crack pixels over all pixels.
        label_width_px: The median over photos of their labels' mean width.
    """

    split: Split | None
    photos: int
    with_cracks: int
    crack_free: int
    crack_share: float | None
    label_width_px: float | None
    formats: dict[str, int]


@dataclass(frozen=True, slots=True)
class Audit:
    """``alike`` holds each set of photos that are exact or near duplicates of one another."""

    statistics: dict[DatasetSample, SampleStatistics]
    alike: list[list[DatasetSample]]
    findings: list[DatasetFinding]

    @property
    def faults(self) -> list[DatasetFinding]:
        return [finding for finding in self.findings if finding.is_fault]

    def figures(self) -> list[SplitFigures]:
        parts = (
            {s: f for s, f in self.statistics.items() if s.split == n} for n in (*SPLITS, None)
        )
        return [_summarise_split(part) for part in parts if part]


def audit(
    datasets: Sequence[tuple[Dataset, re.Pattern[str] | None]], *, progress: Progress = silent
) -> Audit:
    """Read every photo and label of some sets, each given with its pattern for groups."""
    samples = [sample for dataset, _ in datasets for sample in dataset.samples]
    fits = LabelFits()
    statistics = dict(zip(samples, gather_statistics(samples, fits, progress), strict=True))
    findings = []
    for dataset, pattern in datasets:
        findings += dataset.findings
        findings += check_mask_values([(s, statistics[s].class_value) for s in dataset.samples])
        findings += _report_shared_groups(dataset.samples, pattern)
    findings += _check_labels(statistics)
    findings += fits.findings()
    alike = _group_duplicates(statistics)
    for photos in alike:
        findings += _report_duplicates(photos, statistics)
    return Audit(statistics, alike, sorted(findings, key=lambda finding: not finding.is_fault))


def _summarise_split(part: dict[DatasetSample, SampleStatistics]) -> SplitFigures:
    read = [statistics for statistics in part.values() if statistics.error is None]
    widths_px = [
        2 * statistics.crack_px2 / statistics.outline_px
        for statistics in read
        if statistics.outline_px
    ]
    area_px2 = sum(statistics.area_px2 for statistics in read)
    formats = Counter(
        sample.label.format_name if isinstance(sample.label, ShapeLabel) else "masks"
        for sample in part
        if sample.label is not None
    )
    return SplitFigures(
        split=next(iter(part)).split,
        photos=len(part),
        with_cracks=sum(statistics.crack_px2 > 0 for statistics in read),
        crack_free=sum(statistics.crack_px2 == 0 for statistics in read),
        crack_share=sum(statistics.crack_px2 for statistics in read) / area_px2 if read else None,
        label_width_px=median(widths_px) if widths_px else None,
        formats=dict(formats),
    )


def _check_labels(statistics: dict[DatasetSample, SampleStatistics]) -> Iterator[DatasetFinding]:
    labelled = [own for sample, own in statistics.items() if sample.label is not None]
    if labelled and not any(own.crack_px2 or own.error for own in labelled):
        yield DatasetFinding(
            "no-cracks", "No label holds a crack pixel. Check how they were exported."
        )
    for sample, own in statistics.items():
        path = printable(sample.photo.path)
        if own.error is not None:
            yield DatasetFinding(own.error_kind, own.error, split=sample.split)
        elif sample.label is not None and not own.crack_px2:
            doubt = explain_empty_label(sample)
            message = f"{path} has an empty label, so it counts as crack-free. {doubt}"
            yield DatasetFinding("empty-mask", message, False, (sample,))
        elif (share := own.crack_px2 / own.area_px2) > NEARLY_FULL_SHARE:
            yield DatasetFinding(
                "full-mask", f"{path} is labelled {share:.0%} crack.", False, (sample,)
            )


def _group_duplicates(
    statistics: dict[DatasetSample, SampleStatistics],
) -> list[list[DatasetSample]]:
    samples = [sample for sample, own in statistics.items() if own.thumbnail is not None]
    sets = DisjointSet(range(len(samples)))
    first_with: dict[str | None, int] = {}
    for number, sample in enumerate(samples):
        sets.merge(first_with.setdefault(statistics[sample].sha256, number), number)
    distinct = list(first_with.values())
    if distinct:
        for one, other in find_near_duplicates(
            np.array([statistics[samples[n]].thumbnail for n in distinct])
        ):
            sets.merge(distinct[one], distinct[other])
    return [[samples[n] for n in sorted(subset)] for subset in sets.subsets() if len(subset) > 1]


def _report_duplicates(
    photos: list[DatasetSample], statistics: dict[DatasetSample, SampleStatistics]
) -> Iterator[DatasetFinding]:
    """Pair each photo with one in a later split, or failing that with the set's first."""
    first_of = {_split(photo): photo for photo in reversed(photos)}
    copy_in = {(_split(photo), statistics[photo].sha256): photo for photo in reversed(photos)}
    for photo in photos:
        later = [s for s in SPLITS[SPLITS.index(_split(photo)) + 1 :] if s in first_of]
        split = later[-1] if later else _split(photo)
        other = copy_in.get((split, statistics[photo].sha256), photo)
        other = first_of[split] if other is photo else other
        if other is not photo:
            is_exact = statistics[photo].sha256 == statistics[other].sha256
            yield DatasetFinding(
                "duplicate" if is_exact else "near-duplicate",
                f"{_describe(photo)} {'is a copy of' if is_exact else 'shows the same as'} "
                f"{_describe(other)}.",
                is_fault=bool(later),
                samples=(photo, other),
            )


def _report_shared_groups(
    samples: list[DatasetSample], pattern: re.Pattern[str] | None
) -> Iterator[DatasetFinding]:
    groups: dict[str, dict[Split, DatasetSample]] = defaultdict(dict)
    stems: dict[str, set[str]] = defaultdict(set)
    for sample in samples:
        group = group_of(sample.photo.name, pattern)
        groups[group].setdefault(_split(sample), sample)
        stems[group].add(sample.photo.path.stem)
    for group, by_split in groups.items():
        examples = tuple(by_split[split] for split in SPLITS if split in by_split)
        # Many sets number each split from 1, so the same name alone suggests nothing.
        if len(examples) > 1 and (pattern or len(stems[group]) > 1):
            opening = "The group" if pattern else "Going by their names, the photo"
            yield DatasetFinding(
                "shared-group",
                f"{opening} {group} spans splits: {' and '.join(map(_describe, examples))}.",
                is_fault=pattern is not None,
                samples=examples,
            )


def _split(sample: DatasetSample) -> Split:
    return sample.split or "train"


def _describe(sample: DatasetSample) -> str:
    return sample.photo.name + (f" ({sample.split})" if sample.split else "")
