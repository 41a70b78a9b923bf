"""A camera's thumbnail, which still shows the whole view after a program has cropped the photo."""

from contextlib import suppress
from io import BytesIO

import cv2
import numpy as np
from PIL import ExifTags, Image

from cracktrace.core.arrays import Floats, Grey, Rgb

_SIDE_PX, _MAX_SIDE_PX = 64, 2048
# Of their detail. A crop by a twentieth of each side falls below this.
_MIN_CORRELATION = 0.7


def differs_from_thumbnail(rgb: Rgb, header: Image.Image) -> bool:
    """Say whether there is a thumbnail, and it shows another view whichever way it is turned."""
    thumbnail = _read_thumbnail(header)
    if thumbnail is None:
        return False
    height_px, width_px = rgb.shape[:2]
    detail = _detail(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY))
    for turns in range(4):
        turned = np.rot90(thumbnail, turns)
        # Bars fill a thumbnail of another shape than its photo.
        fit = min(turned.shape[0] / height_px, turned.shape[1] / width_px)
        top, left = np.rint((turned.shape - fit * np.array(rgb.shape[:2])) / 2).astype(int)
        view = turned[top : turned.shape[0] - top, left : turned.shape[1] - left]
        if view.size and np.vdot(_detail(view), detail) > _MIN_CORRELATION:
            return False
    return True


def _read_thumbnail(header: Image.Image) -> Grey | None:
    with suppress(Exception):  # It is missing or damaged, and Pillow raises many types.
        tags = header.getexif().get_ifd(ExifTags.IFD.IFD1)
        data = header.info["exif"].removeprefix(b"Exif\0\0")[tags[ExifTags.Base.JpegIFOffset] :]
        with Image.open(BytesIO(data), formats=["JPEG"]) as image:
            return np.asarray(image.convert("L")) if max(image.size) <= _MAX_SIDE_PX else None
    return None


def _detail(grey: Grey) -> Floats:
    """Return the picture without its shading, which a crop would share, as a unit vector."""
    small = cv2.resize(grey, (_SIDE_PX, _SIDE_PX), interpolation=cv2.INTER_AREA).astype(np.float32)
    detail = (small - cv2.GaussianBlur(small, (0, 0), 2))[2:-2, 2:-2]
    return np.asarray(detail / max(float(np.linalg.norm(detail)), 1e-6))
