"""What a reviewer's edits leave behind: marks on the photos in which they were made.

A mark names no crack. It holds for whatever lies along its strokes when the photos have been
merged, so it outlasts more photos, another scale and another numbering.
"""

from typing import Annotated, Literal, NamedTuple, TypeAlias

from pydantic import Field, TypeAdapter

from cracktrace.core.cracks import GradeOverride
from cracktrace.core.findings import Severity
from cracktrace.core.review import LastScale
from cracktrace.core.settings import Settings

Polyline: TypeAlias = list[tuple[float, float]]
Strokes: TypeAlias = dict[int, list[Polyline]]
"""Lines in the pixels of one or more photos, by those photos' record ids."""
Judgement: TypeAlias = Literal["accepted", "rejected"]


class SeenWidth(NamedTuple):
    """A reading in a photo's pixels, at the middle one of three points along its crack."""

    photo_id: int
    line_xy: Polyline
    widths_px: tuple[float, float, float]


class _Mark(Settings):
    strokes: Strokes


class VerdictMark(_Mark):
    """
    Attributes:
        widths: On the crack's doubtful readings. Without one they stay doubtful.
        width: The greatest that was accepted. No other photo lowers it.
        cuts: A rejection cuts its stub out of a longer crack. That of another visit does not.
    """

    kind: Literal["verdict"] = "verdict"
    verdict: Judgement
    widths: Judgement | None = None
    width: SeenWidth | None = None
    cuts: bool = True


class EraseMark(_Mark):
    """With ``is_retraced``, lines follow that take its place, and tie what it leaves together."""

    kind: Literal["erase"] = "erase"
    is_retraced: bool = False


class SplitMark(_Mark):
    """Each stroke is one point."""

    kind: Literal["split"] = "split"


class UnknownWidthMark(_Mark):
    kind: Literal["unknown_width"] = "unknown_width"


class LineMark(_Mark):
    """A reviewer's own sighting. It is stored with the model's, and so has no strokes.

    Attributes:
        sighting: Its number among its photo's.
        touches: It is one with all that it touches, and not only with what it runs along.
        number: The one that it is to have, if that is free.
        copies: Its number in other photos, by their ids, for when its own has been removed.
    """

    kind: Literal["line"] = "line"
    sighting: int
    touches: bool = True
    number: int | None = None
    copies: dict[int, int] = Field(default_factory=dict)

    def find_sighting(self, photo_id: int) -> int:
        return self.copies.get(photo_id, self.sighting)


class NoteMark(_Mark):
    kind: Literal["note"] = "note"
    text: str
    replaces: str = ""


class GradeMark(_Mark):
    kind: Literal["grade"] = "grade"
    override: GradeOverride | None


class GaugeMark(_Mark):
    """Its one point has this reading from now on, or none."""

    kind: Literal["gauge"] = "gauge"
    mm: float | None
    is_widest: bool = False


class AreaMark(_Mark):
    """Its stroke outlines a finding. Without a ``finding``, it removes the one that lies there.

    With ``is_change``, it gives that one its kind, severity and note.
    """

    kind: Literal["area"] = "area"
    finding: str | None
    note: str = ""
    number: int | None = None
    id: str | None = None
    severity: Severity | None = None
    is_pin: bool = False
    is_change: bool = False


class PhotoMark(_Mark):
    """Of the whole photo: its scale and that one's margin, or that all of it has been looked at."""

    kind: Literal["photo"] = "photo"
    scale: tuple[float, float] | None = None
    is_done: bool = False
    last_scale: LastScale | None = None


Mark: TypeAlias = Annotated[
    VerdictMark
    | EraseMark
    | SplitMark
    | UnknownWidthMark
    | LineMark
    | NoteMark
    | GradeMark
    | GaugeMark
    | AreaMark
    | PhotoMark,
    Field(discriminator="kind"),
]
MARK: TypeAdapter[Mark] = TypeAdapter(Mark)
