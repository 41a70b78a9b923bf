"""Reading a data set's folder: ``images/`` with ``masks/``, and crack-free photos."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cracktrace.core.arrays import Mask, Rgb
from cracktrace.core.errors import CracktraceError, ImageError, UsageError
from cracktrace.sources.discovery import PhotoFile, find_photos
from cracktrace.sources.mask import read_mask
from cracktrace.sources.pairing import MaskFolder
from cracktrace.sources.photo import read_photo

_CRACK_FREE_NAMES = {"uncracked", "crackfree", "nocrack", "noncrack", "noncracked", "negative"}


@dataclass(frozen=True, slots=True)
class Sample:
    """A photo and its mask file. A photo without one is known to be crack-free."""

    photo: PhotoFile
    mask_path: Path | None

    def load(self) -> tuple[Rgb, Mask]:
        try:
            rgb = read_photo(self.photo.path)
            if self.mask_path is None:
                return rgb, np.zeros(rgb.shape[:2], bool)
            return rgb, read_mask(self.mask_path, rgb.shape)
        except CracktraceError as error:
            raise ImageError(f"{self.photo.path}: {error}") from error


def read_dataset(folder: Path, *, crack_free: bool = False) -> list[Sample]:
    """List a data set's samples.

    A photo without a mask counts as crack-free only where its folder's name says so, or the
    caller does with ``crack_free``, which applies to a folder that holds no labels.
    """
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder.")
    children = {_plain(child): child for child in sorted(folder.iterdir()) if child.is_dir()}
    samples = []
    if "images" in children and "masks" in children:
        samples += _paired(children["images"], children["masks"])
    clean_folders = [child for name, child in children.items() if name in _CRACK_FREE_NAMES]
    declared = crack_free or _plain(folder.resolve()) in _CRACK_FREE_NAMES
    if declared and not samples and not clean_folders:
        clean_folders = [folder]
    samples += [Sample(photo, None) for photo in find_photos(clean_folders).photos]
    if samples:
        return samples

    nested = [str(child) for child in children.values() if (child / "images").is_dir()]
    if nested:
        raise UsageError(f"{folder} holds several sets. Name one of: {', '.join(nested)}.")
    raise UsageError(
        f"{folder} holds no labelled photos. A data set has images/ and masks/ paired by name, "
        "or crack-free photos in a folder named uncracked/."
    )


def _plain(folder: Path) -> str:
    return "".join(letter for letter in folder.name.lower() if letter.isalnum())


def _paired(image_folder: Path, mask_folder: Path) -> list[Sample]:
    photos = find_photos([image_folder]).photos
    masks = MaskFolder(mask_folder, photos)
    samples, faults = [], []
    for photo in photos:
        try:
            samples.append(Sample(photo, masks.mask_of(photo)))
        except ImageError as error:
            faults.append(f"{photo.name}: {error}")
    faults += [f"{name}: There is no photo for this mask." for name in masks.unused()]
    if faults:
        raise UsageError(
            f"The photos and masks in {image_folder.parent} do not pair up:\n  "
            + "\n  ".join(faults)
        )
    return samples
