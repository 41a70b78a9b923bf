"""Giving each photo its label, by name, and naming all that is left over."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cracktrace.core.errors import ImageError
from cracktrace.core.names import fold_case, stem_of
from cracktrace.core.wording import first_few
from cracktrace.research.datasets.contents import DatasetFile, FolderContents
from cracktrace.research.datasets.findings import DatasetFinding
from cracktrace.research.datasets.formats.drawing import ShapeLabel
from cracktrace.research.datasets.formats.files import read_shape_labels
from cracktrace.research.datasets.formats.foreign import ForeignFormat
from cracktrace.research.datasets.formats.label_studio import name_before_upload
from cracktrace.research.datasets.formats.yolo import YoloFolders
from cracktrace.research.datasets.layout import LayoutPosition, Split, split_named_in
from cracktrace.research.datasets.mask_files import shows_photo
from cracktrace.research.datasets.photo_finder import PhotoFinder
from cracktrace.sources.discovery import PhotoFile, printable
from cracktrace.sources.pairing import MaskFolder, NoMaskError, mask_kind, photo_stems

_OVERLAY_ENDING = re.compile(r"[_\-. ](overlay|vis|viz|visuali[sz]ation|preview|blend(ed)?)$")


@dataclass(slots=True)
class Matches:
    """
    Attributes:
        labels: Per photo, its label in each split that claims it. None is no split.
        left_over: Label files that belong to no photo.
        undecided: Photos of which a finding says why they have no label.
    """

    labels: dict[Path, dict[Split | None, Path | ShapeLabel]] = field(default_factory=dict)
    left_over: list[DatasetFile] = field(default_factory=list)
    undecided: set[Path] = field(default_factory=set)
    findings: list[DatasetFinding] = field(default_factory=list)


def match_labels(contents: FolderContents, yolo: YoloFolders) -> Matches:
    """Pair masks first, then shapes, then strokes over the photo.

    A LabelMe file that has no photo but holds one is added to the contents' photos.
    """
    matches = Matches()

    def find_unlabelled() -> list[DatasetFile]:
        wanting = (photo for photo in contents.photos if photo.place.role != "crack-free")
        return [photo for photo in wanting if photo.path not in matches.labels]

    masks, overlays, predictions = _sort_pictures(contents)
    _match_pictures(contents, masks, matches)
    unreadable = []
    if find_unlabelled() or not matches.labels:
        unreadable = _match_shapes(contents, yolo, matches)
    _match_pictures(contents, overlays, matches)
    if matches.labels:
        contents.unused += predictions
    else:
        _match_pictures(contents, predictions, matches)
    _set_overlays_aside(contents, matches)

    # If every photo has its label, an unreadable file is not a label.
    is_missed = bool(find_unlabelled()) or not contents.photos
    matches.findings += [DatasetFinding("unreadable", message, is_missed) for message in unreadable]
    return matches


def pair_files(
    photos: Sequence[DatasetFile], files: Sequence[DatasetFile], matches: Matches
) -> tuple[dict[Path, DatasetFile], list[DatasetFile]]:
    """Return each photo's file, and the files that no photo has. Doubts go into ``matches``."""
    found: dict[Path, DatasetFile] = {}
    by_path = {file.path: file for file in files}
    spare = [PhotoFile(file.key, file.path) for file in files]
    # Crack-free photos need no label, so they are matched last, with the labels left over.
    for is_crack_free in (False, True):
        own = [
            PhotoFile(photo.key, photo.path)
            for photo in (photos if spare else ())
            if (photo.place.role == "crack-free") == is_crack_free
        ]
        folder = MaskFolder(spare, own)
        for photo in own:
            try:
                found[photo.path] = by_path[folder.mask_of(photo)]
            except NoMaskError:
                continue
            except ImageError as error:
                if photo.path not in matches.labels:
                    matches.undecided.add(photo.path)
                    message = f"{printable(photo.path)}: {error}"
                    matches.findings.append(DatasetFinding("unpaired", message))
        spare = folder.unused()
    return found, [by_path[file.path] for file in spare]


def _sort_pictures(
    contents: FolderContents,
) -> tuple[list[DatasetFile], list[DatasetFile], list[DatasetFile]]:
    """Return the masks, the pictures that show a photo, and those named as predictions."""
    stems = photo_stems(photo.name for photo in contents.photos)
    # Pictures are opened only where a photo may have a choice of labels.
    found, _ = pair_files(contents.photos, contents.masks, Matches())
    has_rivals = bool(contents.shape_files) or len(found) < len(contents.masks)
    masks, overlays, predictions = [], [], []
    for file in contents.masks:
        if mask_kind(file.name, stems) == "prediction":
            predictions.append(file)
        elif has_rivals and shows_photo(file.path):
            overlays.append(file)
        else:
            masks.append(file)
    return masks, overlays, predictions


def _set_overlays_aside(contents: FolderContents, matches: Matches) -> None:
    """An unpaired a_overlay.jpg is neither a photo nor a label, if photo a has its label."""
    stems = photo_stems(photo.name for photo in contents.photos if photo.path in matches.labels)

    def is_overlay(file: DatasetFile) -> bool:
        stem, count = _OVERLAY_ENDING.subn("", fold_case(stem_of(file.name)))
        return count > 0 and stem in stems and file.path not in matches.labels

    for files in (contents.photos, matches.left_over):
        contents.unused += filter(is_overlay, files)
        files[:] = [file for file in files if not is_overlay(file)]


def _match_pictures(contents: FolderContents, files: list[DatasetFile], matches: Matches) -> None:
    found, left_over = pair_files(contents.photos, files, matches)
    matches.left_over += left_over
    for photo, file in found.items():
        if photo in matches.labels or photo in matches.undecided:
            contents.unused.append(file)
        else:
            matches.labels[photo] = {None: file.path}


def _match_shapes(contents: FolderContents, yolo: YoloFolders, matches: Matches) -> list[str]:
    """Pair files of one photo's shapes, then those that list many. Return why some are unread."""
    singles: dict[str, dict[DatasetFile, ShapeLabel]] = {".json": {}, ".txt": {}, ".xml": {}}
    listed: list[tuple[DatasetFile, ShapeLabel]] = []
    stems = photo_stems(photo.name for photo in contents.photos)
    unreadable, damaged = [], []
    for file in contents.shape_files:
        suffix = file.path.suffix.lower()
        has_photo = fold_case(stem_of(file.name)) in stems
        if (
            suffix == ".txt"
            and not has_photo
            and file.place.role != "masks"
            and not name_before_upload(file.name)
        ):
            continue
        try:
            content = read_shape_labels(file.path, yolo)
        except ImageError as error:
            unreadable.append(f"{printable(file.path.parent)}: {error}")
            damaged.append(file)
            continue
        if isinstance(content, ForeignFormat):
            contents.foreign[content].append(file.path)
        elif isinstance(content, ShapeLabel):
            singles[suffix][file] = content
        else:
            listed += [(file, drawing) for drawing in content]
    matches.undecided.update(pair_files(contents.photos, damaged, Matches())[0])

    finder = PhotoFinder(contents.photos)
    for drawings in singles.values():
        _match_singles(contents, drawings, finder, matches)
    _match_listed(listed, finder, matches)
    return unreadable


def _match_singles(
    contents: FolderContents,
    drawings: dict[DatasetFile, ShapeLabel],
    finder: PhotoFinder,
    matches: Matches,
) -> None:
    found, left_over = pair_files(contents.photos, list(drawings), matches)
    for photo, file in found.items():
        matches.labels.setdefault(photo, {None: drawings[file]})
    for file in left_over:
        drawing = drawings[file]
        named = finder.find(drawing.photo_name or stem_of(file.name), file.place)
        if len(named) == 1 and named[0].path not in matches.labels:
            matches.labels[named[0].path] = {None: drawing}
        elif drawing.holds_photo and not named:
            contents.photos.append(file)
            matches.labels[file.path] = {None: drawing}
        else:
            matches.left_over.append(file)


def _match_listed(
    listed: list[tuple[DatasetFile, ShapeLabel]], finder: PhotoFinder, matches: Matches
) -> None:
    settled = set(matches.labels)
    missing: dict[Path, list[str]] = defaultdict(list)
    # Names that could mean the same photos share one list of them.
    crowds: dict[int, Sequence[DatasetFile]] = {}
    for file, drawing in listed:
        split = split_named_in(drawing.subset) or file.place.split
        place = LayoutPosition(split, None, file.place.below)
        photos = finder.find(drawing.photo_name, place, drawing.subset)
        if not photos:
            missing[file.path].append(drawing.photo_name)
        elif len(photos) > 1:
            crowds[id(photos)] = photos
            both = " or ".join(printable(photo.path) for photo in photos[:3])
            message = f"{file.name} names {drawing.photo_name}, which could be {both}."
            matches.findings.append(DatasetFinding("unpaired", message))
        elif photos[0].path not in settled:
            labels = matches.labels.setdefault(photos[0].path, {})
            if (
                isinstance(other := labels.setdefault(split, drawing), ShapeLabel)
                and other != drawing
            ):
                files = " and in ".join(dict.fromkeys((other.path.name, file.name)))
                message = f"{drawing.photo_name} is labelled twice, in {files}. Remove one."
                matches.findings.append(DatasetFinding("unpaired", message))
    matches.undecided.update(photo.path for photos in crowds.values() for photo in photos)
    for path, names in missing.items():
        message = f"{printable(path)} lists photos that are not here: {first_few(names, 200)}."
        matches.findings.append(DatasetFinding("missing-photos", message, is_fault=False))
