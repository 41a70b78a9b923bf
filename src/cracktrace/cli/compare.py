"""cracktrace compare."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from cracktrace.cli.terminal import progress_shown, say
from cracktrace.core.wording import counted

if TYPE_CHECKING:
    from cracktrace.visits.comparison import Comparison

_CHANGES_SHOWN = 5


def compare(
    visits: Annotated[list[Path], Parameter(name="VISIT")],
    /,
    *,
    out: Path,
    photos: list[Path] | None = None,
    dates: Annotated[list[str] | None, Parameter(consume_multiple=True)] = None,
    workers: int | None = None,
) -> int:
    """Find which cracks are new or have grown since an earlier visit, and by how much.

    Args:
        visits: Two or more folders from `cracktrace inspect`, the oldest first.
        out: The folder for the tables and the report.
        photos: A folder that holds the original photos now, if they have moved. May be repeated.
        dates: One for each visit, such as 2025-05-04 2026-05-11, in place of those of the runs or
            the photos.
        workers: How many processes to use. The default is one per core.
    """
    from cracktrace.visits import run

    with progress_shown("Comparing") as progress:
        comparison = run.compare(
            *visits,
            out=out,
            photos=photos,
            dates=dates,
            workers=workers,
            progress=progress,
            warn=say,
        )
    tell_changes(comparison)
    return 1 if any(visit.unread for visit in comparison.visits) else 0


def tell_changes(comparison: "Comparison") -> None:
    from cracktrace.results.folder import REPORT
    from cracktrace.visits.values import ChangeStatus

    counts = comparison.counts
    found = ", ".join(f"{counts[one]:,} {one.replace('_', ' ')}" for one in ChangeStatus)
    say(f"Compared {counted(len(comparison.pairs), 'pair')} of photos. Cracks: {found}.")
    for change in comparison.changes[:_CHANGES_SHOWN]:
        if change.status in (ChangeStatus.NEW, ChangeStatus.GROWN, ChangeStatus.TO_CHECK):
            where = f"{change.status.replace('_', ' ').capitalize()} in {change.photo.name}"
            say(f"  {where}: {comparison.describe(change)}")
    for warning in comparison.warnings:
        say(warning)
    say(f"Report: {comparison.folder / REPORT}")
