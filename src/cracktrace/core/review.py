"""What a reviewer has decided about one photo. It is laid over the model's result, which stays."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal, TypeVar

import numpy as np
from pydantic import Field

from cracktrace.core.cracks import (
    Crack,
    GaugeReading,
    GradeOverride,
    Tracing,
    Verdict,
    clear_doubt,
)
from cracktrace.core.findings import Finding
from cracktrace.core.readings import accept_widths, dismiss_widths, join_points
from cracktrace.core.settings import Settings

Stored = TypeVar("Stored")

# A gauge reading is put on its crack's centre line. Splitting the crack may take that point away.
_ON_LINE_PX = 3


class Review(Settings):
    """Cracks are known by their numbers.

    Attributes:
        width_verdicts: On cracks' doubtful readings. Without one they stay doubtful.
        added: The cracks that the reviewer drew. One whose drawing was undone is not among them.
        shapes: For each crack that was drawn or reshaped, the negative number under which its
            present shape is stored. None for one that has become a part of another.
        gauge_readings: Each belongs to the crack that it lies on, however that is cut or joined.
        scale: Millimetres per pixel from two clicked points, and its relative uncertainty.
        is_done: The reviewer has looked at the whole photo.
    """

    verdicts: dict[int, Literal["accepted", "rejected"]] = Field(default_factory=dict)
    width_verdicts: dict[int, Literal["accepted", "rejected"]] = Field(default_factory=dict)
    notes: dict[int, str] = Field(default_factory=dict)
    added: tuple[int, ...] = ()
    shapes: dict[int, int | None] = Field(default_factory=dict)
    gauge_readings: tuple[GaugeReading, ...] = ()
    overrides: dict[int, GradeOverride] = Field(default_factory=dict)
    findings: tuple[Finding, ...] = ()
    scale: tuple[float, float] | None = None
    is_done: bool = False

    @property
    def rejected(self) -> list[int]:
        return [number for number, verdict in self.verdicts.items() if verdict == "rejected"]

    def status(self, standing: Sequence[Crack]) -> Literal["yes", "partly", "no"]:
        """Say whether the photo is reviewed: marked as done, or with a verdict on every crack."""
        if self.is_done or (self.verdicts and all(crack.review for crack in standing)):
            return "yes"
        return "no" if self == UNREVIEWED else "partly"

    def overlay(self, stored: Mapping[int, Stored]) -> dict[int, Stored]:
        """Turn anything that is stored by crack into the same for the cracks' present shapes."""
        places = {number: number for number in stored if number > 0} | self.shapes
        return {n: stored[at] for n, at in sorted(places.items()) if at and at in stored}

    def reshape(self, stored: Sequence[Tracing]) -> list[Tracing]:
        """Return the cracks in their present shapes, each under its own number and id."""
        by_number = {tracing.number: tracing for tracing in stored}
        return [
            replace(shape, number=number, id=by_number.get(number, shape).id, is_reshaped=True)
            if number in self.shapes
            else shape
            for number, shape in self.overlay(by_number).items()
        ]

    def apply(self, tracings: Sequence[Tracing], *, with_rejected: bool = False) -> list[Crack]:
        """Return the cracks that stand, with all that the reviewer has said of them."""
        cracks = [self._judge(t) for t in tracings if not t.is_drawn or t.number in self.added]
        return [crack for crack in cracks if with_rejected or crack.review != "rejected"]

    def _judge(self, tracing: Tracing) -> Crack:
        number = tracing.number
        verdict: Verdict | None = self.verdicts.get(number)
        if verdict == "accepted":
            tracing = clear_doubt(tracing)
        if (on_widths := self.width_verdicts.get(number)) is not None:
            tracing = accept_widths(tracing) if on_widths == "accepted" else dismiss_widths(tracing)
        return Crack.from_tracing(
            tracing,
            review="added" if tracing.is_drawn and verdict != "rejected" else verdict,
            is_judged=verdict is not None or (tracing.is_drawn and self.is_done),
            note=self.notes.get(number, ""),
            gauge_readings=tuple(one for one in self.gauge_readings if _lies_on(one, tracing)),
            override=self.overrides.get(number),
        )


UNREVIEWED = Review()


class ElementNotes(Settings):
    """What the inspector writes of an element as a whole."""

    findings: str = Field(default="", max_length=1_000_000)
    recommendations: str = Field(default="", max_length=1_000_000)


def _lies_on(reading: GaugeReading, tracing: Tracing) -> bool:
    return bool(np.hypot(*(join_points(tracing.branches) - reading.xy).T).min() <= _ON_LINE_PX)
