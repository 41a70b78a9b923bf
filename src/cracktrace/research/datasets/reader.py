"""The one reader of data sets, in any layout and label format."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from cracktrace.core.errors import ImageError, UsageError
from cracktrace.core.wording import first_few
from cracktrace.research.datasets.class_maps import ClassMaps
from cracktrace.research.datasets.classes import check_classes
from cracktrace.research.datasets.contents import (
    DatasetFile,
    FolderContents,
    list_contents,
    read_listed_names,
)
from cracktrace.research.datasets.findings import DatasetFinding, stop_on
from cracktrace.research.datasets.formats.yolo import YoloFolders
from cracktrace.research.datasets.layout import SPLITS, LayoutPosition, Split, meaning_of
from cracktrace.research.datasets.matching import Matches, match_labels, pair_files
from cracktrace.research.datasets.photo_finder import PhotoFinder
from cracktrace.research.datasets.rules import LabelRules
from cracktrace.research.datasets.sample import DatasetSample
from cracktrace.sources.discovery import PhotoFile, find_photos, printable
from cracktrace.sources.pairing import is_named_as_mask


@dataclass(frozen=True, slots=True)
class Dataset:
    """The samples that could be paired, and what was found on the way. No picture is opened."""

    root: Path
    samples: list[DatasetSample]
    findings: list[DatasetFinding]

    def part(self, *splits: Split | None) -> list[DatasetSample]:
        return [sample for sample in self.samples if sample.split in splits]

    def to_score(
        self, split: Split | Literal["all"] | None, warn: Callable[[str], None]
    ) -> list[DatasetSample]:
        """Return a split's samples, by default the last split's. Faults in it stop the caller."""
        present = [name for name in SPLITS if self.part(name)]
        if (
            split is None
            and len({sample.split for sample in self.samples}) > 1
            and present[-1] != "train"
        ):
            split = present[-1]
            warn(f"Scoring the {split} split of {printable(self.root)}. `split` names another.")
        is_whole = split in (None, "all")
        own = [f for f in self.findings if is_whole or f.split in (None, split)]
        stop_on(
            (f for f in own if f.is_fault), f"The data set {printable(self.root)} cannot be used:"
        )
        for finding in own:
            warn(finding.message)
        samples = [sample for sample in self.samples if is_whole or sample.split == split]
        if not samples:
            raise UsageError(f"{self.root} has no {split} split.")
        if len({sample.split for sample in samples}) > 1:  # Names may repeat between splits.
            return _name_samples(samples, Path(os.path.abspath(self.root)), by_split=False)
        return samples


def read_dataset(
    folder: Path,
    rules: LabelRules | None = None,
    *,
    crack_free: bool = False,
    red_strokes: bool = False,
) -> Dataset:
    """List a data set's samples.

    A photo without a label counts as crack-free only where its folder's name says so, or the
    caller does with ``crack_free`` or the rules.
    """
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder.")
    root, rules = Path(os.path.abspath(folder)), rules or LabelRules()
    if crack_free or meaning_of(folder.resolve().name)[1] == "crack-free":
        found = find_photos([root], skip_folder=_never_crack_free)
        photos = (photo for photo in found.photos if not is_named_as_mask(photo.name))
        dataset = Dataset(folder, [DatasetSample(photo, None) for photo in photos], [])
    else:
        try:
            samples, findings = _read(root, rules)
        except ImageError as error:
            raise UsageError(f"{folder}: {error}") from error
        samples = [replace(sample, red_strokes=red_strokes) for sample in samples]
        dataset = Dataset(folder, samples, [*findings, *check_classes(samples)])
    if not dataset.samples and not any(finding.is_fault for finding in dataset.findings):
        raise UsageError(
            f"{folder} holds no labelled photos. A data set has photos with masks, or with "
            "a labelling tool's export; or crack-free photos in uncracked/. Name the "
            "folder that holds both the photos and their labels; boxes are no labels. "
            + " ".join(finding.message for finding in dataset.findings[:5])
        )
    return dataset


def _read(root: Path, rules: LabelRules) -> tuple[list[DatasetSample], list[DatasetFinding]]:
    yolo = YoloFolders(root)
    declared_splits = yolo.settings(root).splits
    contents = list_contents(root, declared_splits)
    matches = match_labels(contents, yolo)
    labelled = [photo for photo in contents.photos if photo.path in matches.labels]
    edges, spare_edges = pair_files(labelled, contents.edges, matches)
    matches.left_over += spare_edges
    # A folder of this name may hold discarded photos, so unmatched files are not a fault.
    rejected, _ = pair_files(
        labelled, [f for f in contents.rejected if f.path.suffix == ".png"], Matches()
    )
    listed, class_maps = _read_split_lists(contents), ClassMaps(root)
    # A folder named cracked/ with no label at all is of a set for classifying.
    is_cracked_labelled = any(photo.place.role == "cracked" for photo in labelled)

    samples, unlabelled = [], []
    for photo in contents.photos:
        labels = matches.labels.get(photo.path, {})
        if not labels and photo.place.role != "crack-free":
            if photo.path in matches.undecided:
                continue
            if photo.place.role == "cracked" and not is_cracked_labelled:
                contents.passed_over[photo.path.parent] += 1
                continue
            unlabelled.append(photo)
            if rules.unpaired != "crack-free":
                continue
        declared = (declared_splits.get(folder) for folder in photo.path.parents)
        by_folder = photo.place.split or next(filter(None, declared), None)
        by_name = listed.get(photo.path)
        splits = [by_folder] if by_folder else list(filter(None, labels)) or by_name
        for split in splits or (None,):
            label = labels.get(split) or next(iter(labels.values()), None)
            edge_path = edges[photo.path].path if photo.path in edges else None
            rejected_path = rejected[photo.path].path if photo.path in rejected else None
            samples.append(
                DatasetSample(
                    PhotoFile("", photo.path),
                    label,
                    edge_path,
                    split,
                    rules,
                    rejected_path=rejected_path,
                    class_map=class_maps.above(label.parent) if isinstance(label, Path) else None,
                )
            )
    if not any((matches.labels, matches.left_over, matches.findings, contents.foreign, samples)):
        return [], list(_report_unpaired(contents, matches, [], rules))
    return _name_samples(samples, root), [
        *matches.findings,
        *_report_unpaired(contents, matches, unlabelled, rules),
    ]


def _read_split_lists(contents: FolderContents) -> dict[Path, list[Split]]:
    finder = PhotoFinder(contents.photos if contents.split_lists else [])
    splits: dict[Path, list[Split]] = {}
    for name, split in read_listed_names(contents.split_lists):
        for photo in finder.find(name, LayoutPosition()):
            if split not in splits.setdefault(photo.path, []):
                splits[photo.path].append(split)
    return splits


def _report_unpaired(
    contents: FolderContents, matches: Matches, unlabelled: list[DatasetFile], rules: LabelRules
) -> Iterator[DatasetFinding]:
    stops = rules.unpaired == "stop"
    for kind, paths in contents.foreign.items() if unlabelled or not contents.photos else ():
        names = first_few([printable(path) for path in paths], 3)
        split = unlabelled[0].place.split if unlabelled and matches.labels else None
        yield DatasetFinding(
            "unreadable", f"Not read: {names}: {kind.name}. {kind.advice}", stops, split=split
        )
    advice = {
        "stop": "If it has no crack, move it to uncracked/ or pass `unpaired` crack-free; "
        "to leave it out, pass `unpaired` skip.",
        "skip": "It is left out.",
        "crack-free": "It is taken as crack-free.",
    }[rules.unpaired]
    for photo in unlabelled:
        message = f"{printable(photo.path)} has no label. {advice}"
        yield DatasetFinding("unpaired", message, stops, split=photo.place.split)
    for file in matches.left_over:
        advice = "To leave it out, pass `unpaired` skip." if stops else "It is left out."
        message = f"{printable(file.path)} has no photo, or is a second label of one. {advice}"
        yield DatasetFinding("unpaired", message, stops, split=file.place.split)
    if contents.unused:
        names = first_few([printable(file.path) for file in contents.unused], 5)
        message = f"Overlays and predictions are not read as labels here: {names}."
        yield DatasetFinding("passed-over", message, is_fault=False)
    for folder, count in contents.passed_over.items():
        message = (
            f"The pictures in {printable(folder)} ({count:,}) are not read as part of the set."
        )
        yield DatasetFinding("passed-over", message, is_fault=False, folder=folder)


def _name_samples(
    samples: list[DatasetSample], root: Path, *, by_split: bool = True
) -> list[DatasetSample]:
    """Name each photo by its path below the folder that holds all the photos of its split."""
    folders: dict[Split | None, set[Path]] = {}
    for sample in samples:
        folders.setdefault(sample.split if by_split else None, set()).add(sample.photo.path.parent)
    bases = {}
    for split, own in folders.items():
        base = Path(os.path.commonpath(list(own)))
        while base != root and not any(meaning_of(base.name)):
            base = base.parent
        bases[split] = base
    names = (
        printable(s.photo.path.relative_to(bases[s.split if by_split else None]).as_posix())
        for s in samples
    )
    return [
        replace(sample, photo=PhotoFile(name, sample.photo.path))
        for sample, name in zip(samples, names, strict=True)
    ]


def _never_crack_free(folder: Path) -> bool:
    return meaning_of(folder.name)[1] == "cracked" or folder.name.casefold() == "masks"
