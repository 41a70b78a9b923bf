"""Results folders of two or more visits in; what has changed between them out."""

import os
import warnings
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from datetime import date
from itertools import takewhile
from pathlib import Path
from threading import Event

from cracktrace.core.errors import CancelledError, UsageError
from cracktrace.core.numbers import checked_number
from cracktrace.core.progress import Progress, silent
from cracktrace.results.reading import open_results
from cracktrace.results.records import relate
from cracktrace.sources.discovery import printable
from cracktrace.sources.video import close_videos
from cracktrace.visits.comparison import AnyPath, Comparison, list_places
from cracktrace.visits.conclusions import describe_change, is_reported, rank_change
from cracktrace.visits.dates import find_dates
from cracktrace.visits.identity import Identities
from cracktrace.visits.outputs import check_usable, write_outputs
from cracktrace.visits.overlaps import find_overlaps
from cracktrace.visits.pairing import PhotoPair
from cracktrace.visits.scales import carry_scales
from cracktrace.visits.values import Change, VisitInfo
from cracktrace.visits.visit import Visit, load_visit
from cracktrace.visits.work import PairWork


def compare(
    *visits: AnyPath,
    out: AnyPath,
    photos: AnyPath | Sequence[AnyPath] | None = None,
    dates: Sequence[date | str] | None = None,
    workers: int | None = None,
    progress: Progress = silent,
    cancel: Event | None = None,
    warn: Callable[[str], None] = warnings.warn,
) -> Comparison:
    """Find which cracks are new or have grown, and write the tables and a report into ``out``.

    Args:
        visits: Two or more results folders, the oldest first. They are only read.
        photos: The folder or folders that hold the original photos now, if they have moved.
        dates: One for each visit, in place of those of the runs or the photos.
        progress: Called with the steps done, the steps in all, and a word on the latest.
        cancel: Once this is set, the comparison stops after the photo in hand.
        warn: Told of photos that are gone, and of dates that cannot be read.

    Raises:
        UsageError: The visits share nothing, their photos are gone, or a run is unfinished.
        CancelledError: Nothing has been written.
    """
    if len(visits) < 2:
        raise UsageError("Name two or more results folders, the oldest first.")
    if workers is not None:
        checked_number(workers, "`workers`", (1, 1024), "processes")
    folder, places = Path(out).absolute(), list_places(photos)
    check_usable(folder)

    def watch(done: int, total: int, note: str) -> None:
        progress(done, total, note)
        if cancel is not None and cancel.is_set() and done < total:
            raise CancelledError("The comparison was cancelled.")

    with ExitStack() as stack:
        stack.callback(close_videos)
        opened = [stack.enter_context(open_results(visit)) for visit in visits]
        loaded = [
            load_visit(results, number, places, warn) for number, results in enumerate(opened)
        ]
        days = find_dates(loaded, dates, warn)
        work = PairWork(loaded, workers, watch)
        pairs = work.find_pairs()
        _check_paired(loaded, pairs)
        changes, left_out = find_changes(work, pairs, days)
        run = opened[-1].run
        comparison = Comparison(
            folder=folder,
            visits=_describe_visits(loaded, days, pairs, folder),
            pairs=[pair.describe() for pair in pairs],
            changes=changes,
            left_out=left_out,
            units=run.shown_units,
            project=run.project,
            inspector=run.inspector,
            places=places,
        )
    write_outputs(comparison)
    work.finish()
    return comparison


def find_changes(
    work: PairWork, pairs: list[PhotoPair], dates: list[date | None]
) -> tuple[list[Change], int]:
    """Return the changes in order, and how many doubtful or rejected lines were left out."""
    photos = [photo for visit in work.visits for photo in visit.photos]
    overlaps = find_overlaps(photos, pairs)
    carry_scales(pairs, overlaps)
    identities = Identities(photos)
    identities.count_once(
        overlaps, {photo for pair in pairs for photo in (pair.earlier, pair.later)}
    )
    looks = work.look_for_cracks(pairs)
    for photo in photos:
        for visit in range(len(dates)):
            shared = {
                line: looks[line, visit].shared for line in photo.cracks if (line, visit) in looks
            }
            identities.link(photo, visit, shared)
    cracks = [
        (describe_change(traces, looks, pairs, dates), traces)
        for traces in identities.list_cracks()
    ]
    changes = [change for change, traces in cracks if is_reported(change, traces)]
    return sorted(changes, key=rank_change), len(cracks) - len(changes)


def _check_paired(visits: Sequence[Visit], pairs: Sequence[PhotoPair]) -> None:
    paired = {photo.ref.visit for pair in pairs for photo in (pair.earlier, pair.later)}
    for number in sorted(set(range(len(visits))) - paired, reverse=True):
        others = visits[0].results.folder.root if len(visits) == 2 else "the other visits"
        raise UsageError(
            f"No photo of {visits[number].results.folder.root} shows a place that is in {others}. "
            "Check that they are of the same structure. A photo must share about a third of its "
            "view with one of the other visit, from no more than three times as far away, and both "
            "must show the surface's texture sharply. Mosaics are compared only with mosaics, and "
            "must overlap on the map."
        )


def _describe_visits(
    visits: Sequence[Visit], dates: Sequence[date | None], pairs: Sequence[PhotoPair], out: Path
) -> list[VisitInfo]:
    paired = {photo for pair in pairs for photo in (pair.earlier, pair.later)}
    roots = [visit.results.folder.root.resolve() for visit in visits]
    # Folders of one name, such as 2025/results and 2026/results, go by what tells them apart.
    is_named = len({root.name for root in roots}) == len(set(roots))
    common = len(
        list(
            takewhile(lambda own: len(set(own)) == 1, zip(*(r.parts for r in roots), strict=False))
        )
    )
    return [
        VisitInfo(
            str(root),
            root.name if is_named else "/".join(root.parts[common:]) or root.name,
            day,
            len(visit.photos),
            visit.reviewed,
            tuple(photo.ref.name for photo in visit.readable if photo not in paired),
            tuple(visit.unread),
            ((way := relate(os.fsencode(root), out.resolve())) and printable(os.fsdecode(way)))
            or None,
            visit.results.read_fingerprint(),
            visit.awaiting_review,
        )
        for visit, root, day in zip(visits, roots, dates, strict=True)
    ]
