"""Where a run's items are worked on: in this process, in several, or on Ray."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import psutil

from cracktrace.batch.inputs import Inputs
from cracktrace.batch.work import Job, Runner
from cracktrace.pipeline.jobs import Examiner, PhotoJob
from cracktrace.sources.video import close_videos
from cracktrace.workers.local import core_count, in_processes
from cracktrace.workers.ray_cluster import connect_to_ray, on_ray

# Less than this is done before workers would have started.
_WORTH_WORKERS_BYTES, _WORTH_WORKERS_ITEMS = 3_000_000, 24
# A worker's peak on a small frame, and on a 24 MP photo or a mosaic's tile.
_SMALL_FILE_BYTES, _LIGHT_WORKER_BYTES, _HEAVY_WORKER_BYTES = 500_000, 400_000_000, 1_200_000_000
# A frame is decoded from the key frame before it. Taking turns, each worker would decode them all.
_FRAMES_IN_A_ROW = 16


@contextmanager
def runner_for(
    examiner: Examiner, inputs: Inputs, item_count: int, workers: int | None, ray: str | None
) -> Iterator[Runner]:
    if ray is not None and item_count:
        with connect_to_ray(ray):
            yield partial(on_ray, _with_threads(examiner, 1))
        return
    if workers is None:  # A user's detector may hold a GPU, or not travel to another process.
        workers = 0 if examiner.detector else _default_workers(inputs, item_count)
    if workers:
        examiner = _with_threads(examiner, max(1, core_count() // workers))
    try:
        yield partial(in_processes, examiner, workers=workers, follows=_follows)
    finally:
        close_videos()


def _follows(job: Job) -> bool:
    is_frame = isinstance(job, PhotoJob) and job.source.frame is not None
    return is_frame and job.record_id % _FRAMES_IN_A_ROW > 0


def _default_workers(inputs: Inputs, item_count: int) -> int:
    """Use every core that memory allows. One photo is quickest here, with all cores as threads."""
    is_small = inputs.total_bytes < _WORTH_WORKERS_BYTES and item_count < _WORTH_WORKERS_ITEMS
    if not inputs.is_heavy and (is_small or item_count < 2):
        return 0
    is_heavy = inputs.is_heavy or not 0 < inputs.largest_bytes < _SMALL_FILE_BYTES
    room = psutil.virtual_memory().available // (
        _HEAVY_WORKER_BYTES if is_heavy else _LIGHT_WORKER_BYTES
    )
    return max(1, min(core_count(), room, core_count() if inputs.is_heavy else item_count))


def _with_threads(examiner: Examiner, threads: int) -> Examiner:
    return replace(examiner, model=examiner.model and examiner.model.for_workers(threads))
