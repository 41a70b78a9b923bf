"""The register of defects, the drawings, and the files that a report is made with."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import APIRouter, Body, Header, HTTPException, Query, Request, Response
from pathvalidate import sanitize_filename
from starlette.concurrency import run_in_threadpool

import cracktrace
from cracktrace.app.pictures import send_jpeg
from cracktrace.app.views import PageData
from cracktrace.app.workspace import Workspace
from cracktrace.app.workspaces import Open
from cracktrace.core.errors import UsageError
from cracktrace.core.homography import transform
from cracktrace.export.content.context import Report
from cracktrace.export.content.figures import show_sheet
from cracktrace.export.content.repairs import word_total
from cracktrace.export.sheets import MarkedSheet
from cracktrace.export.tables import gather_tables
from cracktrace.grading.defect_kinds import STRUCTURAL_REVIEW
from cracktrace.results.documents import DRAWINGS, PINS
from cracktrace.results.records import Status
from cracktrace.review.edits import Point
from cracktrace.sources.drawings import MOST_BYTES
from cracktrace.survey.register import Defect

router = APIRouter()

_Name = Annotated[str, Query(max_length=1000)]
_Text = Annotated[str, Body(max_length=1000)]


@router.get("/register")
def show_register(workspace: Open) -> PageData:
    results = workspace.session.results
    report, standard = Report(results, gather_tables(results)), results.run.standard
    names = "number", "element", "kind", "origin", "location", "severity", "reason", "action"
    names += "priority", "status", "change", "image_id", "image", "note", "urgency"  # type: ignore[assignment]
    grades = (
        [*standard.names, *[STRUCTURAL_REVIEW] * standard.has_condition_states] if standard else []
    )
    sheets = report.found.sheets.finish(report.defects)
    return {
        "defects": [
            {name: getattr(one, name) for name in names}
            | {
                "size": report.word_size(one)[:2],
                "grade": one.grade,
                "colour": report.show_grade(one.grade).colour,
            }
            | {"sizes": [one.width_max_mm or 0, one.area_mm2 or 0, one.length_mm or 0]}
            | _word_typed_sizes(report, one)
            for one in report.defects
        ],
        "grades": grades,
        "elements": list(report.totals.elements),
        "treatments": list(dict.fromkeys(one.treatment for one in results.run.repairs)),
        "total": word_total(report),
        "has_last_visit": report.found.registrar.last_visit is not None,
        "photos": [[r.image_id, r.name] for r in results.database.records(status=Status.OK)]
        if sheets
        else [],
        "drawings": [_view_sheet(report, sheet) for sheet in sheets],
    }


@router.post("/register/edit")
def edit_defects(workspace: Open, numbers: list[str], changes: dict[str, str]) -> None:
    _store(workspace, lambda: workspace.session.register.edit(numbers, **changes))


@router.post("/register/add")
def add_defect(workspace: Open, element: _Text, kind: _Text, details: dict[str, str]) -> Any:
    return _store(workspace, lambda: workspace.session.register.add(element, kind, **details))


@router.post("/register/remove")
def remove_defects(workspace: Open, numbers: list[str]) -> None:
    _store(workspace, lambda: workspace.session.register.remove(numbers))


@router.post("/repairs")
def choose_repairs(
    workspace: Open, which: Annotated[Literal["example", "none"], Body(embed=True)]
) -> None:
    _set_repairs(workspace, which)


@router.post("/template/remove")
def remove_template(workspace: Open) -> None:
    workspace.session.set_template(None)


@router.put("/uploads/{kind}")
async def take_file(
    workspace: Open,
    request: Request,
    kind: Literal["drawing", "repairs", "template", "register"],
    name: _Name,
    content_length: Annotated[int, Header()],
    page: int = 1,
) -> Any:
    if content_length > MOST_BYTES:
        raise UsageError(f"{name} is over {MOST_BYTES / 1e6:g} MB, which is the limit.")
    session = workspace.session
    takers: dict[str, Callable[[Path], object]] = {
        "drawing": lambda path: session.drawings.add(path, page=page),
        "repairs": lambda path: _set_repairs(workspace, path),
        "template": session.set_template,
        "register": session.register.take_table,
    }
    with TemporaryDirectory() as folder:
        path = Path(folder, sanitize_filename(name, "_", max_len=200).lstrip(".") or "_")
        path.write_bytes(await request.body())
        try:
            return await run_in_threadpool(_store, workspace, lambda: takers[kind](path))
        except UsageError as error:
            raise UsageError(str(error).replace(str(path), path.name)) from None


@router.get("/drawings/picture")
def show_drawing(workspace: Open, name: _Name) -> Response:
    if (jpeg := workspace.session.results.database.read_attachment(f"sheet {name}")) is None:
        raise HTTPException(404, "This project has no such drawing.")
    return send_jpeg(jpeg)


@router.post("/drawings/remove")
def remove_drawing(workspace: Open, name: Annotated[str, Body(embed=True)]) -> None:
    _store(workspace, lambda: workspace.session.drawings.remove(name))


@router.post("/drawings/pin")
def set_pin(
    workspace: Open,
    drawing: _Text,
    xy: Annotated[Point, Body()],
    photo: _Text = "",
    defect: _Text = "",
    photo_xy: Annotated[Point | None, Body()] = None,
) -> None:
    """The page's points are the sheet's pixels."""
    if (found := DRAWINGS.read(workspace.session.results.database).get(drawing)) is None:
        raise HTTPException(404, "This project has no such drawing.")
    x, y = transform(np.array(found.to_own), np.array([xy]))[0].tolist()
    _store(
        workspace,
        lambda: workspace.session.drawings.pin(
            drawing, (x, y), photo=photo, defect=defect, photo_xy=photo_xy
        ),
    )


@router.post("/drawings/unpin")
def remove_pins(workspace: Open, keys: list[str]) -> None:
    _store(workspace, lambda: workspace.session.drawings.unpin(keys))


def _store(workspace: Workspace, change: Callable[[], object]) -> object:
    workspace.settle()
    done = change()
    workspace.publisher.publish_soon(workspace.session)
    return done


def _set_repairs(workspace: Workspace, table: str | Path) -> None:
    workspace.check_idle()
    with workspace.publisher.lock:
        cracktrace.report_again(workspace.project.results, repairs=table, warn=lambda _: None)


def _view_sheet(report: Report, sheet: MarkedSheet) -> PageData:
    database = report.results.database
    numbers = {key: one.number for one in report.defects for key in one.keys}
    pins = []
    for key, pin in PINS.read(database).items():
        record = None if pin.photo_id is None else database.find_record(id=pin.photo_id)
        if pin.drawing == sheet.name and (
            name := record.name if record else numbers.get(pin.defect or "")
        ):
            xy = transform(sheet.drawing.to_sheet, np.array([pin.own_xy]))[0].tolist()
            pins.append({"key": key, "name": name, "xy": xy, "is_tie": pin.photo_xy is not None})
    return {
        "name": sheet.name,
        "pins": pins,
        "lines": [[pen.colour, xy.round(1).tolist()] for pen, xy in sheet.lines],
        "labels": [
            [one.text, one.centre_xy.tolist(), one.anchor_xy.tolist()]
            for one in show_sheet(database, sheet).labels
        ],
    }


def _word_typed_sizes(report: Report, defect: Defect) -> PageData:
    given = report.found.registrar.find_own_details(defect)
    return {
        "area": given.area_mm2 and report.units.area(given.area_mm2, 0),
        "length": given.length_mm and report.word_length(given.length_mm),
    }
