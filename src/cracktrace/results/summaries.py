"""A line on each photo, so that thousands can be listed and queued without assessing them all."""

import hashlib
import json
from collections import defaultdict
from typing import NamedTuple, Self

from cracktrace.core.cracks import Crack, find_widest
from cracktrace.results.run_info import RunInfo
from cracktrace.results.surface import Surface

_CHANGES_NO_FIGURE = {
    *("title", "project", "inspector", "date", "started"),
    *("tables", "last_image_id", "repairs"),
}


class Question(NamedTuple):
    """A crack that awaits a verdict. The first four fields order them from least to most urgent.

    Attributes:
        is_required: The report is a draft until it has one. Otherwise the crack is only doubtful.
        rank: Of its grade if the reading in question is true; -1 without one.
        size: That reading or, of a crack that is only doubtful, its length.
    """

    is_required: bool
    rank: int
    has_scale: bool
    size: float
    number: int
    crack_id: str
    mm_per_px: float | None
    is_doubtful: bool


class PhotoSummary(NamedTuple):
    """``key`` tells which result, review and settings it was made from."""

    key: str
    reviewed: str
    cracks: int
    rank: int
    width_px: float | None
    width_mm: float | None
    confidence: float | None
    questions: list[Question]

    def dump(self) -> str:
        return json.dumps(self, separators=(",", ":"))

    @classmethod
    def load(cls, text: str) -> Self:
        *figures, questions = json.loads(text)
        return cls._make([*figures, list(map(Question._make, questions))])


def summarise_photos(surface: Surface, settings_key: str) -> dict[int, PhotoSummary]:
    """Return a line on each photo by its ``image_id``, with the whole cracks that it shows.

    A crack is asked about once, in the photo in which the reading in question was taken.
    """
    names = surface.run.standard.names if surface.run.standard else []
    questions: dict[int, list[Question]] = defaultdict(list)
    for crack in surface.all_cracks:
        if crack.needs_review or (crack.is_doubtful and crack.review != "rejected"):
            source = surface.find_source(crack, crack.question_xy)
            questions[source.id].append(_ask_about(crack, names))
    summaries = {}
    for key, record in surface.records.items():
        cracks = [crack for crack in surface.shown_in[key] if crack.review != "rejected"]
        width = (widest := find_widest(cracks)) and widest.width_max
        summaries[record.image_id] = PhotoSummary(
            summary_key(settings_key, record.revision, record.stamp),
            surface.find_reviewed(record),
            len(cracks),
            max((names.index(crack.grade) for crack in cracks if crack.grade), default=-1),
            width.px if width else None,
            width.mm if width else None,
            min((c.confidence for c in cracks if c.confidence is not None), default=None),
            questions[key],
        )
    return summaries


def settings_key_of(run: RunInfo) -> str:
    return hashlib.sha256(run.model_dump_json(exclude=_CHANGES_NO_FIGURE).encode()).hexdigest()[:8]


def summary_key(settings_key: str, revision: int, stamp: str | None) -> str:
    return f"{settings_key} {revision} {stamp}"


def _ask_about(crack: Crack, names: list[str]) -> Question:
    width, size = crack.width_in_question, crack.length_mm or crack.length_px
    is_doubtful = width is crack.width_doubtful
    grade = crack.grade_if_accepted if is_doubtful else crack.grade
    if width is not None and crack.needs_review:
        size = width.size
    rank, has_scale = names.index(grade) if grade else -1, crack.length_mm is not None
    urgency = crack.needs_review, rank if crack.needs_review else -1, has_scale, size
    return Question(*urgency, crack.number, crack.id or "", crack.mm_per_px, is_doubtful)
