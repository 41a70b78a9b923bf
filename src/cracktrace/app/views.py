"""Messages, jobs and lists as the page gets them. Figures are worded as the report words them."""

import re
from typing import Any

from cracktrace.app.jobs import Job
from cracktrace.export.units import Units
from cracktrace.grading.palette import DOUBTFUL, grade_colours
from cracktrace.results.run_info import RunInfo
from cracktrace.results.steps import Step
from cracktrace.review.index import Entry, Queued

PageData = dict[str, Any]

_PARAMETER = re.compile(r"`([a-z_]+)`")
# The page offers a button for these, in place of the sentence that names the parameter.
_REMEDIES = {"as_drawn", "overwrite", "photos"}
_ON_THE_PAGE = {"standard", "units"}


def explain(message: str, hint: str = "") -> PageData:
    """Word a message of the API for someone who types no parameters."""
    remedy = next((name for name in _PARAMETER.findall(message + hint) if name in _REMEDIES), None)
    # Advice to give an option is of no use here, unless the page has it under that name.
    cause, *advice = re.split(r"(?<=[.?]) (?=[A-Z])", message)
    message = " ".join(
        [cause, *(one for one in advice if set(_PARAMETER.findall(one)) <= _ON_THE_PAGE)]
    )
    message = re.sub(r"^`elements`, row \d+: ", "", message)
    plain = _PARAMETER.sub(lambda name: name[1].replace("_", " "), message)
    return {"message": plain.encode(errors="replace").decode(), "remedy": remedy}


def view_job(job: Job | None) -> PageData | None:
    if job is None:
        return None
    return {
        "title": job.title,
        "is_running": job.is_running,
        "is_cancelled": job.cancel.is_set(),
        "done": job.done,
        "total": job.total,
        "note": job.note,
        "left_s": job.left_s,
        "error": explain(job.error) if job.error else None,
        "warnings": [explain(warning)["message"] for warning in job.warnings],
    }


def view_step(step: Step | None) -> PageData | None:
    if step is None:
        return None
    return {
        "number": step.number,
        "description": step.description,
        "remark": step.remark,
        "photo": step.image_id,
        "cracks": step.cracks,
        "xy": step.xy,
    }


class ListViews:
    """Rows of the list of photos and of the queue, under one run's settings."""

    def __init__(self, run: RunInfo) -> None:
        self._units, self._colours = Units(run.shown_units), grade_colours(run.standard)
        self._grades: list[str | None] = [*(run.standard.names if run.standard else ()), None]

    def view_entry(self, entry: Entry) -> PageData:
        view: PageData = {"id": entry.image_id, "name": entry.name, "status": entry.status}
        if (summary := entry.summary) is None:
            return view | {"error": entry.error and explain(entry.error)["message"]}
        width_px, width_mm, grade = summary.width_px, summary.width_mm, self._grades[summary.rank]
        mm_per_px = width_mm / width_px if width_mm and width_px else None
        return view | {
            "cracks": summary.cracks,
            "reviewed": summary.reviewed,
            "width": width_px and self._units.width(width_mm or width_px, mm_per_px),
            "grade": grade,
            "colour": grade and self._colours[grade],
            "severity": [summary.rank, width_mm or 0, width_px or 0],
            "confidence": summary.confidence,
        }

    def view_queued(self, queued: Queued) -> PageData:
        question = queued.question
        grade = self._grades[question.rank] if question.is_required else None
        word = self._units.width if question.is_required else self._units.length
        return {
            "photo": queued.image_id,
            "name": queued.name,
            "crack": question.number,
            "is_required": question.is_required,
            "is_doubtful": question.is_doubtful,
            "figure": word(question.size, question.mm_per_px),
            "grade": grade,
            "colour": self._colours[grade] if question.is_required else DOUBTFUL,
        }
