"""The report, and the files that can be downloaded."""

import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import FileResponse, HTMLResponse
from starlette.background import BackgroundTask

import cracktrace
from cracktrace.app.guards import REPORT_HEADERS
from cracktrace.app.routes.visits import is_outdated
from cracktrace.app.views import PageData
from cracktrace.app.workspaces import Open
from cracktrace.files.writing import describe_lock
from cracktrace.results.documents import ISSUES, TEMPLATE
from cracktrace.results.folder import ISSUED, REPORT, REPORT_FILES
from cracktrace.visits.report import mark_outdated

router = APIRouter()

_TYPES = {".html": "text/html", ".jpg": "image/jpeg", ".png": "image/png", ".csv": "text/csv"}


@router.post("/publish")
def publish(workspace: Open) -> PageData:
    """Bring the report up to date, and return a version that changes whenever it does."""
    workspace.check_idle()
    session, report = workspace.session, workspace.project.results / REPORT
    with workspace.publisher.lock:  # Meanwhile it may be gone, to be written again.
        workspace.list_new_files(warn=lambda _: None)
        is_lacking = not report.is_file()
    locked = workspace.publisher.publish_now(session, always=is_lacking)
    database = session.results.database
    return {
        "version": str(report.stat().st_mtime_ns),
        "warning": describe_lock(", ".join(locked)) if locked else None,
        "has_template": database.read_attachment(TEMPLATE) is not None,
        "issues": list(ISSUES.read(database)),
    }


@router.post("/issues")
def issue_report(workspace: Open) -> str:
    publish(workspace)
    with workspace.publisher.lock:
        return cracktrace.issue_report(workspace.project.results).name


@router.get("/issues/{name}")
def download_issue(workspace: Open, name: str) -> Response:
    root = workspace.project.results
    if name not in ISSUES.read(workspace.session.results.database):
        raise HTTPException(404, "This report has no such issue.")
    scratch, folder = TemporaryDirectory(), root / ISSUED / name
    _pack(
        path := Path(scratch.name, "issue.zip"),
        folder,
        [p for p in folder.rglob("*") if _is_own_file(p, root)],
    )
    return FileResponse(
        path, headers={"X-Suffix": ".zip"}, background=BackgroundTask(scratch.cleanup)
    )


@router.get("/files/{token}/{folder}/{name:path}")
def show_file(workspace: Open, folder: Literal["results", "comparison"], name: str) -> Response:
    root = workspace.project.results if folder == "results" else workspace.project.comparison
    place, _, file = name.rpartition("/")
    path = root / place / file
    if place not in ("", REPORT_FILES) or path.suffix not in _TYPES or not _is_own_file(path, root):
        raise HTTPException(404, "The report has no such page or picture.")
    if folder == "comparison" and file == REPORT and is_outdated(workspace):
        return HTMLResponse(mark_outdated(path.read_text("utf-8")), headers=REPORT_HEADERS)
    return FileResponse(path, headers=REPORT_HEADERS, media_type=_TYPES[path.suffix])


@router.get("/exports/{kind}")
def download(
    workspace: Open, kind: Literal["zip", "docx", "xlsx", "dxf", "geojson", "gpkg"]
) -> Response:
    publish(workspace)
    results = workspace.session.results
    scratch = TemporaryDirectory()
    path, left_out = Path(scratch.name, f"cracks.{kind}"), 0
    if kind == "zip":
        _pack(path, workspace.project.results, results.folder.list_report_files(results.run.tables))
    else:
        left_out = cracktrace.export_results(results, path, format=kind).left_out
        if (
            len(files := sorted(filter(Path.is_file, path.parent.rglob("*")))) > 1
        ):  # A drawing and its pictures.
            _pack(path := path.with_suffix(".zip"), path.parent, files)
    # Two kinds of archive must not be saved under one name.
    suffix = path.suffix if path.suffix == f".{kind}" else f"-{kind}{path.suffix}"
    headers = {"X-Left-Out": str(left_out), "X-Suffix": suffix}
    return FileResponse(path, headers=headers, background=BackgroundTask(scratch.cleanup))


def _is_own_file(path: Path, root: Path) -> bool:
    """A link in a results folder must not lead the app to any other."""
    return path.is_file() and path.resolve().is_relative_to(root.resolve())


def _pack(target: Path, root: Path, files: list[Path]) -> None:
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for path in files:
            archive.write(path, path.relative_to(root))
