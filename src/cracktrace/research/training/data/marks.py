"""What class maps, boxes and named shapes add to a photo's label.

Boxes are weak labels: all outside them is sound, and inside a crack's box the best line that a
model sees is a fair guess.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from cracktrace.core.arrays import Grey, Mask, Rgb
from cracktrace.core.errors import UsageError
from cracktrace.research.datasets.boxes import Box
from cracktrace.research.datasets.formats.drawing import ShapeLabel, normalise_class
from cracktrace.research.datasets.sample import DatasetSample
from cracktrace.research.training.data import areas
from cracktrace.research.training.data.areas import ABSENT, PRESENT, SURFACE, UNLABELLED, AreaCodes
from cracktrace.research.training.data.labels import CRACK, FALSE_ALARM, SEALED, UNKNOWN
from cracktrace.research.training.data.pseudo_labels import draw_best_line
from cracktrace.research.training.data.split import SplitSource
from cracktrace.research.training.recipe import Boxes, Classes
from cracktrace.segment.tiling import Window
from cracktrace.sources.decoding import decode

# Boxes and speckle are drawn quickly, and a crack runs on this far beyond them.
_SLACK = np.ones((17, 17), np.uint8)
# A colour within so many standard deviations of the lane's may be the next lane's.
_ALIKE_SPREADS = 3


@dataclass(slots=True)
class Marks:
    """
    Attributes:
        classes: Pixels of a class of ``labels``. The later ones cover the earlier.
        cracked: Holds cracks whose lines a model has to find.
        lines: Windows through each of which one crack runs from end to end.
    """

    areas: AreaCodes
    classes: list[tuple[int, Mask]] = field(default_factory=list)
    cracked: Mask | None = None
    lines: list[Window] = field(default_factory=list)

    def lay_over(self, rgb: Rgb, label: Grey, guess: Grey | None) -> None:
        """``guess`` is a model's label, which holds where the photo is ``cracked``."""
        for value, where in self.classes:
            label[where] = value
        if self.cracked is not None:
            label[self.cracked] = UNKNOWN if guess is None else guess[self.cracked]
        for window in self.lines:
            draw_best_line(rgb[window], label[window])


class MarkReader:
    """Reads one source's marks, for a network with these kinds of area."""

    def __init__(self, split: SplitSource, kinds: Sequence[str]) -> None:
        self._split, self._kinds = split, kinds
        drawings = (s.label for s in split.dataset.samples if isinstance(s.label, ShapeLabel))
        # A kind that is marked in some photo is absent from those in which it is not.
        self._drawn = {normalise_class(one.class_name) for own in drawings for one in own.shapes}
        self._boxed = {box.kind for boxes in split.boxes.values() for box in boxes}

    def read(self, sample: DatasetSample, rgb: Rgb) -> Marks:
        source, kinds = self._split.source, self._kinds
        code = areas.code_everywhere(kinds, source.shows, PRESENT)
        code |= areas.code_everywhere(kinds, source.lacks, ABSENT)
        marks = Marks(np.full(rgb.shape[:2], code, np.int16))
        if isinstance(sample.label, ShapeLabel):
            for kind in self._drawn.intersection(kinds):
                self._mark_area(marks, kind, sample.load_class(kind, rgb))
        if source.classes is not None:
            self._add_classes(marks, _read_class_map(sample, source.classes, rgb), rgb)
        if source.boxes is not None:
            self._add_boxes(marks, self._split.boxes.get(sample, []), source.boxes, sample)
        return marks

    def _add_classes(self, marks: Marks, values: Grey, rgb: Rgb) -> None:
        classes = self._split.source.classes
        assert classes is not None
        for value, chosen in (
            (UNKNOWN, classes.unknown + classes.outside),
            (FALSE_ALARM, classes.false_alarm),
            (SEALED, classes.sealed),
            (CRACK, classes.crack),
        ):
            marks.classes.append((value, np.isin(values, chosen)))
        is_outside = np.isin(values, classes.outside)
        if classes.cracked:
            marks.cracked = _widen(np.isin(values, classes.cracked)) & ~is_outside
        for kind, chosen in classes.areas.items():
            self._mark_area(marks, kind, np.isin(values, chosen), unlabelled=is_outside)
        if classes.outside:
            alike = _find_alike(rgb, ~is_outside)
            self._mark_area(marks, SURFACE, ~is_outside, unlabelled=is_outside & alike)

    def _add_boxes(
        self, marks: Marks, boxes: Sequence[Box], rules: Boxes, sample: DatasetSample
    ) -> None:
        shape = marks.areas.shape
        covered: dict[str, Grey] = defaultdict(lambda: np.zeros(shape, np.uint8))
        for kind, left, top, right, bottom in boxes:
            # What a box holds seldom reaches its corners, so only the ellipse in it is sure.
            own = covered[kind][top:bottom, left:right]
            y, x = np.ogrid[-1 : 1 : own.shape[0] * 1j, -1 : 1 : own.shape[1] * 1j]
            np.maximum(own, np.where(x**2 + y**2 < 1, np.uint8(2), np.uint8(1)), out=own)

        def cover(names: Collection[str]) -> Grey:
            chosen = (own for kind, own in covered.items() if kind in map(normalise_class, names))
            return np.asarray(np.max([np.zeros(shape, np.uint8), *chosen], axis=0))

        if sample.label is None:
            marks.classes.append((UNKNOWN, cover(covered) > 0))
            marks.cracked = _widen(cover(rules.cracked) > 0)
            marks.lines = [
                np.s_[top:bottom, left:right]
                for kind, left, top, right, bottom in boxes
                if kind in map(normalise_class, rules.lines)
            ]
        for kind in self._kinds:
            if self._boxed.intersection(
                map(normalise_class, names := rules.areas.get(kind, [kind]))
            ):
                self._mark_area(marks, kind, cover(names) == 2, unlabelled=cover(names) == 1)
        if rules.on_road and SURFACE in self._kinds:
            areas.set_state(marks.areas, self._kinds.index(SURFACE), cover(covered) > 0, PRESENT)

    def _mark_area(
        self, marks: Marks, kind: str, present: Mask, unlabelled: Mask | None = None
    ) -> None:
        if kind in self._kinds:
            for where, state in ((~present, ABSENT), (unlabelled, UNLABELLED), (present, PRESENT)):
                if where is not None:
                    areas.set_state(marks.areas, self._kinds.index(kind), where, state)


def _read_class_map(sample: DatasetSample, classes: Classes, rgb: Rgb) -> Grey:
    photo = sample.photo.path
    path: Path = photo.parent.parent / classes.folder / f"{photo.stem}.png"
    values = np.asarray(decode(path).convert("L")) if path.is_file() else None
    if values is None or values.shape != rgb.shape[:2]:
        raise UsageError(f"{photo.name} needs a class map of its own size in {path}.")
    return values


def _widen(mask: Mask) -> Mask:
    return np.asarray(cv2.dilate(mask.view(np.uint8), _SLACK) > 0)


def _find_alike(rgb: Rgb, region: Mask) -> Mask:
    """Return the pixels whose colour is like the region's, channel by channel in CIELAB."""
    lab = cv2.cvtColor(cv2.blur(rgb, (9, 9)), cv2.COLOR_RGB2LAB)
    mean, spread = (one[:, 0] for one in cv2.meanStdDev(lab, mask=region.view(np.uint8)))
    reach = _ALIKE_SPREADS * (spread + 1)
    return np.asarray(cv2.inRange(lab, mean - reach, mean + reach) > 0)
