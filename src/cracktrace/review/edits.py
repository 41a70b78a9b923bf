"""What a reviewer can do to a photo. Each edit is one transaction, and can be undone."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, Literal

import cv2
import numpy as np
from pydantic import Field

from cracktrace.calibration.scale import MM_PER_PX_RANGE
from cracktrace.core.errors import UsageError
from cracktrace.core.numbers import checked_number
from cracktrace.core.polylines import length_px
from cracktrace.core.results import Branch, Crack
from cracktrace.core.review import Review
from cracktrace.core.settings import Settings
from cracktrace.geometry.cracks import measure_cracks
from cracktrace.geometry.snapping import line_mask, opening_mask, snapped
from cracktrace.pipeline import pictures
from cracktrace.sources.originals import Original
from cracktrace.store import mask_edits
from cracktrace.store.database import Database, ImageRow
from cracktrace.store.folder import ResultsFolder, written_whole

Point = tuple[float, float]

_MIN_LINE_PX, _MAX_LINE_PX = 10, 30_000
_MAX_WINDOW_PX2 = 64_000_000
# Room around a drawn line for the sections across a wide crack.
_LOOK_PX = 130
# A click's error, and a tape's.
_CLICK_PX, _TAPE_MARGIN = 2, 0.01


class Verdict(Settings):
    kind: Literal["accept", "reject"]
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
                changes = {"verdicts": review.verdicts | {number: f"{kind}ed"}}
            case Note(crack=number, text=text):
                # A lone surrogate could not be stored.
                notes = review.notes | {number: text.strip().encode(errors="replace").decode()}
                changes = {"notes": {n: note for n, note in notes.items() if note}}
            case Drawing():
                changes = {"added": (*review.added, self._draw(edit))}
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

    def _draw(self, edit: Drawing) -> int:
        size_px, reach_px = np.array(self.row.size_px), float(np.clip(edit.reach_px, 6, 120))
        rough_xy = np.clip(edit.points_xy, 0, size_px - 1)
        first_xy = np.maximum(rough_xy.min(axis=0) - reach_px - _LOOK_PX, 0).astype(int)
        last_xy = np.minimum(rough_xy.max(axis=0) + reach_px + _LOOK_PX, size_px).astype(int)
        if length_px(rough_xy) < _MIN_LINE_PX:
            raise UsageError("That line is too short. Drag along the crack.")
        if length_px(rough_xy) > _MAX_LINE_PX or np.prod(last_xy - first_xy) > _MAX_WINDOW_PX2:
            raise UsageError("That line is too long. Zoom in, and draw it in parts.")
        columns, rows = map(range, first_xy, last_xy)
        original = self.original()
        rgb = original.window(rows, columns)
        grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
        crack = measure_cracks(
            line_mask(snapped(grey, rough_xy - first_xy, reach_px), grey.shape), grey
        )[0]

        mask_edits.update_masks(self.database, self.folder)
        with mask_edits.mask_reader(self.folder.mask_path(self.row)) as read:
            opening, marked = opening_mask(crack, grey.shape), read(rows, columns) > 0
        if np.count_nonzero(opening & marked) > np.count_nonzero(opening) / 2:
            raise UsageError("That crack is traced already. Draw only the part that is missing.")
        close_up = pictures.close_up_jpeg(rgb, crack)
        number = self.database.add_drawn_crack(self.row.id, _moved(crack, first_xy), close_up)
        pixels_xy = np.argwhere(opening & ~marked)[:, ::-1] + first_xy
        mask_edits.add_patch(self.database, self.row.id, number, pixels_xy)
        if not self.row.cracks and not self.row.is_mosaic:  # It had a small preview, or none.
            whole = original.window(*map(range, size_px[::-1]))
            with written_whole(self.folder.preview_path(self.row.id)) as path:
                path.write_bytes(pictures.preview_jpeg(whole, pictures.PREVIEW_PX))
        return number


def _moved(crack: Crack, offset_xy: np.ndarray) -> Crack:
    x, y = (crack.widest_xy + offset_xy).tolist()
    branches = tuple(Branch(b.points_xy + offset_xy, b.width_px) for b in crack.branches)
    return replace(crack, branches=branches, widest_xy=(x, y), review="added")


def _scale(edit: Distance) -> tuple[float, float]:
    apart_px = length_px(np.array(edit.points_xy))
    if apart_px < _MIN_LINE_PX:
        raise UsageError("Those points are too close together to give a scale.")
    distance_mm = checked_number(edit.distance_mm, "The distance", (0.01, 1e7), "millimetres")
    mm_per_px = checked_number(distance_mm / apart_px, "The scale", MM_PER_PX_RANGE, "mm per pixel")
    return mm_per_px, _TAPE_MARGIN + _CLICK_PX / apart_px
