"""What a results folder holds besides photos: the register's entries, drawings, the last visit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Generic, Literal, TypeAlias, TypeVar

import numpy as np
from pydantic import Field, TypeAdapter

from cracktrace.core.arrays import Floats
from cracktrace.core.findings import FindingKind, Severity
from cracktrace.core.settings import Settings
from cracktrace.defects.marks import Strokes
from cracktrace.results.database import Database
from cracktrace.results.writer import Writer

Content = TypeVar("Content")
Priority: TypeAlias = Literal["low", "medium", "high", "urgent"]
Course: TypeAlias = Literal["new", "grown", "to check", "unchanged", "repaired", "not seen"]
"""What has become of a defect since the last visit."""
_Text = Annotated[str, Field(max_length=2000)]


@dataclass(frozen=True)
class Documents(Generic[Content]):
    """Values of one kind, each stored as JSON under its key."""

    kind: str
    form: TypeAdapter[Content]

    def read(self, database: Database, keys: Sequence[str] | None = None) -> dict[str, Content]:
        rows = database.read_documents(self.kind, keys)
        return {key: self.form.validate_json(text) for key, text in rows}

    def write(self, writer: Writer, changed: Mapping[str, Content | None]) -> None:
        """None deletes one."""
        for key, value in changed.items():
            if value is None:
                query, more = "DELETE FROM documents WHERE kind = ? AND key = ?", []
            else:
                query = (
                    "INSERT INTO documents VALUES (?, ?, ?3) ON CONFLICT DO UPDATE SET content = ?3"
                )
                more = [self.form.dump_json(value, exclude_defaults=True).decode()]
            writer.connection.execute(query, (self.kind, key, *more))

    def replace(self, writer: Writer, values: Mapping[str, Content]) -> None:
        writer.connection.execute("DELETE FROM documents WHERE kind = ?", (self.kind,))
        self.write(writer, values)


class DefectDetails(Settings):
    """What a person has entered for a defect, in place of what is worked out.

    Attributes:
        reason: Why it needs a structural review, which makes it CS4.
        length_mm, area_mm2: Of one that no photo measures.
        element_id, kind, severity, note: Of one that was typed in. Others have them as marks.
        strokes: Where its crack lay, by which it passes to a crack that this one joins.
        overrules: Names of details, each with a joined crack's key, that were entered since.
    """

    location: _Text = ""
    action: _Text = ""
    priority: Priority | None = None
    status: Course | None = None
    reason: _Text = ""
    length_mm: float | None = None
    area_mm2: float | None = None
    element_id: int | None = None
    kind: FindingKind | None = None
    severity: Severity | None = None
    note: _Text = ""
    strokes: Strokes = Field(default_factory=dict)
    overrules: tuple[tuple[str, str], ...] = ()


class LoggedDecision(Settings):
    at: str
    by: str
    what: str


class Drawing(Settings):
    """``to_own`` is the homography from its sheet's pixels to its own coordinates."""

    size_px: tuple[int, int]
    to_own: list[list[float]]
    coordinates: str

    @property
    def to_sheet(self) -> Floats:
        return np.asarray(np.linalg.inv(self.to_own))


class DrawingPin(Settings):
    """A photo, or a defect by its key, on a sheet. With ``photo_xy``, it ties that very point."""

    drawing: str
    own_xy: tuple[float, float]
    defect: str | None = None
    photo_id: int | None = None
    photo_xy: tuple[float, float] | None = None


class EarlierDefect(Settings):
    """As the last visit listed it. ``strokes`` lie in this visit's photos, if any shows it."""

    key: str
    element: str
    kind: str
    location: str
    grade: str | None
    length_mm: float | None
    width_mm: float | None
    area_mm2: float | None
    note: str
    reason: str
    gauges: list[tuple[str, float]]
    is_traced: bool
    strokes: Strokes


class LastVisit(Settings):
    """
    Attributes:
        folder: The way to its results from these.
        taken_over: The keys of its decisions that were made again here. None is made twice.
        states: Each element's quantity in each condition state.
        element_ids: This visit's, by the names that they had then.
        photos: For each of its photos' names, the record ids of this visit's that overlap it.
        changes: For this visit's cracks, by their ids: what became of each, and by how much.
    """

    date: str
    folder: str
    taken_over: list[str]
    states: dict[str, dict[str, float | None]]
    element_ids: dict[str, int]
    photos: dict[str, list[int]]
    defects: dict[str, EarlierDefect]
    changes: dict[str, tuple[Course, str]]

    @property
    def not_photographed(self) -> list[str]:
        return [name for name, later in self.photos.items() if not later]


class ReportIssue(Settings):
    """``revision`` is that of the results which the copy shows."""

    at: str
    by: str
    revision: int


def key_earlier(number: str) -> str:
    """Return the key under which what the last visit said of a defect is taken over."""
    return f"earlier {number}"


NUMBERS = Documents("number", TypeAdapter(str))
"""By each defect's key. One is never given twice, so those of defects that have gone stay."""
CODES = Documents("code", TypeAdapter(str))
"""What each element's numbers start with, by its id."""
DETAILS = Documents("details", TypeAdapter(DefectDetails))
DECISIONS = Documents("decision", TypeAdapter(LoggedDecision))
DRAWINGS = Documents("drawing", TypeAdapter(Drawing))
PINS = Documents("pin", TypeAdapter(DrawingPin))
CAPTIONS = Documents("caption", TypeAdapter(str))
"""Of the general views, by their photos' names."""
LISTED = Documents("listed", TypeAdapter(dict[str, Any]))
"""The rows of defects.csv as they were last published, by their defects' keys."""
LAST_VISIT = Documents("last visit", TypeAdapter(LastVisit))
ISSUES = Documents("issue", TypeAdapter(ReportIssue))
"""By the names of their folders."""
TEMPLATE = "template"
"""The key of the firm's Word file among the attachments."""
