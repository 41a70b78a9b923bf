"""A row of the table images."""

import hashlib
import os
from dataclasses import dataclass, fields, replace
from enum import StrEnum
from functools import lru_cache
from pathlib import Path
from typing import Any, Self, TypedDict

import numpy as np
from pydantic import TypeAdapter

from cracktrace.assessment.assessor import UNJUDGEABLE, Assessor
from cracktrace.calibration.plane import Plane
from cracktrace.calibration.scale import Scale
from cracktrace.calibration.scaling import Scaling
from cracktrace.core.cracks import PhotoFlag
from cracktrace.core.photo_facts import PhotoFacts
from cracktrace.core.placement import Placement
from cracktrace.core.review import UNREVIEWED, PhotoReview
from cracktrace.grading.element_kinds import Material
from cracktrace.grading.standard import suit_material
from cracktrace.sources.originals import Kind, PictureSource

PENDING_ERROR = "The run stopped before this photo was inspected."

FACTS, SCALING = TypeAdapter(PhotoFacts), TypeAdapter(Scaling)
PLANE, PLACEMENT = TypeAdapter(Plane), TypeAdapter(Placement)


class Status(StrEnum):
    PENDING = "pending"
    OK = "ok"
    FAILED = "failed"


@dataclass(frozen=True, slots=True)
class PhotoRecord:
    """One photo, frame or mosaic. It has an ``error`` until its result is stored.

    Attributes:
        id: The key that the other tables refer to.
        image_id: Its number in the CSV tables. No other photo of this folder ever gets it.
        sequence: Its place in the order of the inputs, from 1.
        source: Where the file was, as text; ``path`` has its name's exact bytes.
        relative_path: The way to it from the results folder, if there is one.
        cracks, length_px: Of its own sightings.
        mask: The path of its mask below the results folder.
        frame: The timestamp of a video's frame.
        listed_mm_per_px: Its scale in the user's table.
        stamp: Its size and times when it was inspected. ``content_mark`` survives copying.
        method: The version, model and settings that made its result.
        review: What its marks say of it as a whole; None if it has no mark.
        revision: Counts the edits of its surface, undoing among them.
        is_kept: The latest run would have replaced or dropped it, but for its review.
        own_scaling: For a kept photo that is not among the inputs, how it was scaled when it was.
        axis_deg, material: Its element's, where the user has said them.
        plane: A rectangle that was given for this photo alone.
        is_matched: It has been compared with the other photos of its element.
        group_key: Tells which pairs it was placed by; None if it overlaps no other photo.
        group_id: The lowest ``id`` in its group; None if it could be placed in none.
        element_id: None until it has been sorted into an element.
        chosen_element: The one that the user has put it in, in place of its folder's.
        is_excluded: The user has removed it, and its file is passed over.
        root: The results folder, where it is now.
    """

    id: int
    image_id: int
    sequence: int
    kind: Kind
    status: Status
    name: str
    source: str
    path: bytes
    relative_path: bytes | None
    mask: str
    frame: int | None
    error: str | None
    width_px: int | None
    height_px: int | None
    mm_per_px: float | None
    cracks: int | None
    length_px: float | None
    facts: str | None
    listed_mm_per_px: float | None
    is_occluded: bool
    latitude: float | None
    longitude: float | None
    chainage_m: float | None
    stamp: str | None
    content_mark: str | None
    method: str | None
    review: str | None
    revision: int
    is_kept: bool
    own_scaling: str | None
    element: str
    axis_deg: float | None
    plane: str | None
    is_matched: bool
    group_key: str | None
    group_id: int | None
    placement: str | None
    element_id: int | None
    chosen_element: str | None
    material: Material | None
    is_excluded: bool
    root: Path

    @classmethod
    def from_row(cls, row: tuple[Any, ...], root: Path) -> Self:
        values: list[Any] = [*row[:3], Kind(row[3]), Status(row[4]), *row[5:], root]
        return cls(*values)

    @property
    def files(self) -> list[Path]:
        """Where it may be: beside the results folder, which may have moved, or where it was."""
        stored = Path(os.fsdecode(self.path))
        if self.relative_path is None:
            return [stored]
        beside = Path(os.path.normpath(self.root / os.fsdecode(self.relative_path)))
        return [stored] if beside == stored else [beside, stored]

    @property
    def file(self) -> Path:
        *others, stored = self.files
        return next(filter(os.path.exists, others), stored)

    @property
    def file_name(self) -> str:
        """Its name or, of a frame, its video's."""
        return self.name if self.frame is None else self.name.rpartition("/")[0]

    @property
    def flags(self) -> list[PhotoFlag]:
        """Those that do not follow from its picture or its scale."""
        applies = {PhotoFlag.OCCLUDED: self.is_occluded, PhotoFlag.KEPT: self.is_kept}
        return [flag for flag, does in applies.items() if does]

    @property
    def is_surveyed(self) -> bool:
        return UNJUDGEABLE.isdisjoint([*self.read_facts().faults, *self.flags])

    @property
    def size_px(self) -> tuple[int, int]:
        return self.width_px or 1, self.height_px or 1

    @property
    def state(self) -> str:
        """Changes with every edit, and when the photo is inspected again."""
        result = f"{self.method} {self.stamp} {self.name} {self.facts}"
        return f"{self.revision}-{hashlib.sha256(result.encode()).hexdigest()[:12]}"

    def source_at(self, path: Path) -> PictureSource:
        return PictureSource(path, self.kind, self.frame)

    def describe_geometry(self) -> tuple[object, ...]:
        """Return all of it that its sightings, their places and their millimetres depend on."""
        review = self.read_review()
        scales = (
            self.listed_mm_per_px,
            self.plane,
            self.own_scaling,
            review.scale,
            review.last_scale,
        )
        result = self.id, self.name, self.content_mark, self.method, self.length_px, self.facts
        return *result, self.is_occluded, self.placement, *scales

    def read_review(self) -> PhotoReview:
        return UNREVIEWED if self.review is None else PhotoReview.model_validate_json(self.review)

    def adapt(self, assessor: Assessor) -> Assessor:
        """Lay what is known of this photo over a run's settings, whose scale is for its inputs."""
        scaling = assessor.scaling
        if self.own_scaling is not None:
            scaling = SCALING.validate_json(self.own_scaling)
        if self.plane is not None:
            scaling = replace(scaling, plane=PLANE.validate_json(self.plane))
        if (placement := self.read_placement()) is not None and placement.is_flat:
            scaling = replace(scaling, measured_lens=placement.lens)
        axis_deg = assessor.axis_deg if self.axis_deg is None else self.axis_deg
        standard = assessor.standard and suit_material(assessor.standard, self.material)
        return replace(assessor, scaling=scaling, axis_deg=axis_deg, standard=standard)

    def find_scale(self, assessor: Assessor) -> Scale | str:
        """Return its own scale, or a sentence on why it has none. A reviewer's comes first."""
        if (clicked := self.read_review().scale) is not None:
            return Scale("reviewer", *clicked)
        scaling = self.adapt(assessor).scaling
        own = scaling.scale_of(self.read_facts(), self.size_px, self.listed_mm_per_px)
        if isinstance(own, str) and (last := self.read_review().last_scale) is not None:
            to_mm = np.array(last.to_mm)
            return Scale("carried", last.mm_per_px, last.margin, to_mm, origin=last.origin)
        return own

    def read_placement(self) -> Placement | None:
        return None if self.placement is None else PLACEMENT.validate_json(self.placement)

    def read_facts(self) -> PhotoFacts:
        return _parse_facts(self.facts or "{}")


_parse_facts = lru_cache(maxsize=256)(FACTS.validate_json)

COLUMNS = ", ".join(one.name for one in fields(PhotoRecord)[:-1]).replace("image_id", "position")


class Where(TypedDict, total=False):
    """Conditions on records, all of which must hold."""

    id: int
    image_id: int
    name: str
    mask: str
    kind: Kind
    status: Status
    is_matched: bool
    is_inspected: bool
    is_reviewed: bool
    has_position: bool
    has_scale: bool
    was_searched: bool
    mask_is_stale: bool
    is_kept: bool
    is_input: bool
    element: str
    group_id: int
    is_joined: bool
    has_features: bool
    has_outlines: bool


_EXPRESSIONS = {
    "image_id": "position",
    "is_inspected": "status = 'ok'",
    "is_reviewed": "review IS NOT NULL",
    "is_input": "own_scaling IS NULL",
    "has_position": "coalesce(latitude, json_extract(facts, '$.latitude')) IS NOT NULL",
    "is_joined": "group_key IS NOT NULL",
    "has_features": "id IN (SELECT image FROM features)",
    "has_outlines": "cracks = (SELECT count(*) FROM outlines WHERE image = id AND crack > 0)",
    "has_scale": "mm_per_px IS NOT NULL",
}


def to_sql(where: Where) -> str:
    """Return a condition with a named parameter for each key."""
    return " AND ".join(f"({_EXPRESSIONS.get(key, key)}) = :{key}" for key in where) or "1"


def relate(path: bytes, root: Path) -> bytes | None:
    """Return the way from a results folder to a file, as any system reads it."""
    try:
        return os.fsencode(Path(os.path.relpath(os.fsdecode(path), root)).as_posix())
    except ValueError:  # It is on another drive.
        return None
