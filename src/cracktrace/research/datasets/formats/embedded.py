"""Pictures inside label files."""

import io

import numpy as np
from PIL import Image

from cracktrace.core.arrays import Mask
from cracktrace.sources.decoding import check_size, decoding_errors


def decode_picture(content: bytes) -> Image.Image:
    with decoding_errors():
        image = Image.open(io.BytesIO(content), formats=("JPEG", "PNG"))
        check_size(*image.size)
        image.load()
        return image


def decode_patch(content: bytes) -> Mask:
    """Return what is drawn on a clear or black ground."""
    image = decode_picture(content)
    if image.has_transparency_data:
        return np.asarray(image.convert("RGBA"))[..., 3] > 0
    return np.asarray(image.convert("L")) > 0
