"""One photo's review while an edit changes it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial import KDTree

from cracktrace.core.arrays import Floats, Ints
from cracktrace.core.cracks import Branch, Crack, Flag, Tracing
from cracktrace.core.errors import ImageError, UsageError
from cracktrace.core.measurement import CloseUps
from cracktrace.core.outline import Outline
from cracktrace.core.polylines import length_px
from cracktrace.core.readings import join_points, limit_widths, summarise_widths
from cracktrace.geometry.course import course_of
from cracktrace.pipeline.pictures import cut_close_ups
from cracktrace.results.masks import read_outlines
from cracktrace.results.reading import Results
from cracktrace.results.review_writer import ReviewWriter
from cracktrace.results.steps import Step
from cracktrace.sources.originals import Original

# A centre line ends this far inside the edge that its crack runs off, or less.
_EDGE_PX = 12


class Place(NamedTuple):
    """A point of a crack's centre line, and how far it is from the point that was asked about."""

    crack: Crack
    xy: tuple[float, float]
    apart_px: float


class Cut(NamedTuple):
    """The points that an edit has taken out of a crack, to erase them or to split it there."""

    crack: Crack
    points_xy: Floats
    is_split: bool


class Draft:
    """
    Attributes:
        cracks: By number, with the rejected, as they were assessed before this edit.
        cuts: For other photos of the same cracks.
        review: With the changes so far. It is not stored until the step is.
    """

    def __init__(
        self, writer: ReviewWriter, image_id: int, open_original: Callable[[], Original] | None
    ) -> None:
        """Without ``open_original``, nothing is measured, and no new close-up is cut."""
        self.writer, self._open_original = writer, open_original
        self.photo = Results(writer, writer.folder).photo(image_id, with_rejected=True)
        self.record, self.run = self.photo.record, writer.read_run()
        self.review = self.record.read_review()
        self.cuts: list[Cut] = []
        judged = self.review.apply(writer.tracings(self.record), with_rejected=True)
        self._judged = {crack.number: crack for crack in judged}
        # An assessment leaves out what is too far off to measure, but an edit must keep it.
        self.cracks = {
            crack.number: replace(crack, branches=self._judged[crack.number].branches)
            for crack in self.photo.cracks
        }
        self.standing = [crack for crack in self.cracks.values() if crack.review != "rejected"]
        scale = self.photo.assessment.scale
        self._local_scale = None if scale is None else scale.across

    def crack(self, number: int) -> Crack:
        if number not in self.cracks:
            raise UsageError(f"This photo has no crack {number}.")
        return self.cracks[number]

    def open_original(self) -> Original:
        if self._open_original is None:
            raise ImageError(f"{self.record.name} is not at hand.")
        return self._open_original()

    def change(self, **changes: Any) -> None:
        self.review = self.review.model_copy(update=changes)

    def set_entry(self, table: str, number: int, value: object) -> None:
        """Set what one of the review's tables says of a crack. None says nothing."""
        entries = {n: old for n, old in getattr(self.review, table).items() if n != number}
        self.change(**{table: entries if value is None else entries | {number: value}})

    def describe(
        self, description: str, cracks: Sequence[int] = (), xy: Any = None, remark: str = ""
    ) -> Step:
        place = None if xy is None else (float(xy[0]), float(xy[1]))
        return Step(description, self.record.image_id, tuple(cracks), place, remark)

    def find_crack_at(self, point_xy: tuple[float, float], reach_px: float) -> Place:
        if self.standing:
            lines = CentreLines(self.standing)
            apart_px, at = lines.tree.query(point_xy)
            crack, (x, y) = self.cracks[lines.owners[at]], lines.points_xy[at].tolist()
            if apart_px <= reach_px + (crack.width_max_px or 0) / 2:
                return Place(crack, (x, y), apart_px)
        raise UsageError("There is no crack at that point. Click on a traced line.")

    @cached_property
    def outlines(self) -> dict[int, Outline]:
        return read_outlines(self.writer, self.writer.folder, self.record, self.photo.cracks)

    def read_branches(self, number: int) -> list[Floats]:
        """Return a crack's readings under its verdicts, with no gauge's in their place."""
        return [b.to_table() for b in limit_widths(self._judged[number], self._local_scale)]

    def store_shape(
        self,
        number: int | None,
        branches: Sequence[Floats],
        outline: Outline,
        parents: Sequence[Crack],
    ) -> int:
        """Give a crack a new shape or, without a number, add one. Return its number.

        Its verdicts are in the shape from now on, and it awaits new ones.
        """
        tracing = self._build_tracing(branches, parents)
        if number is None:
            number = self.writer.next_crack_number(self.record, self.review)
            if tracing.is_drawn:
                self.change(added=(*self.review.added, number))
        else:
            tracing = replace(tracing, id=self._judged[number].id)
        close_ups = self._cut_close_ups(tracing, parents)
        self.set_shape(number, self.writer.add_shape(self.record, tracing, outline, close_ups))
        return number

    def set_shape(self, number: int, stored_as: int | None) -> None:
        # Versions 1 and 2 kept the model's outlines only in the mask, which is about to change.
        unchanged = self.outlines.keys() - self.review.shapes.keys()
        self.writer.add_outlines(
            self.record.id, {n: self.outlines[n] for n in unchanged & {number}}
        )
        self.change(shapes=self.review.shapes | {number: stored_as})
        self.set_entry("verdicts", number, None)
        self.set_entry("width_verdicts", number, None)

    def _cut_close_ups(self, tracing: Tracing, parents: Sequence[Crack]) -> CloseUps:
        with suppress(ImageError):
            return cut_close_ups(tracing, self.open_original().window, self.record.size_px)
        # Erasing works without the photo. A picture serves on if its place is still the widest.
        stored = self.writer.close_ups(self.record.id)
        for parent in (self._judged[one.number] for one in parents):
            if parent.widest_xy == tracing.widest_xy and parent.number in stored:
                return CloseUps(stored[parent.number].sound)
        return CloseUps()

    def _build_tracing(self, tables: Sequence[Floats], parents: Sequence[Crack]) -> Tracing:
        branches = tuple(Branch.from_table(table[:, :6]) for table in tables)
        lines_xy = [branch.points_xy for branch in branches]
        direction_deg, is_pattern = course_of(lines_xy)
        # A crack may also leave what is seen under a card, or at the region of interest's edge.
        is_hidden = any(Flag.LEAVES_PHOTO in c.flags and not self._is_at_edge(c) for c in parents)
        rated = [parent.confidence for parent in parents if parent.confidence is not None]
        tracing = Tracing(
            number=0,
            branches=branches,
            length_px=sum(map(length_px, lines_xy)),
            width_mean=None,
            width_max=None,
            width_doubtful=None,
            direction_deg=direction_deg,
            is_pattern=is_pattern,
            flags=(),
            confidence=max(rated, default=None),
            is_drawn=all(parent.is_drawn for parent in parents),
        )
        applies = {
            Flag.LEAVES_PHOTO: is_hidden or self._is_at_edge(tracing),
            Flag.SEALED: any(parent.is_sealed for parent in parents),
            Flag.DOUBTFUL: any(parent.is_doubtful for parent in parents),
            Flag.TO_CHECK: any(one.is_doubtful and Flag.TO_CHECK in one.flags for one in parents),
            Flag.WIDTH_FROM_MASK: any(Flag.WIDTH_FROM_MASK in parent.flags for parent in parents),
        }
        flags = tuple(flag for flag, does in applies.items() if does)
        return summarise_widths(replace(tracing, flags=flags), self._local_scale)

    def _is_at_edge(self, crack: Tracing) -> bool:
        points_xy = join_points(crack.branches)
        return bool(np.minimum(points_xy, self.record.size_px - points_xy).min() < _EDGE_PX)


class CentreLines:
    """All points of some cracks. ``owners`` has the number of each one's crack."""

    def __init__(self, cracks: Sequence[Tracing]) -> None:
        lines_xy = [join_points(crack.branches) for crack in cracks]
        self.points_xy: Floats = np.concatenate([np.empty((0, 2), np.float32), *lines_xy])
        numbers = np.array([crack.number for crack in cracks], int)
        self.owners: Ints = np.repeat(numbers, list(map(len, lines_xy)))
        self.tree = KDTree(self.points_xy, balanced_tree=False)


def name_cracks(numbers: Sequence[int]) -> str:
    """Return such as "crack 1", "cracks 1, 2 and 5" or "12 cracks"."""
    *others, last = sorted(numbers)
    if len(others) > 4:
        return f"{len(numbers):,} cracks"
    return f"cracks {', '.join(map(str, others))} and {last}" if others else f"crack {last}"
