"""One photo with its label, read so that the two line up."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from cracktrace.core.arrays import Mask, Rgb
from cracktrace.core.errors import CracktraceError, ImageError
from cracktrace.research.datasets.class_maps import ClassMap
from cracktrace.research.datasets.formats.drawing import ShapeLabel
from cracktrace.research.datasets.formats.labelme import read_embedded_photo
from cracktrace.research.datasets.layout import Split
from cracktrace.research.datasets.mask_files import (
    extract_mask,
    extract_red_strokes,
    extract_strokes,
    is_over_photo,
)
from cracktrace.research.datasets.rules import LabelRules
from cracktrace.sources.decoding import decode, orientation_of
from cracktrace.sources.discovery import PhotoFile, printable
from cracktrace.sources.orientation import as_stored, fits_better, turned_upright
from cracktrace.sources.photo import read_photo

_SAY_WHICH = "If it was drawn before the photo's EXIF rotation, pass `drawn_on` stored"


class MisfitError(ImageError):
    """A label has another size or rotation than its photo."""


class LoadedSample(NamedTuple):
    """``class_value`` is the name or value that a mask of just two gives its cracks."""

    rgb: Rgb
    mask: Mask
    class_value: str | None = None


@dataclass(frozen=True, slots=True, eq=False)
class DatasetSample:
    """A photo and its label. Without a label, it is known to be crack-free.

    Attributes:
        label: A picture's path, or shapes.
        red_strokes: Read strokes over the photo by CGHN-Net's fixed rule.
        rejected_path: A mask of false alarms, which training dwells on.
        class_map: Names the values in a label that is a picture.
    """

    photo: PhotoFile
    label: Path | ShapeLabel | None
    edge_path: Path | None = None
    split: Split | None = None
    rules: LabelRules = field(default_factory=LabelRules)
    red_strokes: bool = False
    rejected_path: Path | None = None
    class_map: ClassMap | None = None

    @property
    def label_path(self) -> Path | None:
        return self.label.path if isinstance(self.label, ShapeLabel) else self.label

    def load(self) -> tuple[Rgb, Mask]:
        return self.read()[:2]

    def read(self) -> LoadedSample:
        with self._naming_the_photo():
            rgb, orientation = self._photo()
            if self.label is None:
                return LoadedSample(rgb, np.zeros(rgb.shape[:2], bool))
            return self._lined_up(self.label, rgb, orientation)

    def load_photo(self) -> Rgb:
        with self._naming_the_photo():
            return self._photo()[0]

    def load_edges(self, rgb: Rgb) -> Mask | None:
        return self._further_mask(self.edge_path, rgb)

    def load_rejected(self, rgb: Rgb) -> Mask | None:
        return self._further_mask(self.rejected_path, rgb)

    def load_class(self, name: str, rgb: Rgb) -> Mask:
        """Return the pixels of another class of its shapes than the crack."""
        assert isinstance(self.label, ShapeLabel)
        other = replace(self, rules=replace(self.rules, crack_class=(name,)))
        with self._naming_the_photo():
            return other._lined_up(self.label, rgb, orientation_of(self.photo.path)).mask

    def _further_mask(self, path: Path | None, rgb: Rgb) -> Mask | None:
        if path is None:
            return None
        with self._naming_the_photo():
            plain = replace(self, class_map=None)
            return plain._lined_up(path, rgb, orientation_of(self.photo.path)).mask

    def _photo(self) -> tuple[Rgb, int]:
        if self.photo.path == self.label_path:
            return read_photo(read_embedded_photo(self.photo.path)), 1
        return read_photo(self.photo.path), orientation_of(self.photo.path)

    def _lined_up(self, source: Path | ShapeLabel, rgb: Rgb, orientation: int) -> LoadedSample:
        name = (source.path if isinstance(source, ShapeLabel) else source).name
        try:
            label = source if isinstance(source, ShapeLabel) else decode(source)
            shape = label.shape if isinstance(label, ShapeLabel) else label.size[::-1]
            stored = as_stored(rgb, orientation)
            if self.rules.drawn_on == "stored" and self._fits(shape, stored):
                mask, value = self._on(label, stored)
                return LoadedSample(rgb, turned_upright(mask, orientation), value)
            if not self._fits(shape, rgb):
                raise _size_fault(shape or (0, 0), rgb, stored)
            mask, value = self._on(label, rgb)
            if orientation != 1 and not self.rules.drawn_on and self._fits(shape, stored):
                turned = turned_upright(self._on(label, stored)[0], orientation)
                if fits_better(turned, mask, rgb):
                    raise MisfitError(
                        "It misses the photo's dark lines, but would fit if turned. "
                        f"{_SAY_WHICH}; if not, `drawn_on` upright."
                    )
        except ImageError as error:
            raise _prefix_error(f"The label {name} cannot be used.", error) from error
        return LoadedSample(rgb, mask, value)

    def _fits(self, shape: tuple[int, ...] | None, rgb: Rgb) -> bool:
        if shape is None or shape == rgb.shape[:2]:
            return True
        is_turned = (shape[0] - shape[1]) * (rgb.shape[0] - rgb.shape[1]) < 0
        return self.rules.resize_labels and not is_turned

    def _on(self, label: ShapeLabel | Image.Image, rgb: Rgb) -> tuple[Mask, str | None]:
        """Read the label as drawn on these pixels."""
        rules, value = self.rules, None
        if isinstance(label, ShapeLabel):
            mask = label.mask(label.shape or rgb.shape, rules.crack_class, rules.line_width_px)
        elif not is_over_photo(label, rgb):
            mask, value = extract_mask(label, rules, self.class_map)
        elif self.red_strokes:
            mask = extract_red_strokes(read_photo(label))
        else:
            behind = cv2.resize(rgb, label.size, interpolation=cv2.INTER_AREA)
            mask = extract_strokes(read_photo(label), behind, rules.crack_class)
        if mask.shape != rgb.shape[:2]:
            method = cv2.INTER_AREA if mask.size > rgb[..., 0].size else cv2.INTER_LINEAR
            cover = cv2.resize(mask * np.uint8(255), rgb.shape[1::-1], interpolation=method)
            # A line that shrinks to under a pixel must not vanish.
            mask = cover > cv2.dilate(cover, np.ones((3, 3), np.uint8)) // 2
            mask &= cover > (0 if method == cv2.INTER_AREA else 127)
        return mask, value

    @contextmanager
    def _naming_the_photo(self) -> Iterator[None]:
        try:
            yield
        except CracktraceError as error:
            raise _prefix_error(f"{printable(self.photo.path)}:", error) from error


def fingerprint(samples: list[DatasetSample]) -> str:
    @cache  # One COCO file serves every sample.
    def hashed(path: Path) -> bytes:
        return hashlib.sha256(path.read_bytes()).digest()

    paths = (
        path
        for s in samples
        for path in (s.photo.path, s.label_path, s.edge_path, s.rejected_path)
        if path
    )
    return hashlib.sha256(b"".join(map(hashed, paths))).hexdigest()


def _prefix_error(prefix: str, error: CracktraceError) -> ImageError:
    return (MisfitError if isinstance(error, MisfitError) else ImageError)(f"{prefix} {error}")


def _size_fault(shape: tuple[int, ...], rgb: Rgb, stored: Rgb) -> ImageError:
    if shape == stored.shape[:2]:
        advice = f"{_SAY_WHICH}."
    elif (shape[0] - shape[1]) * (rgb.shape[0] - rgb.shape[1]) >= 0:
        advice = "If it covers the whole photo, pass `resize_labels`."
    elif stored.shape != rgb.shape:
        advice = f"{_SAY_WHICH} and `resize_labels`."
    else:
        advice = "The photo has no EXIF rotation to say which way: turn the label to match."
    return MisfitError(
        f"It is {shape[1]} x {shape[0]} pixels but its photo, upright, is "
        f"{rgb.shape[1]} x {rgb.shape[0]}. {advice}"
    )
