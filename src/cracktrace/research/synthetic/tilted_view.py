"""A flat surface as a camera sees it at an angle."""

import cv2
import numpy as np

from cracktrace.core.arrays import Floats
from cracktrace.core.homography import translation

# A phone's main camera.
_FOCAL_PER_WIDTH = 0.8


def view_homography(
    surface_shape: tuple[int, ...],
    photo_shape: tuple[int, ...],
    *,
    zoom: float,
    tilt_deg: float,
    towards_deg: float = 0,
    roll_deg: float = 0,
) -> Floats:
    """Map the surface's pixels to the photo's. The two centres meet, magnified by ``zoom``."""
    focal_px = _FOCAL_PER_WIDTH * max(photo_shape[:2])
    axis = np.array([np.cos(np.radians(towards_deg)), np.sin(np.radians(towards_deg)), 0])
    turn = (
        cv2.Rodrigues(np.array([0, 0, np.radians(roll_deg)]))[0]
        @ cv2.Rodrigues(axis * np.radians(tilt_deg))[0]
    )
    centred = np.array([[1, 0, -surface_shape[1] / 2], [0, 1, -surface_shape[0] / 2], [0, 0, 1]])
    lens = np.array(
        [[focal_px, 0, photo_shape[1] / 2], [0, focal_px, photo_shape[0] / 2], [0, 0, 1]]
    )
    return np.asarray(lens @ np.column_stack([turn[:, :2], (0, 0, focal_px / zoom)]) @ centred)


def aim_at(
    centre_xy: Floats | tuple[float, float],
    photo_shape: tuple[int, ...],
    *,
    zoom: float = 1,
    tilt_deg: float = 0,
    towards_deg: float = 0,
    roll_deg: float = 0,
) -> Floats:
    """Map a surface's pixels to those of a photo that has this point of it in its middle."""
    view = view_homography(
        (0, 0),
        photo_shape,
        zoom=zoom,
        tilt_deg=tilt_deg,
        towards_deg=towards_deg,
        roll_deg=roll_deg,
    )
    return np.asarray(view @ translation(-centre_xy[0], -centre_xy[1]))


def view_tilted(canvas: Floats, homography: Floats, photo_shape: tuple[int, ...]) -> Floats:
    """Render at twice the size and average down, as a sensor's pixels gather light."""
    doubled = np.array([[2, 0, 0.5], [0, 2, 0.5], [0, 0, 1]]) @ homography
    size = (photo_shape[1], photo_shape[0])
    large = cv2.warpPerspective(
        canvas,
        doubled,
        (2 * size[0], 2 * size[1]),
        flags=cv2.INTER_LINEAR,
        borderMode=cv2.BORDER_REFLECT,
    )
    return cv2.resize(large, size, interpolation=cv2.INTER_AREA)
