"""What a reviewer has decided about one photo. It is laid over the model's result, which stays."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from pydantic import Field

from cracktrace.core.cracks import Crack, Flag, Tracing, Verdict
from cracktrace.core.readings import accept_widths, dismiss_widths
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
        return "no" if self == UNREVIEWED else "partly"

    def apply(self, tracings: Sequence[Tracing], *, with_rejected: bool = False) -> list[Crack]:
        """Return the cracks that stand, with their verdicts and notes."""
        cracks = [self._judge(t) for t in tracings if not t.is_drawn or t.number in self.added]
        return [crack for crack in cracks if with_rejected or crack.review != "rejected"]

    def _judge(self, tracing: Tracing) -> Crack:
        verdict: Verdict | None = self.verdicts.get(tracing.number)
        if verdict == "accepted":
            tracing = replace(tracing, flags=tuple(f for f in tracing.flags if f != Flag.DOUBTFUL))
        if (on_widths := self.width_verdicts.get(tracing.number)) is not None:
            tracing = accept_widths(tracing) if on_widths == "accepted" else dismiss_widths(tracing)
        if tracing.is_drawn and verdict != "rejected":
            verdict = "added"
        return Crack.from_tracing(tracing, verdict, self.notes.get(tracing.number, ""))


UNREVIEWED = Review()
