"""The review: the queue, each photo and its pictures, edits, undoing and redoing."""

from dataclasses import replace
from typing import Annotated, Literal

from fastapi import APIRouter, Body, Path, Query, Response
from fastapi.responses import JSONResponse

from cracktrace.app import pictures
from cracktrace.app.photo_view import view_map, view_photo
from cracktrace.app.routes.project import INDEX_BUDGET_S
from cracktrace.app.views import ListViews, PageData, view_step
from cracktrace.app.workspace import Workspace
from cracktrace.app.workspaces import Open
from cracktrace.core.settings import Settings
from cracktrace.export.close_ups import CloseUpCutter
from cracktrace.results.steps import Step
from cracktrace.review.edits import Edit
from cracktrace.review.session import ReviewSession

router = APIRouter()

Number = Annotated[int, Path(ge=0, lt=2**31)]
# Below 0 it stands for the map that this photo is a part of.
PictureId = Annotated[int, Path(gt=-(2**31), lt=2**31)]
Halvings = Annotated[int, Path(ge=0, le=24)]

# The queue fills up again as it is worked off.
_QUEUE_SHOWN = 300


class _Change(Settings):
    """``revision`` is the state of the photo that the page was showing."""

    revision: str
    edit: Edit


@router.get("/photos")
def list_photos(workspace: Open) -> Response:
    views, index = ListViews(workspace.session.results.run), workspace.session.read_index(0)
    return JSONResponse(list(map(views.view_entry, index.entries)))


@router.get("/queue")
def show_queue(workspace: Open) -> Response:
    session = workspace.session
    views, queue = ListViews(session.results.run), session.read_index(INDEX_BUDGET_S).queue
    items = list(map(views.view_queued, queue[:_QUEUE_SHOWN]))
    return JSONResponse({"items": items, "history": _view_history(session)})


@router.get("/photos/{image_id}")
def show_photo(workspace: Open, image_id: PictureId) -> Response:
    return JSONResponse(_view_picture(workspace.session, image_id))


@router.post("/photos/{image_id}")
def edit_photo(workspace: Open, image_id: PictureId, change: _Change) -> Response:
    edit = workspace.session.edit_map if image_id < 0 else workspace.session.edit
    return _answer(workspace, edit(abs(image_id), change.edit, revision=change.revision), image_id)


@router.post("/history/{way}")
def retrace(
    workspace: Open,
    way: Literal["undo", "redo"],
    step: Annotated[int | None, Body(embed=True)] = None,
    shown: Annotated[int, Body(embed=True)] = 0,
) -> Response:
    """The answer shows the photo of that step, unless a map of it is ``shown``."""
    session = workspace.session
    done = session.undo(step) if way == "undo" else session.redo(step)
    group_id = session.find_record(done.image_id).group_id
    stays = shown < 0 and session.find_record(-shown).group_id == group_id
    return _answer(workspace, done, shown if stays else done.image_id)


@router.get("/photos/{image_id}/tiles/{halvings}/{column}/{row}")
def show_tile(
    workspace: Open, image_id: PictureId, halvings: Halvings, column: Number, row: Number
) -> Response:
    picture = pictures.open_picture(workspace.session, image_id)
    rows, columns = pictures.locate_tile(picture.size_px, halvings, column, row)
    return pictures.send_jpeg(picture.read(rows, columns, halvings))


@router.get("/photos/{image_id}/window")
def show_window(
    workspace: Open,
    image_id: PictureId,
    left: Annotated[int, Query(ge=0)],
    top: Annotated[int, Query(ge=0)],
    width: Annotated[int, Query(gt=0, le=2000)],
    height: Annotated[int, Query(gt=0, le=2000)],
) -> Response:
    picture = pictures.open_picture(workspace.session, image_id)
    columns, rows = (
        range(min(start, side_px - 1), min(start + span, side_px))
        for start, span, side_px in zip((left, top), (width, height), picture.size_px, strict=True)
    )
    return pictures.send_jpeg(picture.read(rows, columns, 0))


@router.get("/photos/{image_id}/cracks/{number}/close-up")
def show_close_up(workspace: Open, image_id: Number, number: Number) -> Response:
    """Send a small picture for the queue. No photo is decoded for it."""
    photo = (results := workspace.session.results).photo(image_id, with_rejected=True)
    for crack in (one for one in photo.cracks if one.number == number):
        cutter = CloseUpCutter(photo, results, opens_photo=False)
        if found := cutter.find(crack, crack.width_in_question):
            return pictures.send_jpeg(found.jpeg)
    return pictures.send_jpeg(pictures.read_thumbnail(results.folder.preview_path(photo.record.id)))


def _view_picture(session: ReviewSession, image_id: int) -> PageData:
    record = session.find_record(abs(image_id))
    return (view_map if image_id < 0 else view_photo)(session, record.image_id)


def _answer(workspace: Workspace, step: Step, image_id: int) -> Response:
    session = workspace.session
    workspace.publisher.publish_soon(session)
    photo = _view_picture(session, image_id)
    step = replace(step, xy=None) if image_id < 0 else step
    return JSONResponse(
        {"step": view_step(step), "photo": photo, "history": _view_history(session)}
    )


def _view_history(session: ReviewSession) -> PageData:
    return {"undo": view_step(session.next_undo), "redo": view_step(session.next_redo)}
