"""Finding which of an element's photos overlap.

Every pair that is compared is stored with its outcome. So a stopped search carries on, and a new
photo is compared with the others while they are left as they are.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from itertools import combinations, islice, pairwise

from scipy.cluster.hierarchy import DisjointSet

from cracktrace.core.progress import Progress
from cracktrace.registration import Features, Keypoints, register, shortlist_pairs
from cracktrace.registration.adjustment import Pair
from cracktrace.results.database import Database
from cracktrace.results.overlaps import OverlapWriter
from cracktrace.results.records import PhotoRecord, Status
from cracktrace.results.writer import Writer

_CANDIDATES_PER_PHOTO = 8
# Chance gives fewer. A pair with fewer is tried only to join groups, or to steady a photo.
_TELLING_VOTES = 5
_WEAK_TRIES_PER_PHOTO = 3
# A photo with this many overlaps gains nothing from one more between its neighbours.
_ENOUGH_OVERLAPS = 3
# Among this few photos, all that are left apart are compared.
_FEW_PHOTOS = 12
# The same for any number of threads, so that the result is too.
_PAIRS_AT_ONCE = 8


def find_overlaps(writer: Writer, progress: Progress, threads: int) -> None:
    """Compare the photos whose features are stored, and which have not been compared before."""
    with ThreadPoolExecutor(threads) as pool:
        for element in writer.searched_elements():
            if awaits_search(writer, element):
                _Search(writer, element, _list_searchable(writer, element), pool).run(progress)


def awaits_search(database: Database, element: str) -> bool:
    return (
        database.count(element=element, status=Status.OK, has_features=True, is_matched=False) > 0
    )


def _list_searchable(database: Database, element: str) -> list[PhotoRecord]:
    return list(database.records(element=element, status=Status.OK, has_features=True))


class _Search:
    def __init__(
        self, writer: Writer, element: str, records: Sequence[PhotoRecord], pool: Executor
    ) -> None:
        self._writer, self._store, self._pool = writer, OverlapWriter(writer), pool
        self._element, self._ids = element, [record.id for record in records]
        self._new = [record.id for record in records if not record.is_matched]
        self._groups = DisjointSet(self._ids)
        self._neighbours: dict[int, set[int]] = defaultdict(set)
        self._failures: dict[int, int] = defaultdict(int)
        self._tried = self._store.tried_pairs(element)
        for pair, overlaps in self._tried.items():
            self._note(pair, overlaps)

    def run(self, progress: Progress) -> None:
        waiting = self._select(self._list_candidates(progress), progress)
        while pairs := list(islice(waiting, _PAIRS_AT_ONCE)):
            self._compare(pairs)
        self._store.set_matched(self._new)
        self._writer.commit()

    def _list_candidates(self, progress: Progress) -> dict[Pair, float]:
        """Return the pairs with a new photo that may overlap, and their votes; the best first."""
        new, ids = self._new, self._ids
        others = None if new == ids else self._read_keypoints(ids, progress)
        listed = shortlist_pairs(
            self._read_keypoints(new, progress), others, per_photo=_CANDIDATES_PER_PHOTO
        )
        voted = [(new[one.first], ids[one.second], one.votes) for one in listed]
        # People work along a wall, so a photo often overlaps the next.
        unvoted = combinations(ids, 2) if len(ids) <= _FEW_PHOTOS else pairwise(ids)
        is_new, candidates = set(new).__contains__, dict[Pair, float]()
        for first, second, votes in (*voted, *((*pair, 0.0) for pair in unvoted)):
            if first != second and (is_new(first) or is_new(second)):
                candidates.setdefault((min(first, second), max(first, second)), votes)
        return candidates

    def _select(self, candidates: dict[Pair, float], progress: Progress) -> Iterator[Pair]:
        """Yield those that may still add something, given what is known by then."""
        for done, (pair, votes) in enumerate(candidates.items()):
            if pair not in self._tried and self._is_worth_trying(pair, votes):
                progress(done, len(candidates), f"overlaps in {self._element}")
                yield pair

    def _is_worth_trying(self, pair: Pair, votes: float) -> bool:
        has_tries = min(self._failures[one] for one in pair) < _WEAK_TRIES_PER_PHOTO
        if not self._groups.connected(*pair):
            is_weak = 0 < votes < _TELLING_VOTES and len(self._ids) > _FEW_PHOTOS
            return not is_weak or has_tries
        own, other = (self._neighbours[one] for one in pair)
        if min(len(own), len(other)) < _ENOUGH_OVERLAPS:
            return votes >= _TELLING_VOTES or (votes > 0 and has_tries)
        return votes >= _TELLING_VOTES and own.isdisjoint(other)

    def _compare(self, pairs: Sequence[Pair]) -> None:
        firsts, seconds = (
            list(map(self._read_features, side)) for side in zip(*pairs, strict=True)
        )
        registrations = list(self._pool.map(register, firsts, seconds))
        for pair, registration in zip(pairs, registrations, strict=True):
            self._store.add_pair(pair, registration)
            self._tried[pair] = registration is not None
            self._note(pair, registration is not None)
        self._writer.commit()

    def _note(self, pair: Pair, overlaps: bool) -> None:
        for one, other in (pair, pair[::-1]):
            if overlaps:
                self._groups.merge(one, other)
                self._neighbours[one].add(other)
            else:
                self._failures[one] += 1

    def _read_keypoints(self, ids: Sequence[int], progress: Progress) -> Iterator[Keypoints]:
        for done, record_id in enumerate(ids):
            progress(done, len(ids), f"likely overlaps in {self._element}")
            yield self._read_features(record_id).keypoints

    def _read_features(self, record_id: int) -> Features:
        features = self._writer.features(record_id)
        assert features is not None
        return features
