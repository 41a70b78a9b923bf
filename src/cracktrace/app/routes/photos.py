"""A project's own files: adding them, seeing them, and sorting them into elements."""

from functools import partial
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Body, Header, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse

from cracktrace.app import pictures, uploads
from cracktrace.app.plan import ElementDetails, Plan, Text
from cracktrace.app.routes.review import Halvings, Number
from cracktrace.app.views import PageData
from cracktrace.app.workspace import Workspace
from cracktrace.app.workspaces import Open
from cracktrace.core.errors import UsageError
from cracktrace.core.names import element_of
from cracktrace.results.documents import CAPTIONS
from cracktrace.results.records import PhotoRecord
from cracktrace.sources.originals import Original
from cracktrace.survey.sorting import find_heirs, rename_entries

router = APIRouter(prefix="/sources")

Name = Annotated[str, Query(max_length=2000)]


@router.get("")
def list_sources(workspace: Open) -> Response:
    workspace.list_files(afresh=True)
    return JSONResponse(list(_list_elements(workspace, workspace.plan.photo_elements).items()))


@router.put("")
async def upload(
    workspace: Open, request: Request, name: Name, content_length: Annotated[int, Header()]
) -> PageData:
    if not workspace.takes_uploads:
        raise UsageError("This project reads its photos where they are. Copy new ones there.")
    files, folder = await run_in_threadpool(workspace.list_files), workspace.project.uploads
    if len(files) >= uploads.MOST_FILES:
        raise UsageError(f"A project takes {uploads.MOST_FILES:,} files. Open a folder instead.")
    target = uploads.check_upload(folder, name, content_length)
    saved = await uploads.save_upload(target, request.stream())
    is_removed = saved in (await run_in_threadpool(lambda: workspace.backlog)).removed
    return {"name": workspace.add_file(saved), "is_removed": is_removed}


@router.get("/removed")
def list_removed(workspace: Open) -> list[str]:
    if not workspace.project.has_results:
        return []
    records = (r for r in workspace.session.results.database.removed_records() if r.is_excluded)
    return list(dict.fromkeys(_name_of(workspace, record) for record in records))


@router.post("/remove")
def remove_sources(workspace: Open, names: list[str]) -> None:
    """No file is deleted: the results pass these over until they are restored."""
    workspace.start("Removing", partial(workspace.report_again, remove=names))


@router.post("/restore")
def restore_sources(workspace: Open, names: list[str]) -> None:
    workspace.start("Restoring", partial(workspace.report_again, restore=names))


@router.post("/show")
def show_as_general_views(
    workspace: Open, names: list[str], caption: Annotated[Text, Body()]
) -> None:
    views = dict.fromkeys(names, caption)
    workspace.start("Updating", partial(workspace.report_again, general_views=views))


@router.get("/views")
def list_general_views(workspace: Open) -> dict[str, str]:
    has_results = workspace.project.has_results
    return CAPTIONS.read(workspace.session.results.database) if has_results else {}


@router.post("/move")
def move_to_element(workspace: Open, names: list[str], element: Annotated[Text, Body()]) -> None:
    if not (element := element.strip()):
        raise UsageError("Give the element a name.")

    def move(plan: Plan) -> dict[str, object]:
        moved = plan.photo_elements | dict.fromkeys(names, element)
        heirs = find_heirs(
            *(_list_elements(workspace, one) for one in (plan.photo_elements, moved))
        )
        return {"photo_elements": moved, "elements": rename_entries(plan.elements, heirs)}

    workspace.change_plan(move)


@router.post("/element")
def describe_element(
    workspace: Open, element: Annotated[Text, Body()], spec: ElementDetails
) -> None:
    workspace.change_plan(lambda plan: {"elements": plan.elements | {element: spec}})


@router.get("/thumbnail")
def show_thumbnail(workspace: Open, name: Name) -> Response:
    if workspace.project.has_results:
        results = workspace.session.results
        record = results.database.find_record(name=name, is_inspected=True)
        if record and (preview := results.folder.preview_path(record.id)).is_file():
            return pictures.send_jpeg(pictures.read_thumbnail(preview))
    return pictures.send_jpeg(pictures.read_thumbnail(_find_file(workspace, name)))


@router.get("/size")
def show_size(workspace: Open, name: Name) -> tuple[int, int]:
    return _open_source(workspace, name).size_px


@router.get("/tiles/{halvings}/{column}/{row}")
def show_tile(
    workspace: Open, name: Name, halvings: Halvings, column: Number, row: Number
) -> Response:
    original = _open_source(workspace, name)
    rows, columns = pictures.locate_tile(original.size_px, halvings, column, row)
    return pictures.send_jpeg(pictures.encode_window(original, rows, columns, halvings))


def _list_elements(workspace: Workspace, moved: dict[str, str]) -> dict[str, str]:
    """Return each photo's element by its name."""
    if workspace.project.is_results_only and workspace.project.has_results:
        records = workspace.session.results.database.records()
        return {r.name: moved.get(r.name) or element_of(r.name, r.source, r.frame) for r in records}
    files, removed = list(workspace.list_files().items()), workspace.backlog.removed
    return {
        name: moved.get(name) or element_of(name, str(path), None)
        for name, path in files
        if path not in removed
    }


def _name_of(workspace: Workspace, record: PhotoRecord) -> str:
    return record.name if workspace.project.is_results_only else record.file_name


def _find_file(workspace: Workspace, name: str) -> Path:
    """A name is only ever looked up, and never made into a path."""
    if (path := workspace.list_files().get(name)) is None:
        raise HTTPException(404, "This project has no such photo.")
    return path


def _open_source(workspace: Workspace, name: str) -> Original:
    if workspace.project.is_results_only:
        return workspace.session.open_original(workspace.session.find_record(name))
    return pictures.open_file(_find_file(workspace, name))
