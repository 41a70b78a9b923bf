"""How a project's files differ from what its results hold."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from cracktrace.results.database import Database
from cracktrace.results.matching import split_stamp
from cracktrace.results.records import PhotoRecord
from cracktrace.sources.originals import hash_content


class Backlog(NamedTuple):
    """
    Attributes:
        unlisted: Files that are new, or have replaced another.
        gone: Files that have a result, but are no longer there.
        removed: Files that the user has taken out, and that are passed over.
    """

    unlisted: set[Path]
    gone: set[Path]
    removed: set[Path]


def find_backlog(files: Iterable[Path], database: Database) -> Backlog:
    listed = {record.file: record for record in database.records(is_input=True)}
    excluded = (record for record in database.removed_records() if record.is_excluded)
    removed, present = {r.file for r in excluded if _is_unchanged(r)} - listed.keys(), set(files)
    unlisted = {p for p in present - removed if p not in listed or not _is_unchanged(listed[p])}
    return Backlog(unlisted, listed.keys() - present, removed)


def _is_unchanged(record: PhotoRecord) -> bool:
    """A copy may have another time, so then its content decides."""
    with suppress(OSError):
        stamp, status = split_stamp(record.stamp), record.file.stat()
        if stamp.modified_ns == str(status.st_mtime_ns) and stamp.size == status.st_size:
            return True
        return record.content_mark in (None, hash_content(record.file))
    return False
