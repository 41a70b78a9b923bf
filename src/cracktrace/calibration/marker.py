"""Finding the marker card in a photo, and the part of the photo that the card covers."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from cracktrace.calibration.marker_fit import UNIT_SQUARE, fitted_corners, sample_card
from cracktrace.core.arrays import Floats, Grey

# The white border of our card, in sides of its black square.
CARD_MARGIN = 0.25
# Ours first. The smaller dictionaries of each size are the first codes of these.
_DICTIONARIES = (
    cv2.aruco.DICT_4X4_1000,
    cv2.aruco.DICT_5X5_1000,
    cv2.aruco.DICT_6X6_1000,
    cv2.aruco.DICT_7X7_1000,
    cv2.aruco.DICT_ARUCO_ORIGINAL,
    cv2.aruco.DICT_ARUCO_MIP_36H12,
    cv2.aruco.DICT_APRILTAG_16H5,
    cv2.aruco.DICT_APRILTAG_25H9,
    cv2.aruco.DICT_APRILTAG_36H10,
    cv2.aruco.DICT_APRILTAG_36H11,
)
_FIRST_LOOK_PX = 1600
_MIN_SIDE_PX = 40
_MAX_DISAGREEMENT = 0.1
# Beyond the paper's edge lie its shadow and tape.
_RIM = 0.07


@dataclass(frozen=True, slots=True, eq=False)
class Markers:
    """``corners_xy`` are the black square's, or None with a ``fault``. Each card has an outline.

    ``code`` is the marker's OpenCV dictionary and its number there.
    """

    corners_xy: Floats | None
    fault: str | None
    outlines_xy: list[Floats]
    code: tuple[int, int] | None = None


@dataclass(frozen=True, slots=True, eq=False)
class _Found:
    corners_xy: Floats
    scatter: float
    code: tuple[int, int]


def marker_cells(dictionary: int = _DICTIONARIES[0], number: int = 0) -> Grey:
    """Return a marker at one pixel per cell, its black border included."""
    codes = cv2.aruco.getPredefinedDictionary(dictionary)
    return np.asarray(cv2.aruco.generateImageMarker(codes, number, codes.markerSize + 2))


def find_markers(grey: Grey) -> Markers:
    found: list[_Found] = []
    for shrink in dict.fromkeys((max(1, max(grey.shape) / _FIRST_LOOK_PX), 1)):
        found = found or _detect(grey, shrink)
    outlines_xy = [_card_outline(grey, one.corners_xy) for one in found]
    if not found:
        return Markers(None, "No marker card was found. It must be whole, flat and sharp.", [])
    found.sort(key=lambda one: -cv2.contourArea(one.corners_xy.astype(np.float32)))
    largest, *others = (one.corners_xy for one in found)
    if np.hypot(*(largest - np.roll(largest, 1, axis=0)).T).min() < _MIN_SIDE_PX:
        return Markers(None, f"The marker is under {_MIN_SIDE_PX} px wide: too small.", outlines_xy)
    to_card = cv2.findHomography(largest, UNIT_SQUARE)[0]
    for corners_xy in others:
        square = cv2.perspectiveTransform(corners_xy[None], to_card).astype(np.float32)
        if abs(cv2.contourArea(square) ** 0.5 - 1) > _MAX_DISAGREEMENT:
            return Markers(None, "It shows markers of different sizes or surfaces.", outlines_xy)
    return Markers(largest, None, outlines_xy, found[0].code)


@cache
def _detector() -> cv2.aruco.ArucoDetector:
    parameters = cv2.aruco.DetectorParameters()
    parameters.minMarkerPerimeterRate = 0.02
    # Otherwise the card's own outline hides the marker, and is dropped near the photo's edge.
    parameters.minMarkerDistanceRate = 0.04
    parameters.adaptiveThreshWinSizeMax, parameters.adaptiveThreshWinSizeStep = 43, 20
    return cv2.aruco.ArucoDetector(
        list(map(cv2.aruco.getPredefinedDictionary, _DICTIONARIES)), parameters
    )


def _detect(grey: Grey, shrink: float) -> list[_Found]:
    size = [max(1, round(side / shrink)) for side in grey.shape[::-1]]
    small = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
    corners, numbers, _, kinds = _detector().detectMarkersMultiDict(small)
    fits = []
    for index, rough_xy in enumerate(corners):
        code = _DICTIONARIES[int(np.ravel(kinds)[index])], int(np.ravel(numbers)[index])
        rough_xy = (rough_xy.reshape(4, 2) + 0.5) * np.divide(grey.shape[::-1], size) - 0.5
        if (fit := fitted_corners(grey, rough_xy, marker_cells(*code))) is not None:
            fits.append(_Found(*fit, code))
    # One marker may pass for a code of another dictionary too. Its own pattern fits best.
    found: list[_Found] = []
    for one in sorted(fits, key=lambda fit: fit.scatter):
        middle = one.corners_xy.mean(axis=0).tolist()
        taken = (other.corners_xy.astype(np.float32) for other in found)
        if all(cv2.pointPolygonTest(square, middle, False) < 0 for square in taken):
            found.append(one)
    return found


def _card_outline(grey: Grey, corners_xy: Floats) -> Floats:
    """Follow the white paper out from each side. On a white wall, take our card's own border."""
    outwards, along = np.linspace(0.06, 1.6, 155), np.linspace(0.02, 0.98, 33)
    reaches = []
    for side in range(4):
        to_photo = cv2.findHomography(UNIT_SQUARE, np.roll(corners_xy, -side, axis=0))[0]
        strips = sample_card(grey, to_photo, np.dstack(np.meshgrid(along, -outwards)))
        paper = np.percentile(strips, 75, axis=1)  # Print covers less than the rest.
        white = paper[:5].max()
        is_off = (paper < 0.9 * white) & (np.roll(paper, 4) - paper > 0.06 * white)
        # The ruler's line is dark too, but paper follows it.
        stays_off = is_off & (np.maximum(np.roll(paper, -4), np.roll(paper, -7)) < 0.92 * white)
        reaches.append(_RIM + (outwards[stays_off.argmax()] if stays_off.any() else CARD_MARGIN))
    top, right, bottom, left = reaches
    outline = np.array(
        [[-left, -top], [1 + right, -top], [1 + right, 1 + bottom], [-left, 1 + bottom]]
    )
    to_photo = cv2.findHomography(UNIT_SQUARE, corners_xy)[0]
    return np.asarray(cv2.perspectiveTransform(outline[None], to_photo)[0])
