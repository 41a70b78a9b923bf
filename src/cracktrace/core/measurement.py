"""All that is stored of one photo. Workers return it, and only the run's own process writes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from cracktrace.core.cracks import AnyTracing, Tracing
from cracktrace.core.faint_lines import FaintLine
from cracktrace.core.findings import Finding
from cracktrace.core.outline import Outline
from cracktrace.core.photo_facts import PhotoFacts

PREVIEW_PX, CRACK_FREE_PREVIEW_PX = 1400, 640
_LONGEST_LISTED, _WIDEST_LISTED = 20, 10


class CloseUps(NamedTuple):
    """JPEGs of a crack at its greatest reliable width or its middle, and at its doubtful width."""

    sound: bytes | None = None
    doubtful: bytes | None = None


class StoredCloseUp(NamedTuple):
    """``side_px`` is that of the square of the photo that it shows."""

    jpeg: bytes
    middle_xy: tuple[float, float]
    side_px: int


@dataclass(frozen=True, slots=True, eq=False)
class Measurement:
    """All that was found in one picture. Outlines and close-ups go by the cracks' numbers.

    ``content_mark`` tells the inspected file from any other. ``features`` are those by which it
    is registered, as they are stored.
    """

    size_px: tuple[int, int]
    facts: PhotoFacts
    tracings: tuple[Tracing, ...]
    outlines: dict[int, Outline]
    preview_jpeg: bytes | None = None
    close_ups: dict[int, CloseUps] = field(default_factory=dict)
    content_mark: str | None = None
    features: bytes | None = None
    faint_lines: Sequence[FaintLine] = ()
    findings: Sequence[Finding] = ()


def select_listed(cracks: Sequence[AnyTracing]) -> list[AnyTracing]:
    """Return the cracks that a report lists one by one: the longest, and the widest of the rest."""
    rest = cracks[_LONGEST_LISTED:]
    widest = {
        *sorted(rest, key=lambda crack: -(crack.width_max_px or 0))[:_WIDEST_LISTED],
        *sorted((c for c in rest if c.width_doubtful), key=_doubtful_px)[-_WIDEST_LISTED:],
    }
    return [*cracks[:_LONGEST_LISTED], *(crack for crack in rest if crack in widest)]


def close_up_side_px(width_px: float | None) -> int:
    """Return the side of the square that a close-up shows."""
    return 2 * max(24, round(2.5 * (width_px or 0))) + 1


def doubtful_side_px(width_px: float) -> int:
    """To tell a crack from a joint or a mark, one needs to see more around it."""
    return max(161, close_up_side_px(width_px))


def _doubtful_px(crack: Tracing) -> float:
    return crack.width_doubtful.px if crack.width_doubtful else 0
