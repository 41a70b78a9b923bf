"""What a reviewer can do to a photo. Each edit is one transaction, and can be undone."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from cracktrace.calibration.scale import MM_PER_PX_RANGE
from cracktrace.core.cracks import Crack
from cracktrace.core.errors import UsageError
from cracktrace.core.numbers import checked_number
from cracktrace.core.outline import Outline
from cracktrace.core.polylines import length_px
from cracktrace.core.review import Review
from cracktrace.core.settings import Settings
from cracktrace.pipeline import pictures
from cracktrace.results.masks import read_outlines
from cracktrace.results.records import PhotoRecord
from cracktrace.results.writer import Writer
from cracktrace.review import drawing
from cracktrace.sources.originals import Kind, Original

Point = tuple[float, float]

_VERDICTS = {
    "accept": ("accepted", "accepted"),
    "dismiss": ("accepted", "rejected"),
    "reject": ("rejected", "rejected"),
}
_MIN_APART_PX = 10
_THOUSANDS_OR_DECIMALS = re.compile(r"([1-9][0-9]{0,2})[.,]([0-9]{3})")
# A click's error, and a tape's.
_CLICK_PX, _TAPE_MARGIN = 2, 0.01


class Judgement(Settings):
    """``accept`` takes a crack's doubtful widths as true too, and ``dismiss`` the crack alone."""

    kind: Literal["accept", "dismiss", "reject"]
    crack: int


class Note(Settings):
    kind: Literal["note"]
    crack: int
    text: str = Field(max_length=2000)


class DrawnLine(Settings):
    """``reach_px`` is how far from the line the crack may lie."""

    kind: Literal["draw"]
    points_xy: list[Point] = Field(min_length=2, max_length=20_000)
    reach_px: float = Field(gt=0)


class Distance(Settings):
    kind: Literal["scale"]
    points_xy: tuple[Point, Point]
    distance_mm: str


class Step(Settings):
    kind: Literal["done", "undo"]


Edit = Annotated[Judgement | Note | DrawnLine | Distance | Step, Field(discriminator="kind")]


@dataclass(frozen=True, slots=True)
class Editor:
    writer: Writer
    record: PhotoRecord
    original: Callable[[], Original]

    def apply(self, edit: Edit) -> None:
        """Change the review, without committing."""
        review, tracings = self.record.read_review(), self.writer.tracings(self.record)
        if edit.kind == "undo":
            self.writer.undo_review(self.record)
            return
        cracks = {crack.number: crack for crack in review.apply(tracings, with_rejected=True)}
        if isinstance(edit, Judgement | Note) and edit.crack not in cracks:
            raise UsageError(f"This photo has no crack {edit.crack}.")
        changes: dict[str, object]
        match edit:
            case Judgement(kind=kind, crack=number):
                if kind != "reject" and number in review.rejected:
                    self._refuse_if_redrawn(number, cracks)
                on_crack, on_widths = _VERDICTS[kind]
                changes = {
                    "verdicts": review.verdicts | {number: on_crack},
                    "width_verdicts": review.width_verdicts | {number: on_widths},
                }
            case Note(crack=number, text=text):
                # A lone surrogate could not be stored.
                notes = review.notes | {number: text.strip().encode(errors="replace").decode()}
                changes = {"notes": {n: note for n, note in notes.items() if note}}
            case DrawnLine():
                changes = {"added": (*review.added, *self._draw(edit, review.apply(tracings)))}
            case Distance():
                changes = {"scale": _scale(edit)}
            case _:
                # A doubtful crack needs a verdict of its own.
                rest = (number for number, c in cracks.items() if not (c.review or c.is_doubtful))
                changes = {
                    "is_done": True,
                    "verdicts": dict.fromkeys(rest, "accepted") | review.verdicts,
                }
        changed = Review.model_validate(review.model_dump() | changes)
        if changed != review:
            self.writer.set_review(self.record, changed)

    def _outlines(self, cracks: Sequence[Crack]) -> dict[int, Outline]:
        return read_outlines(self.writer, self.writer.folder, self.record, cracks)

    def _refuse_if_redrawn(self, number: int, cracks: dict[int, Crack]) -> None:
        outlines = self._outlines([*cracks.values()])
        for drawn in (crack.number for crack in cracks.values() if crack.review == "added"):
            if drawing.runs_along(outlines[number].pixels_xy, outlines[drawn].pixels_xy):
                raise UsageError(f"Crack {drawn} was drawn in its place. Reject that one first.")

    def _draw(self, edit: DrawnLine, standing: Sequence[Crack]) -> list[int]:
        writer, record, original = self.writer, self.record, self.original()
        is_whole = record.kind != Kind.MOSAIC
        region = writer.read_run().region if is_whole else None
        traced = Outline.join(self._outlines(standing).values())
        found = drawing.measure_drawing(
            np.array(edit.points_xy), edit.reach_px, original, traced, region
        )
        if is_whole and not record.cracks:  # It had a small preview, or none.
            writer.folder.write_preview(
                record.id, pictures.encode_preview(original.read_overview())
            )
        return [writer.add_drawn_crack(record, *drawn) for drawn in found]


def _scale(edit: Distance) -> tuple[float, float]:
    apart_px = length_px(np.array(edit.points_xy))
    if apart_px < _MIN_APART_PX:
        raise UsageError("Those points are too close together to give a scale.")
    if parts := _THOUSANDS_OR_DECIMALS.fullmatch(edit.distance_mm.strip()):
        raise UsageError(
            f"{parts[0]} mm can be read in two ways. Type {parts[1]}{parts[2]}, or fewer decimals."
        )
    distance_mm = checked_number(edit.distance_mm, "The distance", (0.01, 1e7), "millimetres")
    mm_per_px = checked_number(distance_mm / apart_px, "The scale", MM_PER_PX_RANGE, "mm per pixel")
    return mm_per_px, _TAPE_MARGIN + _CLICK_PX / apart_px
