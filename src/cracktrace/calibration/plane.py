"""A rectangle of known size in a picture, which gives true sizes on its plane at any tilt."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import cv2
import numpy as np

from cracktrace.calibration.marker_fit import UNIT_SQUARE
from cracktrace.calibration.optics import Optics
from cracktrace.calibration.scale import MM_PER_PX_RANGE, Scale
from cracktrace.core.arrays import Floats
from cracktrace.core.errors import UsageError
from cracktrace.core.homography import MAX_DEPTH_RATIO, depths, frame_corners, jacobians
from cracktrace.core.lens import middle_xy
from cracktrace.core.numbers import typed_number
from cracktrace.files.lengths import typed_length_mm

_FORM = (
    "`plane` takes a rectangle's four corners in the picture and its true width and height, such "
    'as "120,80 1900,140 1850,1400 90,1320 1200x800mm"'
)
_LONGEST_TEXT = 1000
_FIGURE = r"[-+]?\d+(?:\.\d+)?"
_BETWEEN = r"[\s,;()\[\]]"
_CORNERS_AND_SIZE = re.compile(rf"{_BETWEEN}*((?:{_FIGURE}\s*%?{_BETWEEN}+){{8}})(.+)")
_BY = re.compile(r"\s*(?:[x*\N{MULTIPLICATION SIGN}]|by)\s*", re.IGNORECASE)
_SIDE_MM_RANGE = (1, 1e6)
_MIN_SIDE_PX = 20
SIDE_ORDER = "Start with the side from its first corner to its second."
_CLICK_PX = 2
# A tape's error and a lens move a rectangle's corners by this share of its size.
_SHAPE_MARGIN = 0.02
# Focusing close and stabilising change the focal length that a photo states.
_FOCAL_MARGIN = 0.1
# From an action camera's lens to a phone's telephoto.
_FOCALS_PER_DIAGONAL = np.geomspace(0.3, 2, 12)
# Where a pixel covers this many times more depth than width, cracks across the view vanish.
_MAX_FORESHORTENING = 8


@dataclass(frozen=True, slots=True)
class Plane:
    """
    Attributes:
        corners_xy: In order round the rectangle. With ``is_relative``, in shares of the sides.
        size_mm: From the first corner to the second, and from the second to the third.
    """

    corners_xy: tuple[tuple[float, float], ...]
    size_mm: tuple[float, float]
    is_relative: bool = False

    @classmethod
    def parse(cls, text: str) -> Self:
        parts = _CORNERS_AND_SIZE.fullmatch(text.strip()) if len(text) < _LONGEST_TEXT else None
        if parts is None:
            raise UsageError(f"{_FORM}; not {text[:80]!r}.")
        figures = re.findall(rf"({_FIGURE})\s*(%?)", parts[1])
        is_relative = any(percent for _, percent in figures)
        if is_relative and any(float(figure) and not percent for figure, percent in figures):
            raise UsageError("Give the corners of `plane` all in pixels or all in percent.")
        corners_xy = np.array([float(figure) for figure, _ in figures]).reshape(4, 2)
        corners_xy /= 100 if is_relative else 1
        if len(set(np.sign(_turns(corners_xy)))) > 1 or not _turns(corners_xy).all():
            raise UsageError(
                "The corners of `plane` must go round the rectangle in order, such as top left, "
                "top right, bottom right and bottom left. These cross, or lie in a line."
            )
        return cls(tuple(map(tuple, corners_xy.tolist())), _parse_size(parts[2]), is_relative)

    def scale_in(self, optics: Optics, margin: float) -> Scale | str:
        """Return the scale of a picture, or why the rectangle does not fit it."""
        size_px = optics.size_px
        corners_xy = np.array(self.corners_xy) * (size_px if self.is_relative else 1)
        if corners_xy.min() < -1 or (corners_xy > size_px).any():
            return f"A corner of `plane` lies outside its {size_px[0]} x {size_px[1]} px."
        sides_px = np.hypot(*(corners_xy - np.roll(corners_xy, 1, axis=0)).T)
        if sides_px.min() < _MIN_SIDE_PX:
            return f"A side of `plane` is under {_MIN_SIDE_PX} px long: too short."
        corners_mm = (UNIT_SQUARE - 0.5) * self.size_mm
        corners_mm[:, 1] *= np.sign(_turns(corners_xy)[0])  # Or the surface would be mirrored.

        def solve(straight_xy: Floats) -> Floats:
            to_mm = cv2.findHomography(straight_xy, corners_mm)[0]
            return np.asarray(to_mm / depths(to_mm, straight_xy).mean())

        straight_xy = corners_xy if optics.undistort is None else optics.undistort(corners_xy)
        to_mm = solve(straight_xy)
        mm_per_px = float(np.sqrt(np.prod(self.size_mm) / cv2.contourArea(corners_xy.astype("f"))))
        if not MM_PER_PX_RANGE[0] <= mm_per_px <= MM_PER_PX_RANGE[1]:
            return "The size of `plane` gives it an absurd scale."
        if doubt := _contradiction(straight_xy, self.size_mm, optics):
            return doubt
        click = _CLICK_PX / float(sides_px.min())
        worst = optics.undistort_worst_case
        return Scale(
            "plane",
            mm_per_px,
            margin + click,
            to_mm,
            margin_per_mm=click / max(self.size_mm),
            undistort=optics.undistort,
            worst_case=Scale("plane", mm_per_px, margin, solve(worst(corners_xy)), undistort=worst),
            known_xy=corners_xy,
            min_nearness=_find_reach(to_mm, size_px),
        )


def split_planes(given: str | Sequence[str]) -> tuple[Plane | None, list[tuple[str, str]]]:
    """Return the plane of all pictures, if any, and the checked text of each named photo's."""
    texts = [given] if isinstance(given, str) else list(given)
    if not all(isinstance(text, str) for text in texts):  # Ten numbers.
        texts = [" ".join(map(str, texts))]
    parts = [text.rpartition(":")[::2] for text in texts if text.strip().lower() != "none"]
    planes = [(name.strip(), text, Plane.parse(text)) for name, text in parts]
    if len(unnamed := [plane for name, _, plane in planes if not name]) > 1:
        raise UsageError('Say which photo each `plane` is in, as in "a.jpg: 120,80 ...".')
    return next(iter(unnamed), None), [(name, text) for name, text, _ in planes if name]


def _parse_size(text: str) -> tuple[float, float]:
    sides = _BY.split(text)
    if len(sides) == 1:
        sides = re.split(r"\s*[,;]\s*|\s+(?=\d)", text)
    if len(sides) != 2:
        raise UsageError(f"{_FORM}. Its size cannot be read from {text[:80]!r}.")
    if typed_number(sides[0]) is not None:  # In 1.2 x 0.8 m, the unit is that of both.
        sides[0] += re.sub(r".*\d", "", sides[1])
    width_mm, height_mm = (
        typed_length_mm(side, "A side of `plane`", _SIDE_MM_RANGE) for side in sides
    )
    return width_mm, height_mm


def _contradiction(corners_xy: Floats, size_mm: tuple[float, float], optics: Optics) -> str | None:
    """Say why no camera would see a rectangle of this shape at these corners."""
    width_mm, height_mm = size_mm
    camera = optics.size_px, optics.focal_px, optics.focal_margin
    misfit_px, swapped_px = (
        _misfit_px(tuple(corners_xy.flat), aspect, *camera)
        for aspect in (width_mm / height_mm, height_mm / width_mm)
    )
    allowed_px = 2 * _CLICK_PX + _SHAPE_MARGIN * np.sqrt(cv2.contourArea(corners_xy.astype("f")))
    if misfit_px > allowed_px and swapped_px < misfit_px / 3:
        return (
            f"The rectangle of `plane` looks like {height_mm:g} x {width_mm:g} mm, not "
            f"{width_mm:g} x {height_mm:g}. {SIDE_ORDER}"
            + ("" if optics.focal_px else " For a long lens, pass `camera`.")
        )
    if optics.focal_px and misfit_px > 3 * allowed_px:
        return (
            f"The corners of `plane` cannot be those of a rectangle of {width_mm:g} x "
            f"{height_mm:g} mm. Check them and its size."
        )
    return None


@lru_cache(maxsize=256)  # Every frame of a video asks the same.
def _misfit_px(
    figures: tuple[float, ...],
    aspect: float,
    size_px: tuple[int, int],
    focal_px: float | None,
    focal_margin: float,
) -> float:
    """Return the reprojection error of the rectangle, in the best pose of any likely camera."""
    focals_px = np.hypot(*size_px) * _FOCALS_PER_DIAGONAL
    if focal_px:
        focals_px = focal_px * (1 + _FOCAL_MARGIN + focal_margin) ** np.linspace(-1, 1, 3)
    corners_xy = np.reshape(figures, (4, 2))
    corners = np.column_stack([(UNIT_SQUARE - 0.5) * (aspect, 1), np.zeros(4)])
    errors_px = [np.inf]
    for one_px in focals_px:
        matrix = np.diag([one_px, one_px, 1])
        matrix[:2, 2] = middle_xy(size_px)
        seen = corners, corners_xy, matrix, np.zeros(4)
        for pose in zip(*cv2.solvePnPGeneric(*seen, flags=cv2.SOLVEPNP_IPPE)[1:3], strict=True):
            turn, shift = cv2.solvePnPRefineLM(*seen, *pose)
            fitted_xy = cv2.projectPoints(corners, turn, shift, *seen[2:])[0][:, 0]
            errors_px.append(np.sqrt(np.mean(np.sum((fitted_xy - corners_xy) ** 2, axis=1))))
    return float(np.nanmin(errors_px))


def _turns(corners_xy: Floats) -> Floats:
    """Return the turn at each corner: positive if clockwise."""
    sides = np.diff(corners_xy @ (1, 1j), append=complex(*corners_xy[0]))
    return np.asarray((np.roll(sides, -1) * sides.conj()).imag)


def _find_reach(to_mm: Floats, size_px: tuple[int, int]) -> float | None:
    """Return how near the surface must be to be measured, or None if all of the picture is.

    Nearness is the homography's divisor: 1 at the rectangle, and 0 at the horizon.
    """
    at_corners = depths(to_mm, frame_corners(size_px))
    if at_corners.min() > 0.5 * at_corners.max():
        return None
    nearness = at_corners.max() * np.linspace(1, 1 / MAX_DEPTH_RATIO, 200)
    middle, slope = middle_xy(size_px), to_mm[2, :2]
    line_xy = middle + np.outer(nearness - depths(to_mm, middle[None]), slope / (slope @ slope))
    most, least = np.linalg.svd(jacobians(to_mm, line_xy), compute_uv=False).T
    limit = float(nearness[most <= _MAX_FORESHORTENING * least].min(initial=1))
    return limit if limit > at_corners.min() else None
