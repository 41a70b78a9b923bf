"""Bringing the groups up to date: their photos' places, and their cracks as merged."""

import hashlib
from collections.abc import Sequence

from cracktrace.registration.adjustment import Pair, place_photos, split_groups
from cracktrace.results.overlaps import OverlapWriter
from cracktrace.results.reading import Results
from cracktrace.results.records import Status
from cracktrace.results.writer import Writer


def update_groups(writer: Writer, results: Results) -> None:
    """Follow the pairs that are stored. What has not changed is left as it is."""
    store = OverlapWriter(writer)
    keys = {record.id: record.group_key for record in writer.records(is_joined=True)}
    for element in writer.searched_elements():
        pairs = sorted(pair for pair, overlaps in store.tried_pairs(element).items() if overlaps)
        for own in split_groups(pairs):
            key = hashlib.sha256(repr(own).encode()).hexdigest()[:16]
            if {keys.pop(photo, None) for photo in _list_photos(own)} != {key}:
                _place_group(writer, own, key)
    for record_id in keys:
        store.set_placement(record_id, None, None, None)
    writer.commit()
    _store_merges(writer, results)


def _store_merges(writer: Writer, results: Results) -> None:
    """A large group takes long to merge, and every reader would have to."""
    stored = writer.list_merges()
    for group_id in writer.list_groups():
        surfaces = (
            results.read_surface(record.image_id)
            for record in writer.records(group_id=group_id, status=Status.OK)
        )
        surface = next((one for one in surfaces if one.graph.is_group), None)
        if surface is not None and stored.pop(group_id, None) != surface.key:
            writer.set_merge(group_id, surface.key, surface.merged)
            writer.expire_surface(next(iter(surface.records.values())))
            writer.commit()
    for group_id in stored:
        writer.delete_merge(group_id)
    writer.commit()


def _place_group(writer: Writer, pairs: Sequence[Pair], key: str) -> None:
    store = OverlapWriter(writer)
    groups = place_photos(store.registrations(pairs))
    for photo in _list_photos(pairs).difference(*groups):
        store.set_placement(photo, key, None, None)
    for group in groups:
        for photo, placement in group.items():
            store.set_placement(photo, key, min(group), placement)
    writer.commit()


def _list_photos(pairs: Sequence[Pair]) -> set[int]:
    return {photo for pair in pairs for photo in pair}
