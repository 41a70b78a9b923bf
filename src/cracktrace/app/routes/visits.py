"""Comparing a project with an earlier visit."""

from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from fastapi import APIRouter, Body, HTTPException, Query, Response

import cracktrace
from cracktrace.app.jobs import Job
from cracktrace.app.pictures import send_jpeg
from cracktrace.app.routes.project import show_project
from cracktrace.app.views import PageData, explain
from cracktrace.app.workspace import Workspace
from cracktrace.app.workspaces import AllOpen, Open
from cracktrace.core.errors import UsageError
from cracktrace.pipeline.pictures import encode_jpeg
from cracktrace.visits.comparison import STORED, Comparison
from cracktrace.visits.maps import PENS
from cracktrace.visits.values import Box, ChangeStatus

router = APIRouter(prefix="/comparison")

Place = Annotated[int, Query(ge=0)]

_COLOURS: dict[str, str] = {kind: pen.colour for kind, pen in PENS.items()}
_COLOURS[ChangeStatus.GROWN] = _COLOURS["widened"]


@router.post("")
def start_comparing(
    workspace: Open,
    workspaces: AllOpen,
    earlier: Annotated[str, Body()],
    starts_from_it: Annotated[bool, Body()] = False,
) -> PageData:
    other = workspaces.find(earlier)
    if other is workspace:
        raise UsageError("Choose another project than this one.")
    if not other.project.has_results:
        raise UsageError(f"{other.stored.name} is not inspected yet. Open it, and do that first.")

    def work(job: Job) -> None:
        for one in (one for one in (other, workspace) if not one.is_applied):
            one.report_again(job)
        if starts_from_it:
            workspace.report_again(job, previous=other.project.results)
        workspace.session.publish()  # If that came later, it would pass for a change.
        cracktrace.compare(
            other.project.results,
            workspace.project.results,
            out=workspace.project.comparison,
            photos=[one.session.photos for one in (other, workspace) if one.session.photos],
            progress=job.report,
            cancel=job.cancel,
            warn=job.warn,
        )

    workspace.start("Comparing", work)
    return show_project(workspace)


@router.get("")
def show_comparison(workspace: Open) -> PageData | None:
    if not (workspace.project.comparison / STORED).is_file():
        return None
    comparison = _read(*(key := _locate(workspace)))
    return {
        "version": str(key[1]),
        "is_outdated": is_outdated(workspace),
        "visits": [visit.label for visit in comparison.visits],
        "counts": comparison.counts,
        "warnings": [explain(warning)["message"] for warning in comparison.warnings],
        "pairs": [
            {"earlier": pair.earlier.name, "later": pair.later.name, "size": pair.later.size_px}
            for pair in comparison.pairs
        ],
        "changes": [
            {
                "status": change.status,
                "colour": _COLOURS[change.status],
                "element": change.element,
                "photo": change.photo.name,
                "summary": comparison.describe(change),
                "notes": change.notes,
                "pair": change.spot and change.spot.pair,
                "box": change.spot and change.spot.box,
            }
            for change in comparison.changes
        ],
    }


@router.get("/marks")
def list_marks(workspace: Open, pair: Place) -> list[PageData]:
    """Return the lines to draw on a pair's later photo."""
    comparison = _read(*_locate(workspace))
    photos = [one.later for one in comparison.pairs[pair : pair + 1]]
    marks = [m for change in comparison.changes for m in change.marks if m.photo in photos]
    lines = {pen: [m.points_xy for m in marks if m.kind == kind] for kind, pen in PENS.items()}
    return [{"label": p.label, "colour": p.colour, "lines": own} for p, own in lines.items() if own]


@router.get("/{side}")
def show_aligned(
    workspace: Open, side: Literal["earlier", "later"], pair: Place, change: Place | None = None
) -> Response:
    """Send one of a pair's photos, whole or round a change, in the later one's geometry."""
    comparison = _read(*(key := _locate(workspace)))
    if pair >= len(comparison.pairs) or (change or 0) > max(len(comparison.changes) - 1, 0):
        raise HTTPException(404, "This comparison has no such pair.")
    spot = None if change is None else comparison.changes[change].spot
    return send_jpeg(_align(*key, pair, None if spot is None else spot.box)[side == "later"])


def is_outdated(workspace: Workspace) -> bool:
    return _read(*_locate(workspace)).is_outdated or not workspace.is_applied


def _locate(workspace: Workspace) -> tuple[Path, int, Path | None]:
    folder = workspace.project.comparison
    return folder, (folder / STORED).stat().st_mtime_ns, workspace.session.photos


@lru_cache(maxsize=1)
def _read(folder: Path, changed_ns: int, photos: Path | None) -> Comparison:
    return cracktrace.open_comparison(folder, photos=photos)


@lru_cache(maxsize=8)
def _align(
    folder: Path, changed_ns: int, photos: Path | None, pair: int, box: Box | None
) -> list[bytes]:
    comparison = _read(folder, changed_ns, photos)
    pictures = comparison.read_aligned(comparison.pairs[pair], box)
    return [encode_jpeg(np.asarray(picture), quality=90) for picture in pictures]
