"""What a reviewer can do to a photo. Each edit is one transaction, and can be undone."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from cracktrace.calibration.scale import MM_PER_PX_RANGE
from cracktrace.core.errors import UsageError
from cracktrace.core.numbers import checked_number
from cracktrace.core.polylines import length_px
from cracktrace.core.results import Crack
from cracktrace.core.review import Review
from cracktrace.core.settings import Settings
from cracktrace.files.writing import written_whole
from cracktrace.pipeline import pictures
from cracktrace.review import drawing
from cracktrace.sources.originals import Original
from cracktrace.store import mask_edits
from cracktrace.store.database import Database, ImageRow
from cracktrace.store.folder import ResultsFolder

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


class Verdict(Settings):
    """``accept`` takes a crack's doubtful widths as true too, and ``dismiss`` the crack alone."""

    kind: Literal["accept", "dismiss", "reject"]
    crack: int


class Note(Settings):
    kind: Literal["note"]
    crack: int
    text: str = Field(max_length=2000)


class Drawing(Settings):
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


Edit = Annotated[Verdict | Note | Drawing | Distance | Step, Field(discriminator="kind")]


@dataclass(frozen=True, slots=True)
class Editor:
    database: Database
    folder: ResultsFolder
    row: ImageRow
    original: Callable[[], Original]

    def apply(self, edit: Edit) -> None:
        """Change the review, without committing."""
        review = self.row.photo_review()
        if edit.kind == "undo":
            self.database.undo_review(self.row)
            return
        if isinstance(edit, Verdict | Note):
            cracks = {
                crack.number: crack for crack in self.database.cracks(self.row, with_rejected=True)
            }
            if edit.crack not in cracks:
                raise UsageError(f"This photo has no crack {edit.crack}.")
        changes: dict[str, object]
        match edit:
            case Verdict(kind=kind, crack=number):
                if kind == "reject":
                    self._keep_pixels(cracks[number])
                elif number in review.rejected:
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
            case Drawing():
                changes = {"added": (*review.added, *self._draw(edit))}
            case Distance():
                changes = {"scale": _scale(edit)}
            case _:
                rest = (c.number for c in self.database.cracks(self.row) if c.review is None)
                changes = {
                    "is_done": True,
                    "verdicts": dict.fromkeys(rest, "accepted") | review.verdicts,
                }
        changed = Review.model_validate(review.model_dump() | changes)
        if changed != review:
            self.database.set_review(self.row, changed)

    def _keep_pixels(self, crack: Crack) -> None:
        known = mask_edits.patches(self.database, self.row.id)
        if crack.number not in known:
            with mask_edits.mask_reader(self.folder.mask_path(self.row)) as read:
                pixels_xy = mask_edits.pixels_of(crack, self.row, read, list(known.values()))
            mask_edits.add_patch(self.database, self.row.id, crack.number, pixels_xy)

    def _refuse_if_redrawn(self, number: int, cracks: dict[int, Crack]) -> None:
        own = mask_edits.patches(self.database, self.row.id)
        for drawn in cracks.values():
            if drawn.review == "added" and drawing.runs_along(own[number], own[drawn.number]):
                raise UsageError(
                    f"Crack {drawn.number} was drawn in its place. Reject that one first."
                )

    def _draw(self, edit: Drawing) -> list[int]:
        database, row, original = self.database, self.row, self.original()
        region = None if row.is_mosaic else database.run().region
        mask_edits.update_mask(database, self.folder, row)
        with mask_edits.mask_reader(self.folder.mask_path(row)) as read:
            found = drawing.drawn_cracks(
                np.array(edit.points_xy), edit.reach_px, original, read, region
            )
        numbers = []
        for crack, close_ups, pixels_xy in found:
            numbers.append(database.add_drawn_crack(row.id, crack, close_ups))
            mask_edits.add_patch(database, row.id, numbers[-1], pixels_xy)
        if not row.cracks and not row.is_mosaic:  # It had a small preview, or none.
            whole = original.window(*map(range, row.size_px[::-1]))
            with written_whole(self.folder.preview_path(row.id)) as path:
                path.write_bytes(pictures.preview_jpeg(whole, pictures.PREVIEW_PX))
        return numbers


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
