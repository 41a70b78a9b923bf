"""What a comparison says, as it is stored and shown."""

import datetime
from dataclasses import dataclass
from enum import StrEnum
from math import hypot
from typing import Literal, NamedTuple, TypeAlias

from cracktrace.core.cracks import Interval

Box: TypeAlias = tuple[float, float, float, float]
"""Left, top, right and bottom."""
Points: TypeAlias = tuple[tuple[float, float], ...]


class ChangeStatus(StrEnum):
    """The most pressing comes first."""

    NEW = "new"
    GROWN = "grown"
    TO_CHECK = "to_check"
    NOT_FOUND = "not_found"
    UNCHANGED = "unchanged"
    NOT_COVERED = "not_covered"

    @property
    def is_measured(self) -> bool:
        return self not in (ChangeStatus.NOT_FOUND, ChangeStatus.NOT_COVERED)


class Caution(StrEnum):
    """A reason to read a crack's change with care."""

    CLOSED = "closed"
    DOUBTFUL = "doubtful"
    GAUGED_WIDER = "gauged_wider"
    GONE = "gone"
    JUST_SEALED = "just_sealed"
    MAY_BE_NEW = "may_be_new"
    NOT_IN_LAST_VISIT = "not_in_last_visit"
    NOT_TRACED = "not_traced"
    NO_TEXTURE = "no_texture"
    OUTSIDE = "outside"
    PARTLY_COVERED = "partly_covered"
    PARTLY_FOUND = "partly_found"
    REJECTED_EARLIER = "rejected_earlier"
    REJECTED_LATER = "rejected_later"
    SAME_PHOTO = "same_photo"
    SEALED = "sealed"
    TOO_SHORT = "too_short"
    UNCLEAR = "unclear"
    UNLIKE = "unlike"
    WIDER = "wider"

    @property
    def sentence(self) -> str:
        return _SENTENCES[self]


_EVENTS = {Caution.CLOSED, Caution.JUST_SEALED, Caution.PARTLY_FOUND}
_SENTENCES = {
    Caution.CLOSED: "Its banks have moved closer together.",
    Caution.DOUBTFUL: "It may be no crack: accept or reject it in the review.",
    Caution.GAUGED_WIDER: "A gauge has read it wider than before.",
    Caution.GONE: "The later photo is sharp there and shows no line. It may be filled or dirty.",
    Caution.JUST_SEALED: "It was open, and is now sealed.",
    Caution.MAY_BE_NEW: "The earlier photos cover it, but neither show all of it nor rule it out.",
    Caution.NOT_IN_LAST_VISIT: "Its figures are those of the last visit that showed it.",
    Caution.NOT_TRACED: "One visit did not trace it, but its photo shows it.",
    Caution.NO_TEXTURE: "Its banks have too little texture in common to read an opening.",
    Caution.OUTSIDE: "No photo of the other visit covers it.",
    Caution.PARTLY_COVERED: "Part of it could not be compared.",
    Caution.PARTLY_FOUND: "Part of it was not found again.",
    Caution.REJECTED_EARLIER: "A reviewer rejected this line in the earlier visit.",
    Caution.REJECTED_LATER: "A reviewer rejected this line in the later visit.",
    Caution.SAME_PHOTO: "Both visits have the same photo of it, which can show no change.",
    Caution.SEALED: "It lies under sealant, which hides its course and its ends.",
    Caution.TOO_SHORT: "Only one visit shows it, but it is too short to be sure of.",
    Caution.UNCLEAR: "The other visit's photo is too soft or too coarse to show it.",
    Caution.UNLIKE: "The surface there is hidden or altered in one visit, or too plain to match.",
    Caution.WIDER: "It reads wider than before, by more than the intervals of the two widths.",
}


@dataclass(frozen=True, slots=True)
class Delta:
    """A change and its 95% interval. Without a scale in any visit, millimetres are None."""

    px: float
    interval_px: Interval
    mm: float | None = None
    interval_mm: Interval | None = None

    @classmethod
    def scaled(
        cls, px: float, interval_px: Interval, mm_per_px: float | None, scale_margin: float
    ) -> "Delta":
        if mm_per_px is None:
            return cls(px, interval_px)
        scale_error = px * scale_margin
        low, high = _add_intervals(px, interval_px, 0, (-scale_error, scale_error))
        return cls(px, interval_px, px * mm_per_px, (low * mm_per_px, high * mm_per_px))

    @property
    def size(self) -> float:
        """In millimetres where there is a scale, and else in pixels."""
        return self.px if self.mm is None else self.mm

    @property
    def interval(self) -> Interval:
        return self.interval_mm or self.interval_px

    @property
    def sign(self) -> int:
        """1 or -1 if it is beyond its interval, and else 0."""
        low, high = self.interval_px
        return 1 if low > 0 else -1 if high < 0 else 0

    def __add__(self, other: "Delta") -> "Delta":
        in_px = (
            self.px + other.px,
            _add_intervals(self.px, self.interval_px, other.px, other.interval_px),
        )
        if self.mm is None or other.mm is None:
            return Delta(*in_px)
        return Delta(
            *in_px,
            self.mm + other.mm,
            _add_intervals(self.mm, self.interval, other.mm, other.interval),
        )

    def __mul__(self, factor: float) -> "Delta":
        def times(interval: Interval) -> Interval:
            low, high = sorted(end * factor for end in interval)
            return low, high

        in_px = self.px * factor, times(self.interval_px)
        return (
            Delta(*in_px)
            if self.mm is None
            else Delta(*in_px, self.mm * factor, times(self.interval))
        )


def _add_intervals(one: float, own: Interval, other: float, theirs: Interval) -> Interval:
    """The two errors are independent."""
    below, above = (hypot(own[end] - one, theirs[end] - other) for end in (0, 1))
    return one + other - below, one + other + above


class Length(NamedTuple):
    px: float
    mm: float | None


_NO_LENGTH = Length(0, None)


@dataclass(frozen=True, slots=True)
class VisitInfo:
    """
    Attributes:
        folder: Holds its results. ``relative_folder`` is the way there from the comparison's.
        unpaired: Its photos that match no other visit's.
        fingerprint: Of its results when they were compared. Version 1 kept none.
        awaiting_review: How many of its cracks decide a grade and had no verdict.
    """

    folder: str
    label: str
    date: datetime.date | None
    photos: int
    reviewed: int
    unpaired: tuple[str, ...]
    unread: tuple[str, ...]
    relative_folder: str | None = None
    fingerprint: str = ""
    awaiting_review: int = 0


@dataclass(frozen=True, slots=True)
class PhotoRef:
    """``visit`` counts from 0, and ``image_id`` is that of the visit's own tables."""

    visit: int
    image_id: int
    name: str
    size_px: tuple[int, int]


@dataclass(frozen=True, slots=True)
class Pair:
    """Two photos of one place.

    Attributes:
        homography: From the earlier photo's pixels to the later one's, by rows.
        residual_px: The median miss of the tie points, in the later photo, with lenses allowed for.
        ties: Some of those points: x and y in the earlier photo, and in the later one.
        scale_ratio: If the two photos' own scales cannot both be right, how many times as large
            the later one makes the same thing.
    """

    earlier: PhotoRef
    later: PhotoRef
    homography: tuple[tuple[float, float, float], ...]
    residual_px: float
    ties: tuple[tuple[float, float, float, float], ...]
    is_mosaic: bool
    scale_ratio: float | None
    is_same_photo: bool = False


@dataclass(frozen=True, slots=True)
class Spot:
    """Where a change is best seen: a place in ``pairs``, and a box in that pair's later photo."""

    pair: int
    box: Box


MarkKind: TypeAlias = Literal["new", "widened", "to_check", "not_found", "unchanged", "not_covered"]


@dataclass(frozen=True, slots=True)
class Mark:
    """A stretch of a crack, to draw on a photo."""

    photo: PhotoRef
    kind: MarkKind
    points_xy: Points

    @property
    def is_change(self) -> bool:
        return self.kind in ("new", "widened", "to_check", "not_found")


@dataclass(frozen=True, slots=True)
class Reading:
    """How the banks have moved at one place along a crack, between two visits."""

    visits: tuple[int, int]
    photo: PhotoRef
    xy: tuple[float, float]
    opening: Delta
    sliding: Delta


@dataclass(frozen=True, slots=True, kw_only=True)
class Outcome:
    """What became of one crack between two visits. Pixels are those of its latest photo.

    Attributes:
        length: Its new length. What was not found again is not taken off.
        opening: The widening of the part that has moved, or else of all. Negative if it closed.
        opening_max: That of the stretch that has widened most.
        sliding: Positive if the far bank has moved to the right, as seen from either bank.
        not_found: The earlier length that the later photos cover, and do not show.
        not_compared: The length that only one visit's photos show well enough.
        unconfirmed: Of that, the later length that the earlier photos cover, and that may be new.
    """

    earlier_visit: int
    later_visit: int
    status: ChangeStatus
    length: Delta | None = None
    opening: Delta | None = None
    opening_max: Delta | None = None
    sliding: Delta | None = None
    not_found: Length = _NO_LENGTH
    not_compared: Length = _NO_LENGTH
    unconfirmed: Length = _NO_LENGTH
    flags: tuple[Caution, ...] = ()
    spot: Spot | None = None
    marks: tuple[Mark, ...] = ()
    readings: tuple[Reading, ...] = ()

    @property
    def visits(self) -> tuple[int, int]:
        return self.earlier_visit, self.later_visit

    @property
    def notes(self) -> list[str]:
        return [flag.sentence for flag in self.flags]

    @property
    def has_grown(self) -> bool:
        """It is longer or wider, or has slid, beyond the interval."""
        sizes = (self.length, self.opening, self.opening_max)
        # The edge of something raised seems to close and slide at once, from another angle.
        closed_px = -self.opening.px if self.opening and self.opening.sign < 0 else 0
        has_slid = self.sliding and self.sliding.sign and abs(self.sliding.px) > 2 * closed_px
        return bool(has_slid) or any(one and one.sign > 0 for one in sizes)


@dataclass(frozen=True, slots=True)
class HistoryPoint:
    """A crack at one visit, against the first visit that it could be compared with."""

    visit: int
    status: ChangeStatus
    length: Delta | None
    opening: Delta | None
    sliding: Delta | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Change(Outcome):
    """One crack over all the visits.

    Attributes:
        crack_id: Its id in the first visit that traced it.
        crack_ids: Its ids in each visit. One that traced it in pieces has several.
        photo: The latest photo that shows most of it, and ``xy`` a place on it there.
        traced: Its length in the latest visit that traced it.
        length_per_year, opening_per_year: Known where the visits' dates are.
    """

    crack_id: str
    crack_ids: tuple[tuple[str, ...], ...]
    element: str
    photo: PhotoRef
    xy: tuple[float, float]
    traced: Length
    history: tuple[HistoryPoint, ...]
    length_per_year: Delta | None
    opening_per_year: Delta | None

    @property
    def is_notable(self) -> bool:
        """Something has happened to it, even if it has not grown."""
        if self.status in (ChangeStatus.UNCHANGED, ChangeStatus.NOT_COVERED):
            return self.has_grown or not _EVENTS.isdisjoint(self.flags)
        return True
