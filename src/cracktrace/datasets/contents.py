"""The files below a data set's folder, sorted by what they are for."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from cracktrace.datasets.formats.drawing import reading
from cracktrace.datasets.layout import (
    Place,
    Split,
    meaning_of,
    names_a_part,
    place_of,
    split_named_in,
)
from cracktrace.sources.discovery import find_photos, printable
from cracktrace.sources.pairing import is_named_as_mask

# A folder that holds one of these is our own output.
_OUR_FILES = ("inspection.sqlite", "checkpoint.safetensors", "study.json")
_NOT_LABELS = ("classes", "labels", "labelmap", "class_names")


@dataclass(frozen=True, slots=True)
class Placed:
    path: Path
    place: Place

    @property
    def key(self) -> str:
        """The name by which a photo and its label pair up."""
        return printable(self.place.key(self.path.name))


@dataclass(slots=True)
class Contents:
    """
    Attributes:
        photos: Those that need a label, and those in a crack-free folder.
        shape_files: JSON, XML and text files that may hold labels.
        split_lists: Text files that list a split's photos.
        passed_over: How many pictures each folder that is no part of the set holds.
    """

    photos: list[Placed] = field(default_factory=list)
    masks: list[Placed] = field(default_factory=list)
    edges: list[Placed] = field(default_factory=list)
    rejected: list[Placed] = field(default_factory=list)
    shape_files: list[Placed] = field(default_factory=list)
    split_lists: dict[Path, Split] = field(default_factory=dict)
    passed_over: Counter[Path] = field(default_factory=Counter)


def contents_of(root: Path, declared_splits: dict[Path, Split]) -> Contents:
    """List a set. ``declared_splits`` are folders and lists whose split a data.yaml gives."""
    found = find_photos(
        [root], skip_folder=lambda folder: any((folder / name).exists() for name in _OUR_FILES)
    )
    places: dict[Path, Place] = {}

    def placed(path: Path) -> Placed:
        if path.parent not in places:
            places[path.parent] = place_of(path.parent.relative_to(root).parts)
        return Placed(path, places[path.parent])

    contents = Contents(split_lists={p: s for p, s in declared_splits.items() if p.is_file()})
    pictures = [placed(photo.path) for photo in found.photos]
    with_photo_folder = {place.split for place in places.values() if place.role == "photos"}
    # Beside images/, a folder of another name holds something else: overlays, a backup.
    is_closed = any(meaning_of(child.name)[1] == "photos" for child in root.glob("*/"))

    def has_photo_folder(split: Split | None) -> bool:
        return split in with_photo_folder or (split is None and bool(with_photo_folder))

    def is_outside(file: Placed) -> bool:
        top, *rest = file.path.relative_to(root).parts
        return is_closed and bool(rest) and not names_a_part(Path(top))

    for file in pictures:
        role = file.place.role
        if role == "derived":
            continue
        if is_outside(file) or (role in (None, "cracked") and has_photo_folder(file.place.split)):
            contents.passed_over[file.path.parent] += 1
        elif role == "edges":
            contents.edges.append(file)
        elif role == "rejected":
            contents.rejected.append(file)
        elif role == "masks":
            contents.masks.append(file)
        else:
            contents.photos.append(file)
    _move_masks_from_among_photos(contents)

    stems = {photo.path.stem.casefold() for photo in contents.photos}
    for file in map(placed, found.other_files):
        suffix, stem = file.path.suffix.lower(), file.path.stem.casefold()
        if suffix == ".txt" and stem in stems:
            contents.shape_files.append(file)
        elif suffix == ".txt" and (split := meaning_of(stem.removeprefix("autosplit"))[0]):
            contents.split_lists.setdefault(file.path, split)
        elif suffix in (".json", ".xml") or (suffix == ".txt" and stem not in _NOT_LABELS):
            if suffix != ".txt" and not file.place.split:
                file = replace(file, place=replace(file.place, split=split_named_in(stem)))
            contents.shape_files.append(file)
    return contents


def listed_names(lists: dict[Path, Split]) -> Iterator[tuple[str, Split]]:
    """Yield the photos that the lists name, each with its list's split."""
    # VOC keeps other tasks' lists beside those for segmentation.
    own = {
        path: split for path, split in lists.items() if meaning_of(path.parent.name)[1] == "masks"
    }
    for path, split in (own or lists).items():
        with reading(path):
            lines = path.read_text("utf-8-sig").splitlines()
        for line in filter(None, map(str.strip, lines)):
            # A line may go on with the mask's path.
            yield from ((name, split) for name in {line, line.split()[0]})


def _move_masks_from_among_photos(contents: Contents) -> None:
    """Take a_mask.png for a mask, unless it is in a folder of photos and masks have their own."""
    has_folder = bool(contents.masks)
    photos, contents.photos = contents.photos, []
    for file in photos:
        is_mask = is_named_as_mask(file.path.name) and not (
            has_folder and file.place.role == "photos"
        )
        (contents.masks if is_mask else contents.photos).append(file)
