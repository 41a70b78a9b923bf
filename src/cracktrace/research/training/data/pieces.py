"""Large photos cut into pieces on disk, once: decoding 24 MP for each crop would stall training."""

from dataclasses import replace
from itertools import pairwise, product
from pathlib import Path

import numpy as np
from PIL import Image

from cracktrace.core.errors import CracktraceError
from cracktrace.core.progress import Progress
from cracktrace.research.datasets.sample import DatasetSample, LoadedSample
from cracktrace.research.training.data.split import SplitSource, TrainingData
from cracktrace.sources.discovery import PhotoFile
from cracktrace.workers.local import Lost, core_count, in_processes

_LARGE_PX2 = 2_500_000
_PIECE_PX = 1024
# Most of a large photo is bare surface, and would crowd out its cracks.
_CRACK_SHARE = 0.75


class _CachedPiece(DatasetSample):
    """Its files are our own and need no checks: a piece may well be mostly crack."""

    def read(self) -> LoadedSample:
        rgb = np.asarray(Image.open(self.photo.path))
        if self.label_path is None:
            return LoadedSample(rgb, np.zeros(rgb.shape[:2], bool))
        return LoadedSample(rgb, np.asarray(Image.open(self.label_path).convert("L")) > 0)


class Pieces:
    """Stands pieces in for a set's large photos, and leaves the others as they are."""

    def __init__(self, data: TrainingData, folder: Path, progress: Progress) -> None:
        self._statistics = data.audit.statistics
        # Class maps and boxes are found by the photo's path, which a piece does not have.
        whole = [one for one in data.splits if not (one.source.classes or one.source.boxes)]
        training = [sample for split in whole for sample in split.training]
        large = [s for s in training + data.validation if self._statistics[s].area_px2 > _LARGE_PX2]
        jobs = [(sample, folder / str(number)) for number, sample in enumerate(large)]
        self._pieces: dict[DatasetSample, list[tuple[DatasetSample, bool]]] = {}
        for (sample, _), pieces in in_processes(_cut, jobs, workers=core_count() * (len(jobs) > 2)):
            if isinstance(pieces, Lost):
                raise CracktraceError(f"{sample.photo.name}: {pieces.cause}")
            self._pieces[sample] = pieces
            progress(len(self._pieces), len(jobs), f"cutting up {sample.photo.name}")

    def of(self, sample: DatasetSample) -> list[tuple[DatasetSample, bool]]:
        """Return a photo's pieces, each with whether it shows a crack or a false alarm."""
        return self._pieces.get(sample, [(sample, self._statistics[sample].crack_px2 > 0)])

    def for_training(self, split: SplitSource) -> SplitSource:
        """Weigh the pieces so that each photo is drawn as often as if it were whole."""
        weights = {}
        for pieces in map(self.of, split.training):
            cracked = sum(has_crack for _, has_crack in pieces)
            share = max(_CRACK_SHARE, cracked / len(pieces)) if cracked else 0
            for piece, has_crack in pieces:
                weights[piece] = (
                    share / cracked if has_crack else (1 - share) / (len(pieces) - cracked)
                )
        return replace(split, training=list(weights), weights=weights)


def _cut(job: tuple[DatasetSample, Path]) -> list[tuple[DatasetSample, bool]]:
    sample, folder = job
    rgb, mask = sample.load()
    rejected = sample.load_rejected(rgb)
    folder.mkdir()
    cuts = (np.linspace(0, side, -(-side // _PIECE_PX) + 1, dtype=int) for side in mask.shape)
    pieces: list[tuple[DatasetSample, bool]] = []
    for (top, bottom), (left, right) in product(*map(pairwise, cuts)):
        window, path = np.s_[top:bottom, left:right], folder / f"{top}-{left}.jpg"
        Image.fromarray(rgb[window]).save(path, quality=97, subsampling=0)
        label = None if sample.label is None else path.with_suffix(".png")
        if label is not None:
            Image.fromarray(mask[window]).save(label, compress_level=1)
        rejected_path = None
        if rejected is not None and rejected[window].any():
            rejected_path = path.with_suffix(".rejected.png")
            Image.fromarray(rejected[window]).save(rejected_path, compress_level=1)
        piece = _CachedPiece(PhotoFile(sample.photo.name, path), label, rejected_path=rejected_path)
        pieces.append((piece, bool(mask[window].any() or rejected_path)))
    return pieces
