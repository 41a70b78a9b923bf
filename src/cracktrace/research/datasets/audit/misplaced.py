"""Finding labels that belong to other photos, by how well their lines follow the photos' own."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median

import cv2
import numpy as np

from cracktrace.core.arrays import Floats, Mask, Rgb
from cracktrace.research.datasets.findings import DatasetFinding
from cracktrace.research.datasets.sample import DatasetSample
from cracktrace.sources.discovery import printable

_SIDE_PX = 128
# Correlations. On nine public sets, a label's with its own photo has a median of 0.07 to 0.48,
# and with another photo is under 0.06 in 99% of pairs.
_LIKELY_FIT, _SURE_FIT, _GOOD_FIT = 0.12, 0.2, 0.25
_TIMES_BETTER, _TIMES_WORSE_THAN_USUAL = 3, 8
# Only those that fit worst are compared with one another, which bounds time and memory.
_MOST_COMPARED = 1000


@dataclass(frozen=True, slots=True, eq=False)
class LineMaps:
    """The thin lines of a photo and of its label, as vectors of length 1, or else of 0."""

    photo: Floats
    label: Floats

    @property
    def fit(self) -> float:
        """The sign is dropped, because a crack may be paler than its surface."""
        return abs(float(self.photo.astype(np.float32) @ self.label.astype(np.float32)))


def map_lines(rgb: Rgb, mask: Mask) -> LineMaps:
    grey = _shrink(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), 4 * _SIDE_PX)
    # Hairlines would vanish in shrinking, so they are picked out first.
    smooth, square = cv2.GaussianBlur(grey, (0, 0), 0.8), np.ones((11, 11), np.uint8)
    hairlines = cv2.morphologyEx(smooth, cv2.MORPH_BLACKHAT, square)
    photo = _level(_detail(hairlines.astype(np.float32))) - _level(_detail(grey.astype(np.float32)))
    return LineMaps(_normalise(photo), _normalise(_detail(mask * np.uint8(255))))


class LabelFits:
    """Collects each sample's maps, and then names the labels that miss their photos."""

    def __init__(self) -> None:
        self._fits: dict[DatasetSample, float] = {}
        # Empty labels are kept apart, or their number could crowd out the rest.
        self._worst: dict[bool, list[tuple[float, str, int, DatasetSample, LineMaps]]] = {}

    def add(self, sample: DatasetSample, maps: LineMaps) -> None:
        fit, is_drawn = maps.fit, bool(maps.label.any())
        if is_drawn:
            self._fits[sample] = fit
        if fit < _GOOD_FIT:
            heap = self._worst.setdefault(is_drawn, [])
            heapq.heappush(heap, (-fit, str(sample.photo.path), id(sample), sample, maps))
            if len(heap) > _MOST_COMPARED:
                heapq.heappop(heap)

    def findings(self) -> Iterator[DatasetFinding]:
        named = set()
        for sample, owner, fit in self._find_owners():
            named.add(sample)
            message = (
                f"The label of {printable(sample.photo.path)} misses that photo's lines, but "
                f"follows those of {printable(owner.photo.path)}. Check the files' names."
            )
            yield DatasetFinding(
                "misplaced-label", message, fit >= _SURE_FIT, (sample, owner), sample.split
            )
        usual = median(self._fits.values()) if self._fits else 0
        poor = [s for s, fit in self._fits.items() if fit < usual / _TIMES_WORSE_THAN_USUAL]
        for sample in sorted(poor, key=lambda s: s.photo.path) if usual >= _GOOD_FIT else ():
            if sample not in named:
                message = (
                    f"The label of {printable(sample.photo.path)} follows no line in it, unlike "
                    "the other labels. It may be shifted, mirrored or another photo's."
                )
                yield DatasetFinding("misplaced-label", message, False, (sample,))

    def _find_owners(self) -> Iterator[tuple[DatasetSample, DatasetSample, float]]:
        """Yield labels that fit another photo far better than either fits its own partner."""
        kept = sorted((one for heap in self._worst.values() for one in heap), key=lambda o: o[1])
        drawn = [one for one in kept if one[4].label.any()]
        if not drawn:
            return
        own_fits = np.array([-one[0] for one in kept])
        labels = np.array([one[4].label for one in drawn], np.float32)
        photos = np.array([one[4].photo for one in kept], np.float32)
        for (negated, _, _, sample, _), fits in zip(drawn, np.abs(labels @ photos.T), strict=True):
            fits[fits <= _TIMES_BETTER * np.maximum(own_fits, -negated)] = 0
            if fits.max() >= _LIKELY_FIT:
                yield sample, kept[fits.argmax()][3], float(fits.max())


def _shrink(levels: Floats, side_px: int) -> Floats:
    return cv2.resize(levels, (side_px, side_px), interpolation=cv2.INTER_AREA)


def _detail(levels: Floats) -> Floats:
    small = _shrink(levels, _SIDE_PX).astype(np.float32)
    return np.asarray(cv2.GaussianBlur(small, (0, 0), 0.7) - cv2.GaussianBlur(small, (0, 0), 2.5))


def _level(detail: Floats) -> Floats:
    """Even out the contrast, so that one strong edge does not drown a faint crack."""
    strength = np.sqrt(cv2.GaussianBlur(detail**2, (0, 0), 6))
    return np.asarray(detail / (strength + 0.5 * detail.std() + 1e-3))


def _normalise(levels: Floats) -> Floats:
    vector = levels.ravel() - levels.mean()
    return np.asarray(vector / max(float(np.linalg.norm(vector)), 1e-3), np.float16)
