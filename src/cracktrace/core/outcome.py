"""All that is stored of one photo. Workers return it, and only the run's own process writes."""

from collections.abc import Sequence
from dataclasses import dataclass

from cracktrace.core.photo_facts import PhotoFacts
from cracktrace.core.results import Crack

_LONGEST_LISTED, _WIDEST_LISTED = 20, 10


@dataclass(frozen=True, slots=True, eq=False)
class Outcome:
    """
    Attributes:
        mask_png: None for a mosaic, whose mask is written tile by tile.
        close_ups: JPEGs, by crack number.
        content_mark: Tells the inspected file from any other.
    """

    size_px: tuple[int, int]
    facts: PhotoFacts
    cracks: tuple[Crack, ...]
    mask_png: bytes | None
    preview_jpeg: bytes | None
    close_ups: dict[int, bytes]
    content_mark: str


def listed(cracks: Sequence[Crack]) -> list[Crack]:
    """Return the cracks that a report lists one by one: the longest, and the widest of the rest."""
    widest = sorted(cracks[_LONGEST_LISTED:], key=lambda crack: -crack.width_max_px)
    return [*cracks[:_LONGEST_LISTED], *sorted(widest[:_WIDEST_LISTED], key=lambda c: c.number)]


def close_up_side_px(crack: Crack) -> int:
    """Return the side of the square around its widest point that a crack's close-up shows."""
    return 2 * max(24, round(2.5 * crack.width_max_px)) + 1
