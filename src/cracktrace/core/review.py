"""What a reviewer has decided about one photo. It is laid over the model's result, which stays."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from pydantic import Field

from cracktrace.core.readings import accept_widths, dismiss_widths
from cracktrace.core.results import Crack, Flag
from cracktrace.core.settings import Settings


class Review(Settings):
    """Cracks are known by their numbers.

    Attributes:
        width_verdicts: On cracks' doubtful readings. Without one they stay doubtful.
        added: The cracks that the reviewer drew. One whose drawing was undone is not among them.
        scale: Millimetres per pixel from two clicked points, and its relative uncertainty.
        is_done: The reviewer has looked at the whole photo.
    """

    verdicts: dict[int, Literal["accepted", "rejected"]] = Field(default_factory=dict)
    width_verdicts: dict[int, Literal["accepted", "rejected"]] = Field(default_factory=dict)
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
        return [self._judge(c) for c in stored if c.review is None or c.number in self.added]

    def _judge(self, crack: Crack) -> Crack:
        verdict, flags = self.verdicts.get(crack.number), crack.flags
        if verdict == "accepted":
            flags = tuple(flag for flag in flags if flag != Flag.DOUBTFUL)
        crack = replace(
            crack,
            flags=flags,
            review="rejected" if verdict == "rejected" else crack.review or verdict,
            note=self.notes.get(crack.number, ""),
        )
        if (on_widths := self.width_verdicts.get(crack.number)) is None:
            return crack
        return accept_widths(crack) if on_widths == "accepted" else dismiss_widths(crack)
