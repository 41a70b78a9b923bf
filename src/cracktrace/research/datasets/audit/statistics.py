"""What one reading of each photo and its label shows."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cracktrace.core.arrays import Grey, Mask
from cracktrace.core.errors import CracktraceError
from cracktrace.core.progress import Progress
from cracktrace.research.datasets.audit.likeness import make_thumbnail
from cracktrace.research.datasets.audit.misplaced import LabelFits, LineMaps, map_lines
from cracktrace.research.datasets.sample import DatasetSample, MisfitError
from cracktrace.workers.local import Lost, core_count, in_processes

NEARLY_FULL_SHARE = 0.4
# Below this, reading in one process is quicker than starting workers.
_WORTH_WORKERS_BYTES, _WORTH_WORKERS_PHOTOS = 30_000_000, 500


@dataclass(frozen=True, slots=True, eq=False)
class SampleStatistics:
    """
    Attributes:
        error: Why the sample cannot be used. Its photo may still be known.
        outline_px: The length of the label's outline, twice that of its cracks.
    """

    error: str | None = None
    sha256: str | None = None
    thumbnail: Grey | None = None
    area_px2: int = 0
    crack_px2: int = 0
    outline_px: float = 0
    class_value: str | None = None
    error_kind: str = "unreadable"


def gather_statistics(
    samples: Sequence[DatasetSample], fits: LabelFits, progress: Progress
) -> list[SampleStatistics]:
    """Read every sample. Its maps of lines, which are too large to keep, go to ``fits``."""
    is_large = len(samples) > _WORTH_WORKERS_PHOTOS or (
        sum(s.photo.path.stat().st_size for s in samples if s.photo.path.exists())
        > _WORTH_WORKERS_BYTES
    )
    statistics: dict[DatasetSample, SampleStatistics] = {}
    for sample, result in in_processes(_measure_sample, samples, workers=core_count() * is_large):
        if isinstance(result, Lost):
            statistics[sample] = SampleStatistics(f"{sample.photo.name}: {result.cause}")
        else:
            statistics[sample], maps = result
            if maps is not None:
                fits.add(sample, maps)
        progress(len(statistics), len(samples), sample.photo.name)
    return [statistics[sample] for sample in samples]


def _measure_sample(sample: DatasetSample) -> tuple[SampleStatistics, LineMaps | None]:
    try:
        rgb, mask, class_value = sample.read()
        sample.load_edges(rgb)
        sample.load_rejected(rgb)
    except CracktraceError as error:
        kind = "size-mismatch" if isinstance(error, MisfitError) else "unreadable"
        try:  # A photo whose label is bad may be a duplicate all the same.
            small = make_thumbnail(sample.load_photo())
            return SampleStatistics(str(error), _hash(sample), small, error_kind=kind), None
        except CracktraceError:
            return SampleStatistics(str(error)), None
    crack_px2 = int(np.count_nonzero(mask))
    outline_px = _outline_px(mask) if crack_px2 else 0
    statistics = SampleStatistics(
        None, _hash(sample), make_thumbnail(rgb), mask.size, crack_px2, outline_px, class_value
    )
    is_lines = sample.label is not None and crack_px2 <= NEARLY_FULL_SHARE * mask.size
    return statistics, map_lines(rgb, mask) if is_lines else None


def _hash(sample: DatasetSample) -> str:
    return hashlib.sha256(sample.photo.path.read_bytes()).hexdigest()


def _outline_px(mask: Mask) -> float:
    """Count crossings along rows, columns and diagonals, by Crofton's formula."""
    straight = np.count_nonzero(mask[1:] != mask[:-1]) + np.count_nonzero(
        mask[:, 1:] != mask[:, :-1]
    )
    diagonal = np.count_nonzero(mask[1:, 1:] != mask[:-1, :-1]) + np.count_nonzero(
        mask[1:, :-1] != mask[:-1, 1:]
    )
    return float(np.pi / 8 * (straight + diagonal / np.sqrt(2)))
