"""A project as a whole: where it stands, its set-up, and its runs."""

from collections import Counter
from typing import Annotated

from fastapi import APIRouter, Body

from cracktrace.app.plan import Rectangle, Setup, Text
from cracktrace.app.routes.home import TypedPath, read_path
from cracktrace.app.views import PageData, explain, view_job
from cracktrace.app.workspace import Workspace
from cracktrace.app.workspaces import Open
from cracktrace.core.errors import UsageError
from cracktrace.results.records import Status
from cracktrace.sources.discovery import printable

router = APIRouter()

_Flag = Annotated[bool, Body()]

INDEX_BUDGET_S = 0.1
"""How long one request may spend on photos that no run has summarised."""


@router.get("")
def show_project(workspace: Open) -> PageData:
    # First, so that a page which sees the job's end also sees all that it did.
    job, project = view_job(workspace.job), workspace.project
    return {
        "id": project.id,
        "name": workspace.stored.name,
        "folder": printable(project.root),
        "source": workspace.stored.source and printable(workspace.photo_folder),
        "takes_uploads": workspace.takes_uploads,
        "is_results_only": project.is_results_only,
        "job": job,
        "files": len(workspace.list_files()) - len(workspace.backlog.removed),
        "uninspected": workspace.count_uninspected(),
        "is_cut_short": workspace.is_cut_short,
        "is_applied": workspace.is_applied,
        "plan": workspace.plan.model_dump(exclude={"photo_elements"}),
        "counts": _count(workspace) if project.has_results else None,
    }


@router.post("/setup")
def change_setup(workspace: Open, setup: Setup) -> PageData:
    """Only the fields that are sent change, so that one tab does not undo another."""
    given = setup.model_dump(exclude_unset=True)
    workspace.change_plan(lambda plan: {"setup": plan.setup.model_copy(update=given)})
    return show_project(workspace)


@router.post("/name")
def rename_project(workspace: Open, name: Annotated[Text, Body(embed=True)]) -> PageData:
    workspace.rename(name.strip() or workspace.stored.name)
    return show_project(workspace)


@router.post("/rectangles")
def change_rectangles(
    workspace: Open, rectangles: Annotated[list[Rectangle], Body(max_length=1000)]
) -> PageData:
    workspace.change_plan(lambda _: {"rectangles": tuple(rectangles)})
    return show_project(workspace)


@router.post("/run")
def start_run(
    workspace: Open, drop_missing: _Flag = False, settings_only: _Flag = False
) -> PageData:
    workspace.apply_plan(drop_missing=drop_missing, settings_only=settings_only)
    return show_project(workspace)


@router.post("/cancel")
def cancel_run(workspace: Open) -> PageData:
    if workspace.job is not None:
        workspace.job.cancel.set()
    return show_project(workspace)


@router.post("/moved")
def find_moved_photos(workspace: Open, path: TypedPath) -> PageData:
    if not (folder := read_path(path)).is_dir():
        raise UsageError(f"{folder} is not a folder.")
    workspace.point_to(folder)
    return show_project(workspace)


def _count(workspace: Workspace) -> PageData:
    index = workspace.session.read_index(INDEX_BUDGET_S)
    statuses = Counter(entry.status for entry in index.entries)
    required = sum(queued.question.is_required for queued in index.queue)
    return {
        "inspected": statuses[Status.OK],
        "pending": statuses[Status.PENDING],
        "failed": statuses[Status.FAILED],
        "first_error": next(
            (
                explain(f"{e.name}: {e.error}")["message"]
                for e in index.entries
                if e.status == Status.FAILED
            ),
            None,
        ),
        "reviewed": sum(bool(e.summary and e.summary.reviewed == "yes") for e in index.entries),
        "required": required,
        "optional": len(index.queue) - required,
        "is_complete": index.is_complete,
    }
