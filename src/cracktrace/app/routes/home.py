"""The first screen: recent projects, new ones, the demo and the marker card."""

import asyncio
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, Body, Request, Response

from cracktrace import __version__
from cracktrace.app import folder_chooser, uploads
from cracktrace.app.projects import PROJECT_FILE, Project
from cracktrace.app.views import PageData
from cracktrace.app.workspaces import AllOpen
from cracktrace.calibration.scaling import MARKER_MM_RANGE
from cracktrace.core.errors import UsageError
from cracktrace.demo.job import run_demo
from cracktrace.demo.visit import run_second_visit
from cracktrace.export.marker_card import Paper, write_marker_pdf
from cracktrace.export.units import Units
from cracktrace.files.lengths import typed_length_mm
from cracktrace.grading.defect_kinds import SEVERITIES
from cracktrace.grading.standard import built_in_standards
from cracktrace.results.folder import DATABASE, MASKS, REPORT_FILES
from cracktrace.sources.discovery import printable

router = APIRouter()

TypedPath = Annotated[str, Body(embed=True, max_length=4000)]


@router.get("/recent")
def list_recent(workspaces: AllOpen) -> list[PageData]:
    recent = []
    for project in workspaces.library.list_recent():
        with suppress(UsageError, OSError):
            recent.append(
                {
                    "id": project.id,
                    "name": project.read().name,
                    "folder": printable(project.root),
                    "changed": project.changed.isoformat(),
                    "has_results": project.has_results,
                }
            )
    return recent


@router.post("/recent/forget")
def forget_project(workspaces: AllOpen, project_id: Annotated[str, Body(embed=True)]) -> None:
    workspaces.library.forget(project_id)


@router.get("/home")
def show_home(workspaces: AllOpen) -> PageData:
    return {
        "version": __version__,
        "folder": printable(workspaces.library.home),
        "can_browse": folder_chooser.find_command(workspaces.library.home) is not None,
        "suffixes": sorted(uploads.SUFFIXES | uploads.SIDECARS),
        "own_names": {
            "project": PROJECT_FILE,
            "database": DATABASE,
            "pictures": [MASKS, REPORT_FILES],
        },
        "severities": SEVERITIES,
        "largest_bytes": uploads.LARGEST_BYTES,
        "most_files": uploads.MOST_FILES,
        "standards": [
            {
                "name": name,
                "title": one.title,
                "unit": one.unit,
                "classes": list(zip(one.names, Units(one.unit).class_ranges(one), strict=True)),
            }
            for name, one in built_in_standards().items()
        ],
    }


@router.post("/projects")
def create_project(
    workspaces: AllOpen, name: Annotated[str, Body(embed=True, max_length=200)]
) -> PageData:
    project = workspaces.library.create(name.strip() or "New project")
    return {"id": workspaces.open(project).project.id}


@router.post("/folders")
def open_folder(workspaces: AllOpen, path: TypedPath) -> PageData:
    return {"id": workspaces.open(workspaces.library.open(read_path(path))).project.id}


@router.post("/folders/choice")
async def browse_for_folder(workspaces: AllOpen, request: Request) -> PageData:
    """Say which folder the user chooses. Nothing in it is read until it is opened."""
    home = workspaces.library.home
    start = home if home.is_dir() else Path.home()
    await request.body()
    # All that can follow the body is word that the page has stopped waiting.
    leaving = asyncio.ensure_future(request.receive())
    try:
        folder = await folder_chooser.choose_folder(start, leaving.done)
    finally:
        leaving.cancel()
    return {"path": folder and printable(folder)}


@router.post("/demo")
def start_demo(workspaces: AllOpen) -> PageData:
    project = Project(workspaces.library.make_folder("Demo"))

    def work(job: object) -> None:
        run_demo(project.root)
        workspaces.library.remember(project)
        run_second_visit(project.root)

    workspaces.open(project).start("Making the demo", work)
    return {"id": project.id}


@router.get("/marker")
def download_marker(side: str = "80 mm", paper: Paper = "a4") -> Response:
    side_mm = typed_length_mm(side, "The marker", MARKER_MM_RANGE)
    with TemporaryDirectory() as folder:
        write_marker_pdf(path := Path(folder, "marker.pdf"), side_mm, paper)
        return Response(path.read_bytes(), media_type="application/pdf")


def read_path(text: str) -> Path:
    """Take a folder's path as it is pasted: file managers put it in quotes."""
    path = Path(text.strip().strip("\"'"))
    with suppress(RuntimeError, ValueError):  # There is no such user.
        path = path.expanduser()
    if not path.is_absolute():
        raise UsageError("Give the folder's whole path, as your file manager copies it.")
    return path
