"""All that is stored of one photo. Workers return it, and only the run's own process writes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cracktrace.core.photo_facts import PhotoFacts
from cracktrace.core.results import Crack, Width

_LONGEST_LISTED, _WIDEST_LISTED = 20, 10


class CloseUps(NamedTuple):
    """JPEGs of a crack at its greatest sound width or its middle, and at its doubtful width."""

    sound: bytes | None = None
    doubtful: bytes | None = None
    doubtful_xy: tuple[float, float] | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Outcome:
    """
    Attributes:
        mask_png: None for a mosaic, whose mask is written tile by tile.
        close_ups: By crack number.
        content_mark: Tells the inspected file from any other.
    """

    size_px: tuple[int, int]
    facts: PhotoFacts
    cracks: tuple[Crack, ...]
    mask_png: bytes | None
    preview_jpeg: bytes | None
    close_ups: dict[int, CloseUps]
    content_mark: str


def listed(cracks: Sequence[Crack]) -> list[Crack]:
    """Return the cracks that a report lists one by one: the longest, and the widest of the rest."""
    rest = cracks[_LONGEST_LISTED:]
    widest = {
        *sorted(rest, key=lambda crack: -(crack.width_max_px or 0))[:_WIDEST_LISTED],
        *sorted((c for c in rest if c.width_doubtful), key=_doubtful_px)[-_WIDEST_LISTED:],
    }
    return [*cracks[:_LONGEST_LISTED], *(crack for crack in rest if crack in widest)]


def close_up_side_px(width: Width | None) -> int:
    """Return the side of the square that a close-up shows."""
    return 2 * max(24, round(2.5 * width.px) if width else 0) + 1


def doubtful_side_px(width: Width) -> int:
    """To tell a crack from a joint or a mark, one needs to see more around it."""
    return max(161, close_up_side_px(width))


def _doubtful_px(crack: Crack) -> float:
    return crack.width_doubtful.px if crack.width_doubtful else 0
