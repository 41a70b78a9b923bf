"""The three passes of a comparison, each spread over worker processes."""

import math
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple, TypeVar

import psutil

from cracktrace.core.errors import CracktraceError
from cracktrace.visits.examining import Examination, Partner
from cracktrace.visits.history import list_steps
from cracktrace.visits.looks import Look
from cracktrace.visits.pairing import (
    FeatureStore,
    PhotoPair,
    describe_photo,
    list_trials,
    run_trial,
)
from cracktrace.visits.photos import Line, VisitPhoto
from cracktrace.visits.pictures import open_picture
from cracktrace.visits.visit import Visit
from cracktrace.workers.local import Lost, core_count, in_processes

Job = TypeVar("Job")
Result = TypeVar("Result")

_OPEN_PICTURES = 4
# A worker's peak, with so many photos of 24 MP open.
_WORKER_BYTES = 700_000_000
# Starting workers takes as long as so many jobs. A larger photo counts as several.
_WORTH_WORKERS, _USUAL_PX2 = 32, 3e6


class _Task(NamedTuple):
    photo: VisitPhoto
    partners: list[Partner]


@dataclass
class PairWork:
    """``watch`` is told of every photo in every pass, and may raise to stop the work."""

    visits: Sequence[Visit]
    workers: int | None
    watch: Callable[[int, int, str], None]
    _done: int = 0

    def find_pairs(self) -> list[PhotoPair]:
        with tempfile.TemporaryDirectory(prefix="cracktrace-") as scratch:
            return self._find_pairs(FeatureStore(self.visits, Path(scratch)))

    def _find_pairs(self, store: FeatureStore) -> list[PhotoPair]:
        photos = [photo for visit in self.visits for photo in visit.readable]
        undescribed = list(filter(store.lacks, photos))
        self._done += len(photos) - len(undescribed)
        for photo, features in self._run(describe_photo, undescribed, len(undescribed)):
            store.add(photo, features)
            self._advance(photo, "Reading")
        pairs = []
        for earlier, later in list_steps(len(self.visits)):
            found = self._pair_visits(
                self.visits[earlier].readable, self.visits[later].readable, store
            )
            pairs += sorted(found, key=lambda p: (p.later.ref.image_id, p.earlier.ref.image_id))
        return pairs

    def look_for_cracks(self, pairs: Sequence[PhotoPair]) -> dict[tuple[Line, int], Look]:
        """Return what each other visit shows of each line."""
        looks: dict[tuple[Line, int], Look] = {}
        jobs = _plan_tasks(pairs)
        sizes = (math.prod(tasks[0].photo.ref.size_px) / _USUAL_PX2 for tasks in jobs)
        for tasks, found in self._run(_examine, jobs, sum(map(math.ceil, sizes))):
            for (photo, partners), own in zip(tasks, found, strict=True):
                visit = partners[0].photo.ref.visit
                looks |= {(line, visit): look for line, look in zip(photo.cracks, own, strict=True)}
            self._advance(tasks[0].photo, "Comparing")
        return looks

    def finish(self) -> None:
        self.watch(self._total, self._total, "Done")

    def _pair_visits(
        self, earlier: list[VisitPhoto], later: list[VisitPhoto], store: FeatureStore
    ) -> list[PhotoPair]:
        pairs, tried = [], set()
        trials = list_trials(later, earlier, store)
        for (photo, others, _), found in self._run(run_trial, trials, len(later)):
            pairs += [PhotoPair(e, photo, one) for e, one in zip(others, found, strict=True) if one]
            tried |= {(other, photo) for other in others}
            self._advance(photo, "Pairing")
        # One wide shot may hold more close-ups than its shortlist does, so those ask in turn.
        paired = {pair.earlier for pair in pairs} | {photo for photo in earlier if photo.is_mosaic}
        left = [p for p in earlier if p not in paired and any((p, o) not in tried for o in later)]
        trials = list_trials(left, later, store)
        for (photo, others, _), found in self._run(run_trial, trials, len(left)):
            pairs += [
                PhotoPair(photo, o, one.invert())
                for o, one in zip(others, found, strict=True)
                if one
            ]
            self.watch(self._done, self._total, f"Pairing {photo.ref.name}")
        return pairs

    @cached_property
    def _total(self) -> int:
        counts = [len(visit.readable) for visit in self.visits]
        return sum(counts) + 2 * sum(counts[later] for _, later in list_steps(len(counts))) + 1

    def _advance(self, photo: VisitPhoto, action: str) -> None:
        self._done += 1
        self.watch(self._done, self._total, f"{action} {photo.ref.name}")

    def _count_workers(self, job_count: int) -> int:
        """Every pass starts its own workers, which a few photos do not repay."""
        if self.workers is not None:
            return 0 if self.workers == 1 else self.workers
        if job_count < _WORTH_WORKERS:
            return 0
        return max(1, min(core_count(), psutil.virtual_memory().available // _WORKER_BYTES))

    def _run(
        self, function: Callable[[Job], Result], jobs: Iterable[Job], count: int
    ) -> Iterator[tuple[Job, Result]]:
        with closing(in_processes(function, jobs, workers=self._count_workers(count))) as results:
            for job, result in results:
                if isinstance(result, Lost):
                    raise CracktraceError(
                        f"A photo was not compared. {result.cause} Use fewer `workers`."
                    )
                yield job, result


def _plan_tasks(pairs: Sequence[PhotoPair]) -> list[list[_Task]]:
    """Put each earlier photo with the later one that overlaps it best, to decode both once."""
    partners: dict[tuple[VisitPhoto, int], list[Partner]] = defaultdict(list)
    for number, pair in enumerate(pairs):
        forwards, backwards = pair.registration, pair.backwards
        partners[pair.later, pair.earlier.ref.visit].append(
            Partner(number, pair.earlier, backwards)
        )
        partners[pair.earlier, pair.later.ref.visit].append(Partner(number, pair.later, forwards))
    jobs = {key: [_Task(key[0], own)] for key, own in partners.items() if key[0].ref.visit > key[1]}
    for (photo, visit), own in partners.items():
        if photo.ref.visit < visit:
            best = max(own, key=lambda partner: len(partner.registration.first_xy))
            jobs[best.photo, photo.ref.visit].append(_Task(photo, own))
    return list(jobs.values())


def _examine(tasks: list[_Task]) -> list[list[Look]]:
    open_once = lru_cache(_OPEN_PICTURES)(open_picture)
    return [
        list(map(Examination(photo, partners, open_once).look_for, photo.cracks))
        for photo, partners in tasks
    ]
