"""Every crack in a mask, traced and measured."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from cracktrace.core.arrays import Floats, Grey, Mask
from cracktrace.core.polylines import length_px, pixels_under
from cracktrace.core.readings import LocalScale, summarise_widths
from cracktrace.core.results import Branch, Crack, Flag
from cracktrace.geometry.centre_line import centre_line
from cracktrace.geometry.course import course_of
from cracktrace.geometry.graph import trace_skeleton
from cracktrace.geometry.skeleton import half_widths_px, thin, without_pinholes
from cracktrace.geometry.width import Gauge, Support, admit_narrower, read_widths


@dataclass(frozen=True, slots=True, eq=False)
class Piece:
    """One connected piece of a mask. ``inside_xy`` is a pixel of it, or of a flaw filled in it."""

    lines_xy: list[Floats]
    mask_widths_px: list[Floats]
    leaves_photo: bool
    inside_xy: tuple[int, int]

    def measure(self, grey: Grey, gauge: Gauge, support: Support | None = None) -> list[Branch]:
        return read_widths(grey, self.lines_xy, self.mask_widths_px, gauge, support)


def trace_pieces(mask: Mask, hidden: Mask | None = None) -> list[Piece]:
    """A piece that reaches the ``hidden`` part of the photo counts as leaving it."""
    if not mask.any():
        return []
    solid = without_pinholes(mask)
    _, labels = cv2.connectedComponents(solid.view(np.uint8), connectivity=8)
    at_border = set(np.concatenate([labels[[0, -1]].ravel(), labels[:, [0, -1]].ravel()]).tolist())
    if hidden is not None:
        beside = cv2.dilate(hidden.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
        at_border.update(labels[beside & solid].tolist())
    half_width_px = half_widths_px(solid)
    pieces: dict[int, Piece] = {}
    for path in trace_skeleton(thin(solid), half_width_px):
        x, y = path.pixels_xy[0].tolist()
        label, line_xy = int(labels[y, x]), centre_line(path, solid, half_width_px)
        piece = pieces.setdefault(label, Piece([], [], label in at_border, (x, y)))
        piece.lines_xy.append(line_xy)
        piece.mask_widths_px.append(2 * half_width_px[pixels_under(line_xy, mask.shape)].clip(0.5))
    return list(pieces.values())


def build_crack(
    branches: Sequence[Branch], *, leaves_photo: bool, local_scale: LocalScale | None = None
) -> Crack:
    """Return the crack, unnumbered."""
    lines_xy = [branch.points_xy for branch in branches]
    direction_deg, is_pattern = course_of(lines_xy)
    crack = Crack(
        number=0,
        branches=tuple(admit_narrower(branches)),
        length_px=sum(map(length_px, lines_xy)),
        width_mean=None,
        width_max=None,
        width_doubtful=None,
        direction_deg=direction_deg,
        is_pattern=is_pattern,
        flags=(Flag.LEAVES_PHOTO,) if leaves_photo else (),
    )
    return summarise_widths(crack, local_scale)


def number_cracks(cracks: Iterable[Crack]) -> tuple[Crack, ...]:
    ordered = sorted(cracks, key=lambda crack: -crack.length_px)
    return tuple(replace(crack, number=number) for number, crack in enumerate(ordered, start=1))
