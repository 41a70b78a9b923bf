"""The files below a data set's folder, sorted by what they are for."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from cracktrace.core.names import fold_case, stem_of
from cracktrace.files.text import read_text
from cracktrace.research.datasets.class_maps import CLASS_MAP_FILES
from cracktrace.research.datasets.formats.drawing import report_bad_label
from cracktrace.research.datasets.formats.foreign import ForeignFormat, identify_foreign_format
from cracktrace.research.datasets.layout import (
    LayoutPosition,
    Split,
    meaning_of,
    names_a_part,
    place_below,
    split_named_in,
)
from cracktrace.research.datasets.mask_files import shows_photo
from cracktrace.sources.discovery import find_photos, printable
from cracktrace.sources.pairing import is_named_as_mask

# A folder that holds one of these is our own output.
_OUR_FILES = ("inspection.sqlite", "checkpoint.safetensors", "study.json")
_NOT_LABELS = (*CLASS_MAP_FILES, "meta.json", "key_id_map.json", "dataset_meta.json")


@dataclass(frozen=True, slots=True)
class DatasetFile:
    """``paired_as`` stands for a file name that does not say which photo the file goes with."""

    path: Path
    place: LayoutPosition
    paired_as: str | None = None

    @property
    def name(self) -> str:
        return self.paired_as or self.path.name

    @property
    def key(self) -> str:
        """The name by which a photo and its label pair up."""
        return printable(self.place.key(self.name))


@dataclass(slots=True)
class FolderContents:
    """
    Attributes:
        photos: Those that need a label, and those in a crack-free folder.
        shape_files: JSON, XML and text files that may hold labels.
        split_lists: Text files that list a split's photos.
        foreign: Files that may be labels, in formats that cannot be read.
        unused: Overlays and predictions of photos that have a better label.
        passed_over: How many pictures each folder that is no part of the set holds.
    """

    photos: list[DatasetFile] = field(default_factory=list)
    masks: list[DatasetFile] = field(default_factory=list)
    edges: list[DatasetFile] = field(default_factory=list)
    rejected: list[DatasetFile] = field(default_factory=list)
    shape_files: list[DatasetFile] = field(default_factory=list)
    split_lists: dict[Path, Split] = field(default_factory=dict)
    foreign: dict[ForeignFormat, list[Path]] = field(default_factory=lambda: defaultdict(list))
    unused: list[DatasetFile] = field(default_factory=list)
    passed_over: Counter[Path] = field(default_factory=Counter)


def list_contents(root: Path, declared_splits: dict[Path, Split]) -> FolderContents:
    """List a set. ``declared_splits`` are folders and lists whose split a data.yaml gives."""
    found = find_photos(
        [root], skip_folder=lambda folder: any((folder / name).exists() for name in _OUR_FILES)
    )
    places: dict[Path, LayoutPosition] = {}

    def placed(path: Path) -> DatasetFile:
        if path.parent not in places:
            places[path.parent] = place_below(root, path.parent)
        return DatasetFile(path, places[path.parent])

    contents = FolderContents(split_lists={p: s for p, s in declared_splits.items() if p.is_file()})
    pictures = [placed(photo.path) for photo in found.photos]
    with_photo_folder = {place.split for place in places.values() if place.role == "photos"}
    # Beside images/, a folder of another name holds something else: overlays, a backup.
    is_closed = any(meaning_of(child.name)[1] == "photos" for child in root.glob("*/"))

    def has_photo_folder(split: Split | None) -> bool:
        return split in with_photo_folder or (split is None and bool(with_photo_folder))

    def is_outside(file: DatasetFile) -> bool:
        top, *rest = file.path.relative_to(root).parts
        return is_closed and bool(rest) and not names_a_part(Path(top))

    for file in pictures:
        role = file.place.role
        if role == "derived":
            continue
        if foreign := identify_foreign_format(file.path):
            contents.foreign[foreign].append(file.path)
        elif is_outside(file) or (role in (None, "cracked") and has_photo_folder(file.place.split)):
            contents.passed_over[file.path.parent] += 1
        elif role == "edges":
            contents.edges.append(file)
        elif role == "rejected":
            contents.rejected.append(file)
        elif role == "masks":
            contents.masks.append(file)
        else:
            contents.photos.append(file)
    _sort_labelme_exports(contents, set(found.other_files))
    _move_masks_from_among_photos(contents)

    stems = {photo.path.stem.casefold() for photo in contents.photos}
    for file in map(placed, found.other_files):
        suffix, stem = file.path.suffix.lower(), file.path.stem.casefold()
        if suffix == ".txt" and stem in stems:
            contents.shape_files.append(file)
        elif foreign := identify_foreign_format(file.path):
            contents.foreign[foreign].append(file.path)
        elif file.name.lower() in _NOT_LABELS and stem not in stems:
            continue
        elif suffix == ".txt" and (split := meaning_of(stem.removeprefix("autosplit"))[0]):
            contents.split_lists.setdefault(file.path, split)
        elif suffix in (".json", ".xml") or (
            suffix == ".txt" and "ImageSets" not in file.path.parts
        ):
            if suffix != ".txt" and not file.place.split:
                file = replace(file, place=replace(file.place, split=split_named_in(stem)))
            contents.shape_files.append(file)
    return contents


def read_listed_names(lists: dict[Path, Split]) -> Iterator[tuple[str, Split]]:
    """Yield the photos that the lists name, each with its list's split."""
    # VOC keeps other tasks' lists beside those for segmentation.
    own = {
        path: split for path, split in lists.items() if meaning_of(path.parent.name)[1] == "masks"
    }
    for path, split in (own or lists).items():
        with report_bad_label(path):
            lines = read_text(path).splitlines()
        for line in filter(None, map(str.strip, lines)):
            # A line may go on with the mask's path.
            yield from ((name, split) for name in {line, line.split()[0]})


def _sort_labelme_exports(contents: FolderContents, other_files: set[Path]) -> None:
    """LabelMe exports a.json as a folder that holds img.png, label.png and label_viz.png."""
    paths = {photo.path for photo in contents.photos}
    photos, contents.photos = contents.photos, []
    for file in photos:
        folder = file.path.parent
        is_export = file.name in ("img.png", "label.png", "label_viz.png") and paths.issuperset(
            (folder / "img.png", folder / "label.png")
        )
        if not is_export:
            contents.photos.append(file)
        elif folder.parent / f"{folder.name.removesuffix('_json')}.json" in other_files:
            contents.passed_over[folder] += 1
        elif file.name == "img.png":
            contents.photos.append(file)
        elif file.name == "label.png":
            contents.masks.append(replace(file, paired_as="img.png"))


def _move_masks_from_among_photos(contents: FolderContents) -> None:
    """Take a_mask.png, or a.png beside a.jpg, for a mask.

    A folder of photos holds no masks if they have a folder of their own.
    """
    has_folder = bool(contents.masks)
    masks: set[DatasetFile] = set()
    namesakes: dict[tuple[Path, str], list[DatasetFile]] = defaultdict(list)
    for file in contents.photos:
        if has_folder and file.place.role == "photos":
            continue
        if is_named_as_mask(file.name):
            masks.add(file)
        else:
            namesakes[file.path.parent, fold_case(stem_of(file.name))].append(file)
    for files in namesakes.values():
        if len(files) == 2:
            plain = [file for file in files if not shows_photo(file.path)]
            masks.update(plain if len(plain) == 1 else ())
    contents.masks += [file for file in contents.photos if file in masks]
    contents.photos = [file for file in contents.photos if file not in masks]
