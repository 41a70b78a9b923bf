"""What a reviewer can do to a photo. Points are in its pixels, and cracks go by their numbers."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from cracktrace.core.findings import FindingKind, Severity
from cracktrace.core.settings import Settings

_Coordinate = Annotated[float, Field(gt=-1e7, lt=1e7)]
Point = tuple[_Coordinate, _Coordinate]
_Stroke = Annotated[list[Point], Field(min_length=1, max_length=20_000)]
_Cracks = Annotated[list[int], Field(min_length=1, max_length=10_000)]
_Reach = Annotated[float, Field(gt=0)]
_Text = Annotated[str, Field(max_length=2000), AfterValidator(str.strip)]


class Accept(Settings):
    """The cracks are real. Of a single crack, so is its ``width_in_question``."""

    kind: Literal["accept"] = "accept"
    cracks: _Cracks


class Reject(Settings):
    kind: Literal["reject"] = "reject"
    cracks: _Cracks


class DismissWidth(Settings):
    """The crack is real, but its ``width_in_question`` is not. That stretch's becomes unknown."""

    kind: Literal["dismiss"] = "dismiss"
    crack: int


class AcceptRest(Settings):
    """The whole photo has been looked at. Doubtful cracks and widths stay doubtful."""

    kind: Literal["done"] = "done"


class Note(Settings):
    kind: Literal["note"] = "note"
    crack: int
    text: _Text


class Draw(Settings):
    """A line along a missed crack. It becomes one crack with all that it touches.

    Attributes:
        reach_px: How far from the line the crack may lie.
        as_drawn: Keep the line where it is, without a width, although the photo shows no crack.
    """

    kind: Literal["draw"] = "draw"
    points_xy: _Stroke
    reach_px: _Reach = 20
    as_drawn: bool = False


class TakeIn(Settings):
    """One of the photo's ``faint_lines`` is a crack. It becomes one with all that it touches."""

    kind: Literal["take_in"] = "take_in"
    line: int


class Erase(Settings):
    """One point erases the branch beside it, and a line the stretch that it runs along."""

    kind: Literal["erase"] = "erase"
    points_xy: _Stroke
    reach_px: _Reach = 12


class Split(Settings):
    """One point cuts the crack beside it, and a line cuts wherever it crosses that crack."""

    kind: Literal["split"] = "split"
    points_xy: _Stroke
    reach_px: _Reach = 12


class Join(Settings):
    """The cracks become one, linked across the gaps between them."""

    kind: Literal["join"] = "join"
    cracks: _Cracks


class EnterGauge(Settings):
    """A width read on site, such as "0.3 mm". With ``is_widest``, the crack is nowhere wider."""

    kind: Literal["gauge"] = "gauge"
    xy: Point
    width: str
    is_widest: bool = False
    reach_px: _Reach = 12


class RemoveGauge(Settings):
    kind: Literal["remove_gauge"] = "remove_gauge"
    xy: Point


class OverrideGrade(Settings):
    """Without a grade, the measured one stands again."""

    kind: Literal["grade"] = "grade"
    crack: int
    grade: str | None
    reason: _Text = ""


class OutlineFinding(Settings):
    """One point pins it, without a size. With ``snap``, an outline moves to the defect's edge."""

    kind: Literal["finding"] = "finding"
    finding: FindingKind
    points_xy: _Stroke
    note: _Text = ""
    severity: Severity | None = None
    snap: bool = False


class ChangeFinding(Settings):
    kind: Literal["change_finding"] = "change_finding"
    number: int
    finding: FindingKind
    note: _Text = ""
    severity: Severity | None = None


class RemoveFinding(Settings):
    kind: Literal["remove_finding"] = "remove_finding"
    number: int


class SetScale(Settings):
    """The true distance between two points, such as "100 mm". It replaces any other scale."""

    kind: Literal["scale"] = "scale"
    points_xy: tuple[Point, Point]
    distance: str


Edit = Annotated[
    Accept
    | Reject
    | DismissWidth
    | AcceptRest
    | Note
    | Draw
    | TakeIn
    | Erase
    | Split
    | Join
    | EnterGauge
    | RemoveGauge
    | OverrideGrade
    | OutlineFinding
    | ChangeFinding
    | RemoveFinding
    | SetScale,
    Field(discriminator="kind"),
]
