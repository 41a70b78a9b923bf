"""Giving each photo its label, by name, and naming all that is left over."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

from cracktrace.core.errors import ImageError
from cracktrace.datasets.contents import Contents, Placed
from cracktrace.datasets.findings import Finding
from cracktrace.datasets.formats.drawing import Drawing
from cracktrace.datasets.formats.files import read_drawings
from cracktrace.datasets.formats.yolo import YoloFolders
from cracktrace.datasets.layout import Place, Split, place_of, split_named_in
from cracktrace.sources.discovery import PhotoFile, printable
from cracktrace.sources.pairing import MaskFolder, NoMaskError, folded, stem_of


@dataclass(slots=True)
class Matches:
    """
    Attributes:
        labels: Per photo, its label in each split that claims it. None is no split.
        left_over: Label files that belong to no photo.
        undecided: Photos of which a finding says why they have no label.
    """

    labels: dict[Path, dict[Split | None, Path | Drawing]] = field(default_factory=dict)
    left_over: list[Placed] = field(default_factory=list)
    undecided: set[Path] = field(default_factory=set)
    findings: list[Finding] = field(default_factory=list)


def match_labels(contents: Contents, yolo: YoloFolders) -> Matches:
    """Pair masks first, then files of one photo's shapes, then files that list many photos.

    A LabelMe file that has no photo but holds one is added to the contents' photos.
    """
    matches = Matches()
    wanting = [photo for photo in contents.photos if photo.place.role != "crack-free"]
    masks, matches.left_over = paired(contents.photos, contents.masks, matches)
    matches.labels = {photo: {None: mask.path} for photo, mask in masks.items()}
    if masks and all(photo.path in masks for photo in wanting):
        return matches

    singles: dict[str, list[Placed]] = {".json": [], ".txt": []}
    drawing_in: dict[Path, Drawing] = {}
    listed: list[tuple[Placed, Drawing]] = []
    stems = {folded(photo.path.stem) for photo in contents.photos}
    unreadable = []
    for file in contents.shape_files:
        suffix, has_photo = file.path.suffix.lower(), folded(file.path.stem) in stems
        if suffix == ".txt" and not has_photo and file.place.role != "masks":
            continue
        try:
            drawings = read_drawings(file.path, yolo)
        except ImageError as error:
            unreadable.append(f"{printable(file.path.parent)}: {error}")
            matches.undecided.update(p.path for p in wanting if p.path.stem == file.path.stem)
            continue
        if drawings and drawings[0].format_name in ("LabelMe", "YOLO"):
            singles[suffix].append(file)
            drawing_in[file.path] = drawings[0]
        else:
            listed += [(file, drawing) for drawing in drawings]

    index = PhotoIndex(contents.photos)
    for files in singles.values():
        found, left_over = paired(contents.photos, files, matches)
        for photo, file in found.items():
            matches.labels.setdefault(photo, {None: drawing_in[file.path]})
        for file in left_over:
            drawing = drawing_in[file.path]
            named = index.find(drawing.photo_name, file.place) if drawing.photo_name else []
            if len(named) == 1 and named[0].path not in matches.labels:
                matches.labels[named[0].path] = {None: drawing}
            elif drawing.holds_photo and not named:
                contents.photos.append(file)
                matches.labels[file.path] = {None: drawing}
            else:
                matches.left_over.append(file)
    _match_listed(listed, index, matches)
    # Where every photo has its label, a file that cannot be read is about something else.
    is_missed = any(photo.path not in matches.labels for photo in wanting) or not wanting
    matches.findings += [Finding("unreadable", message, is_missed) for message in unreadable]
    return matches


def paired(
    photos: Sequence[Placed], files: Sequence[Placed], matches: Matches
) -> tuple[dict[Path, Placed], list[Placed]]:
    """Return each photo's file, and the files that no photo has. Doubts go into ``matches``."""
    found: dict[Path, Placed] = {}
    # Crack-free photos need no label, so they get only what the others leave.
    for is_crack_free in (False, True):
        own = [photo for photo in photos if (photo.place.role == "crack-free") == is_crack_free]
        own_found, files = _paired(own, files, matches)
        found |= own_found
    return found, list(files)


def _paired(
    photos: Sequence[Placed], files: Sequence[Placed], matches: Matches
) -> tuple[dict[Path, Placed], list[Placed]]:
    named = [PhotoFile(photo.key, photo.path) for photo in photos]
    folder = MaskFolder([PhotoFile(file.key, file.path) for file in files], named)
    by_path, found = {file.path: file for file in files}, {}
    for photo in named if files else []:
        try:
            found[photo.path] = by_path[folder.mask_of(photo)]
        except NoMaskError:
            continue
        except ImageError as error:
            matches.undecided.add(photo.path)
            matches.findings.append(Finding("unpaired", f"{printable(photo.path)}: {error}"))
    return found, [by_path[file.path] for file in folder.unused()]


class PhotoIndex:
    """Finds the photo that a label file names, whatever folders it had when it was labelled."""

    def __init__(self, photos: Sequence[Placed]) -> None:
        self._photos: dict[tuple[str, ...], list[Placed]] = defaultdict(list)
        for photo in photos:
            for name in (photo.path.name, f"{photo.path.stem}.*"):
                for end in _ends([*photo.place.below, name]):
                    self._photos[end].append(photo)

    def find(self, given: str, label_place: Place) -> list[Placed]:
        *folders, name = PureWindowsPath(given).parts[-16:] or ("",)
        own = place_of(folders)
        split = own.split or label_place.split
        for file_name in (name, f"{stem_of(name)}.*", f"{name}.*"):
            for end in _ends([*label_place.below, *own.below, file_name]):
                # Under a shorter end, north/a is still never south/a.
                photos = [
                    photo
                    for photo in self._photos.get(end, ())
                    if len(end) > 1
                    or not own.below
                    or set(photo.place.below) <= set(label_place.below)
                    or photo.place.role == "crack-free"
                ]
                if photos:
                    same_split = [photo for photo in photos if photo.place.split == split]
                    return same_split or [p for p in photos if not (split and p.place.split)]
        return []


def _ends(parts: list[str]) -> Iterator[tuple[str, ...]]:
    return (tuple(map(folded, parts[start:])) for start in range(len(parts)))


def _match_listed(
    listed: list[tuple[Placed, Drawing]], index: PhotoIndex, matches: Matches
) -> None:
    settled = set(matches.labels)
    missing: dict[Path, list[str]] = defaultdict(list)
    for file, drawing in listed:
        split = split_named_in(drawing.subset) or file.place.split
        photos = index.find(drawing.photo_name, Place(split, None, file.place.below))
        if not photos:
            missing[file.path].append(drawing.photo_name)
        elif len(photos) > 1:
            matches.undecided.update(photo.path for photo in photos)
            both = " or ".join(printable(photo.path) for photo in photos[:3])
            message = f"{file.path.name} names {drawing.photo_name}, which could be {both}."
            matches.findings.append(Finding("unpaired", message))
        elif photos[0].path not in settled:
            labels = matches.labels.setdefault(photos[0].path, {})
            if isinstance(other := labels.setdefault(split, drawing), Drawing) and other != drawing:
                message = (
                    f"{drawing.photo_name} is labelled twice, in {other.path.name} and in "
                    f"{file.path.name}. Remove one."
                )
                matches.findings.append(Finding("unpaired", message))
    for path, names in missing.items():
        message = f"{printable(path)} lists photos that are not here: {', '.join(names)}."
        matches.findings.append(Finding("missing-photos", message, is_fault=False))
