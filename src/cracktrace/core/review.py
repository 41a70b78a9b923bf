"""What a reviewer has decided about one photo. It is laid over the model's result, which stays."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from pydantic import Field

from cracktrace.core.results import Crack
from cracktrace.core.settings import Settings


class Review(Settings):
    """Cracks are known by their numbers.

    Attributes:
        added: The cracks that the reviewer drew. One whose drawing was undone is not among them.
        scale: Millimetres per pixel from two clicked points, and its relative uncertainty.
        is_done: The reviewer has looked at the whole photo.
    """

    verdicts: dict[int, Literal["accepted", "rejected"]] = Field(default_factory=dict)
    notes: dict[int, str] = Field(default_factory=dict)
    added: tuple[int, ...] = ()
    scale: tuple[float, float] | None = None
    is_done: bool = False

    @property
    def rejected(self) -> list[int]:
        return [number for number, verdict in self.verdicts.items() if verdict == "rejected"]

    def status(self, standing: Sequence[Crack]) -> Literal["yes", "partly", "no"]:
        """Say whether the photo is reviewed: marked as done, or with a verdict on every crack."""
        if self.is_done or (self.verdicts and all(crack.review for crack in standing)):
            return "yes"
        return "no" if self == Review() else "partly"

    def laid_over(self, stored: Sequence[Crack]) -> list[Crack]:
        """Return the cracks with their verdicts and notes, the rejected ones included."""
        return [
            replace(
                crack,
                review="rejected" if verdict == "rejected" else crack.review or verdict,
                note=self.notes.get(crack.number, ""),
            )
            for crack in stored
            if crack.review is None or crack.number in self.added
            for verdict in [self.verdicts.get(crack.number)]
        ]
