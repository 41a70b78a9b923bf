"""Every crack in a mask, traced and measured."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from cracktrace.core.arrays import Floats, Mask
from cracktrace.core.cracks import Branch, Flag, Tracing
from cracktrace.core.outline import Outline, split_pixels
from cracktrace.core.pieces import list_piece_pixels
from cracktrace.core.polylines import length_px, pixels_under
from cracktrace.core.readings import LocalScale, summarise_widths
from cracktrace.core.skeleton import half_widths_px, thin, without_pinholes
from cracktrace.geometry.centre_line import centre_line
from cracktrace.geometry.course import course_of
from cracktrace.geometry.graph import trace_skeleton
from cracktrace.geometry.width import admit_narrower


@dataclass(frozen=True, slots=True, eq=False)
class Piece:
    """One connected piece of a mask."""

    lines_xy: list[Floats]
    mask_widths_px: list[Floats]
    leaves_photo: bool
    outline: Outline


def trace_pieces(mask: Mask, hidden: Mask | None = None) -> list[Piece]:
    """A piece that reaches the ``hidden`` part of the photo counts as leaving it."""
    if not mask.any():
        return []
    solid = without_pinholes(mask)
    pixels, half_width_px = list_piece_pixels(solid), half_widths_px(solid)
    leaves_photo = pixels.find_touching_border(mask.shape)
    if hidden is not None:
        beside = cv2.dilate(hidden.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
        leaves_photo |= pixels.select(beside[pixels.at]).count_pixels() > 0
    own, places = pixels.select(mask[pixels.at]), np.ravel_multi_index(pixels.at, mask.shape)
    outlines, pieces = split_pixels(own.pixels_xy, own.owners), dict[int, Piece]()
    for path in trace_skeleton(thin(solid), half_width_px):
        label = int(pixels.owners[places.searchsorted(path.pixels_xy[0] @ (1, mask.shape[1]))])
        line_xy = centre_line(path, solid, half_width_px)
        piece = pieces.setdefault(label, Piece([], [], bool(leaves_photo[label]), outlines[label]))
        piece.lines_xy.append(line_xy)
        piece.mask_widths_px.append(2 * half_width_px[pixels_under(line_xy, mask.shape)].clip(0.5))
    return list(pieces.values())


def build_crack(
    branches: Sequence[Branch], *, leaves_photo: bool, local_scale: LocalScale | None = None
) -> Tracing:
    """Return the crack, unnumbered."""
    lines_xy = [branch.points_xy for branch in branches]
    direction_deg, is_pattern = course_of(lines_xy)
    crack = Tracing(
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


def number_cracks(
    found: Iterable[tuple[Tracing, Outline]],
) -> tuple[tuple[Tracing, ...], dict[int, Outline]]:
    """Number the cracks from the longest, and return them with their outlines by number."""
    ordered = dict(enumerate(sorted(found, key=lambda pair: -pair[0].length_px), start=1))
    tracings = tuple(replace(tracing, number=number) for number, (tracing, _) in ordered.items())
    return tracings, {number: outline for number, (_, outline) in ordered.items()}
