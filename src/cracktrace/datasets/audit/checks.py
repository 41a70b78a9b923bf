"""The audit: what is unreadable, odd, or shared between splits."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from cracktrace.core.progress import Progress, silent
from cracktrace.datasets.audit.facts import NEARLY_FULL_SHARE, Facts, gather_facts
from cracktrace.datasets.audit.likeness import near_duplicates
from cracktrace.datasets.audit.misplaced import LabelFits
from cracktrace.datasets.classes import value_findings
from cracktrace.datasets.empty_labels import doubt_about
from cracktrace.datasets.findings import Finding
from cracktrace.datasets.formats.drawing import Drawing
from cracktrace.datasets.groups import group_of
from cracktrace.datasets.layout import SPLITS, Split
from cracktrace.datasets.reader import Dataset
from cracktrace.datasets.sample import Sample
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

    facts: dict[Sample, Facts]
    alike: list[list[Sample]]
    findings: list[Finding]

    @property
    def faults(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.is_fault]

    def figures(self) -> list[SplitFigures]:
        parts = ({s: f for s, f in self.facts.items() if s.split == n} for n in (*SPLITS, None))
        return [_figures(part) for part in parts if part]


def audit(
    datasets: Sequence[tuple[Dataset, re.Pattern[str] | None]], *, progress: Progress = silent
) -> Audit:
    """Read every photo and label of some sets, each given with its pattern for groups."""
    samples = [sample for dataset, _ in datasets for sample in dataset.samples]
    fits = LabelFits()
    facts = dict(zip(samples, gather_facts(samples, fits, progress), strict=True))
    findings = []
    for dataset, pattern in datasets:
        findings += dataset.findings
        findings += value_findings([(s, facts[s].class_value) for s in dataset.samples])
        findings += _shared_groups(dataset.samples, pattern)
    findings += _label_findings(facts)
    findings += fits.findings()
    alike = _alike(facts)
    for photos in alike:
        findings += _duplicates(photos, facts)
    return Audit(facts, alike, sorted(findings, key=lambda finding: not finding.is_fault))


def _figures(part: dict[Sample, Facts]) -> SplitFigures:
    read = [facts for facts in part.values() if facts.error is None]
    widths_px = [2 * facts.crack_px2 / facts.outline_px for facts in read if facts.outline_px]
    area_px2 = sum(facts.area_px2 for facts in read)
    formats = Counter(
        sample.label.format_name if isinstance(sample.label, Drawing) else "masks"
        for sample in part
        if sample.label is not None
    )
    return SplitFigures(
        split=next(iter(part)).split,
        photos=len(part),
        with_cracks=sum(facts.crack_px2 > 0 for facts in read),
        crack_free=sum(facts.crack_px2 == 0 for facts in read),
        crack_share=sum(facts.crack_px2 for facts in read) / area_px2 if read else None,
        label_width_px=median(widths_px) if widths_px else None,
        formats=dict(formats),
    )


def _label_findings(facts: dict[Sample, Facts]) -> Iterator[Finding]:
    labelled = [own for sample, own in facts.items() if sample.label is not None]
    if labelled and not any(own.crack_px2 or own.error for own in labelled):
        yield Finding("no-cracks", "No label holds a crack pixel. Check how they were exported.")
    for sample, own in facts.items():
        path = printable(sample.photo.path)
        if own.error is not None:
            yield Finding(own.error_kind, own.error, split=sample.split)
        elif sample.label is not None and not own.crack_px2:
            message = (
                f"{path} has an empty label, so it counts as crack-free. {doubt_about(sample)}"
            )
            yield Finding("empty-mask", message, False, (sample,))
        elif (share := own.crack_px2 / own.area_px2) > NEARLY_FULL_SHARE:
            yield Finding("full-mask", f"{path} is labelled {share:.0%} crack.", False, (sample,))


def _alike(facts: dict[Sample, Facts]) -> list[list[Sample]]:
    samples = [sample for sample, own in facts.items() if own.thumbnail is not None]
    sets = DisjointSet(range(len(samples)))
    first_with: dict[str | None, int] = {}
    for number, sample in enumerate(samples):
        sets.merge(first_with.setdefault(facts[sample].sha256, number), number)
    distinct = list(first_with.values())
    if distinct:
        for one, other in near_duplicates(
            np.array([facts[samples[n]].thumbnail for n in distinct])
        ):
            sets.merge(distinct[one], distinct[other])
    return [[samples[n] for n in sorted(subset)] for subset in sets.subsets() if len(subset) > 1]


def _duplicates(photos: list[Sample], facts: dict[Sample, Facts]) -> Iterator[Finding]:
    """Pair each photo with one in a later split, or failing that with the set's first."""
    first_of = {_split(photo): photo for photo in reversed(photos)}
    copy_in = {(_split(photo), facts[photo].sha256): photo for photo in reversed(photos)}
    for photo in photos:
        later = [s for s in SPLITS[SPLITS.index(_split(photo)) + 1 :] if s in first_of]
        split = later[-1] if later else _split(photo)
        other = copy_in.get((split, facts[photo].sha256), photo)
        other = first_of[split] if other is photo else other
        if other is not photo:
            is_exact = facts[photo].sha256 == facts[other].sha256
            yield Finding(
                "duplicate" if is_exact else "near-duplicate",
                f"{_described(photo)} {'is a copy of' if is_exact else 'shows the same as'} "
                f"{_described(other)}.",
                is_fault=bool(later),
                samples=(photo, other),
            )


def _shared_groups(samples: list[Sample], pattern: re.Pattern[str] | None) -> Iterator[Finding]:
    groups: dict[str, dict[Split, Sample]] = defaultdict(dict)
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
            yield Finding(
                "shared-group",
                f"{opening} {group} spans splits: {' and '.join(map(_described, examples))}.",
                is_fault=pattern is not None,
                samples=examples,
            )


def _split(sample: Sample) -> Split:
    return sample.split or "train"


def _described(sample: Sample) -> str:
    return sample.photo.name + (f" ({sample.split})" if sample.split else "")
