"""Which photos of two visits show the same place."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cracktrace.registration import Features, Registration, find_features, register, shortlist_pairs
from cracktrace.visits.mosaics import list_neighbours, register_mosaics
from cracktrace.visits.photos import VisitPhoto
from cracktrace.visits.pictures import open_picture
from cracktrace.visits.values import Pair
from cracktrace.visits.visit import Visit

# The shortlist costs more than trying so few pairs, and may miss one.
_FEW_PAIRS = 40
# Enough to fit both lenses again.
_STORED_TIES = 60
_SCALE_SLACK = 0.05


@dataclass(frozen=True, eq=False)
class PhotoPair:
    """``registration`` leads from the earlier photo to the later one."""

    earlier: VisitPhoto
    later: VisitPhoto
    registration: Registration

    @cached_property
    def backwards(self) -> Registration:
        return self.registration.invert()

    @property
    def is_same_photo(self) -> bool:
        earlier, later = (
            (r.content_mark, r.frame) for r in (self.earlier.record, self.later.record)
        )
        return earlier[0] is not None and earlier == later

    def describe(self) -> Pair:
        found = self.registration
        step = 1 if self.later.is_mosaic else -(-len(found.first_xy) // _STORED_TIES)
        ties = zip(
            found.first_xy[::step].round(2).tolist(),
            found.second_xy[::step].round(2).tolist(),
            strict=True,
        )
        return Pair(
            self.earlier.ref,
            self.later.ref,
            tuple(map(tuple, (found.homography / found.homography[2, 2]).tolist())),
            found.residual_px,
            tuple((x, y, later_x, later_y) for (x, y), (later_x, later_y) in ties),
            self.later.is_mosaic,
            self._find_scale_conflict(),
            self.is_same_photo,
        )

    def _find_scale_conflict(self) -> float | None:
        if self.earlier.scale is None or self.later.scale is None:
            return None
        found = self.registration
        sides = (self.earlier.scale, found.first_xy), (self.later.scale, found.second_xy)
        before, after = (scale.on_surface(xy).var(axis=0).sum() ** 0.5 for scale, xy in sides)
        margin = sum(float(np.median(scale.margin_at(xy))) for scale, xy in sides)
        return (
            float(after / before) if abs(np.log(after / before)) > margin + _SCALE_SLACK else None
        )


class FeatureStore:
    """Gives the features that a run has stored. Others wait in a scratch folder, not in memory."""

    def __init__(self, visits: Sequence[Visit], scratch: Path) -> None:
        self._databases, self._scratch = [visit.results.database for visit in visits], scratch

    def lacks(self, photo: VisitPhoto) -> bool:
        return (
            not photo.is_mosaic
            and self._databases[photo.ref.visit].features(photo.record.id) is None
        )

    def add(self, photo: VisitPhoto, features: Features) -> None:
        self._path(photo).write_bytes(features.to_bytes())

    def read(self, photo: VisitPhoto) -> Features:
        stored = self._databases[photo.ref.visit].features(photo.record.id)
        return stored or Features.from_bytes(self._path(photo).read_bytes())

    def _path(self, photo: VisitPhoto) -> Path:
        return self._scratch / f"{photo.ref.visit}-{photo.ref.image_id}"


class Trial(NamedTuple):
    """A picture, with those of another visit that may overlap it. Photos bring their features."""

    photo: VisitPhoto
    others: list[VisitPhoto]
    features: list[Features]


def describe_photo(photo: VisitPhoto) -> Features:
    rows, columns = map(range, photo.ref.size_px[::-1])
    return find_features(open_picture(photo).window(rows, columns))


def list_trials(
    photos: Sequence[VisitPhoto], others: Sequence[VisitPhoto], store: FeatureStore
) -> Iterator[Trial]:
    """Yield a trial for each of ``photos``. Mosaics are tried on mosaics alone."""
    mosaics, other_mosaics = ([p for p in one if p.is_mosaic] for one in (photos, others))
    for mosaic, neighbours in zip(mosaics, list_neighbours(mosaics, other_mosaics), strict=True):
        yield Trial(mosaic, neighbours, [])
    stills, other_stills = ([p for p in one if not p.is_mosaic] for one in (photos, others))
    shortlist = _shortlist(stills, other_stills, store)
    for photo in stills:
        yield Trial(photo, shortlist[photo], list(map(store.read, [photo, *shortlist[photo]])))


def run_trial(trial: Trial) -> list[Registration | None]:
    """Return the way from each of the others to its picture, if there is one."""
    if trial.photo.is_mosaic:
        return [register_mosaics(other, trial.photo) for other in trial.others]
    own, *others = trial.features
    return [register(other, own) for other in others]


def _shortlist(
    photos: Sequence[VisitPhoto], others: Sequence[VisitPhoto], store: FeatureStore
) -> dict[VisitPhoto, list[VisitPhoto]]:
    if len(photos) * len(others) <= _FEW_PAIRS:
        return {photo: list(others) for photo in photos}
    own, theirs = ((store.read(photo).keypoints for photo in one) for one in (photos, others))
    candidates = defaultdict(list)
    for first, second, _ in shortlist_pairs(own, theirs):
        candidates[photos[first]].append(others[second])
    return candidates
