"""A data set's folder: ``images/`` with ``masks/`` and ``edges/``, and crack-free photos."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import repeat
from pathlib import Path
from typing import Literal

import numpy as np

from cracktrace.core.arrays import Mask, Rgb
from cracktrace.core.errors import CracktraceError, ImageError, UsageError
from cracktrace.sources.discovery import PhotoFile, find_photos, printable
from cracktrace.sources.mask import check_alignment, read_mask, read_strokes
from cracktrace.sources.pairing import MaskFolder
from cracktrace.sources.photo import read_photo

_CRACK_FREE_NAMES = {"uncracked", "crackfree", "nocrack", "noncrack", "noncracked", "negative"}
_NEVER_CRACK_FREE = {"cracked", "positive", "masks"}
_SPLIT_NAMES = {
    "train": {"train", "training"},
    "validation": {"val", "valid", "validation"},
    "test": {"test", "testing"},
}


@dataclass(frozen=True, slots=True)
class Sample:
    """A photo and its label files. A photo without a mask is known to be crack-free."""

    photo: PhotoFile
    mask_path: Path | None
    edge_path: Path | None = None
    red_strokes: bool = False

    def load(self) -> tuple[Rgb, Mask]:
        with self._naming_the_photo():
            rgb = read_photo(self.photo.path)
            if self.mask_path is None:
                return rgb, np.zeros(rgb.shape[:2], bool)
            mask = (read_strokes if self.red_strokes else read_mask)(self.mask_path, rgb.shape)
            check_alignment(mask, rgb, self.photo.path)
            return rgb, mask

    def load_edges(self, shape: tuple[int, ...]) -> Mask | None:
        with self._naming_the_photo():
            return None if self.edge_path is None else read_mask(self.edge_path, shape)

    @contextmanager
    def _naming_the_photo(self) -> Iterator[None]:
        try:
            yield
        except CracktraceError as error:
            raise ImageError(f"{self.photo.path}: {error}") from error


def split_folder(root: Path, split: Literal["train", "validation", "test"]) -> Path | None:
    """Return the folder of one split, under any of its usual names and in any letter case."""
    found = [child for child in root.glob("*/") if _plain(child) in _SPLIT_NAMES[split]]
    if len(found) > 1:
        raise UsageError(f"{found[0]} and {found[1]} could both be the {split} split. Rename one.")
    return found[0] if found else None


def read_dataset(
    folder: Path, *, crack_free: bool = False, red_strokes: bool = False
) -> list[Sample]:
    """List a data set's samples.

    A photo without a mask counts as crack-free only where its folder's name says so, or the
    caller does with ``crack_free``.
    """
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder.")
    children = {_plain(child): child for child in sorted(folder.iterdir()) if child.is_dir()}
    if crack_free or _plain(folder.resolve()) in _CRACK_FREE_NAMES:
        found = find_photos([folder], skip_folder=lambda child: _plain(child) in _NEVER_CRACK_FREE)
        samples = [Sample(photo, None) for photo in found.photos]
    else:
        samples = _labelled(children, red_strokes=red_strokes)
        clean_folders = [child for name, child in children.items() if name in _CRACK_FREE_NAMES]
        clean = [Sample(photo, None) for photo in find_photos(clean_folders).photos]
        samples = _named_below(folder, samples + clean) if samples and clean else samples + clean
    if samples:
        return samples

    nested = [
        str(child) for child in children.values() if "images" in map(_plain, child.glob("*/"))
    ]
    if nested:
        raise UsageError(f"{folder} holds several sets. Name one of: {', '.join(nested)}.")
    raise UsageError(
        f"{folder} holds no labelled photos. A data set has images/ and masks/ paired by name, "
        "or crack-free photos in a folder named uncracked/."
    )


def _labelled(children: dict[str, Path], *, red_strokes: bool) -> list[Sample]:
    if "images" not in children:
        return []
    if "masks" not in children:
        raise UsageError(f"{children['images']} has no folder named masks beside it.")
    photos = find_photos([children["images"]]).photos
    masks = _paired(photos, children["masks"])
    edges = _paired(photos, children["edges"]) if "edges" in children else repeat(None)
    return list(map(Sample, photos, masks, edges, repeat(red_strokes)))


def _named_below(folder: Path, samples: list[Sample]) -> list[Sample]:
    """Put each sample's folder into its name, as two folders may hold the same name."""
    names = (
        printable(s.photo.path.relative_to(os.path.abspath(folder)).as_posix()) for s in samples
    )
    return [
        replace(s, photo=replace(s.photo, name=name))
        for s, name in zip(samples, names, strict=True)
    ]


def _plain(folder: Path) -> str:
    return "".join(letter for letter in folder.name.lower() if letter.isalnum())


def _paired(photos: list[PhotoFile], label_folder: Path) -> list[Path]:
    labels = MaskFolder(label_folder, photos)
    faults = labels.faults(photos)
    faults += [f"{name}: There is no photo for this mask." for name in labels.unused()]
    if faults:
        raise UsageError(
            f"The photos and the files in {label_folder} do not pair up:\n  " + "\n  ".join(faults)
        )
    return [labels.mask_of(photo) for photo in photos]
