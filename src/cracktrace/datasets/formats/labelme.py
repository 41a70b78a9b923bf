"""LabelMe: one JSON file per photo."""

import base64
import io
import json
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from pydantic import BaseModel, Field

from cracktrace.core.arrays import Mask
from cracktrace.datasets.formats.drawing import Drawing, Shape, points, reading
from cracktrace.sources.decoding import check_size, decoding_errors


class _Shape(BaseModel, coerce_numbers_to_str=True):
    label: str
    points: list[tuple[float, float]]
    shape_type: str | None = None
    mask: str | None = None


class _File(BaseModel):
    shapes: list[_Shape]
    photo_name: str | None = Field(None, alias="imagePath")
    photo: str | None = Field(None, alias="imageData")
    height_px: int | None = Field(None, alias="imageHeight")
    width_px: int | None = Field(None, alias="imageWidth")


def labelme_drawing(path: Path, content: object) -> Drawing:
    file = _File.model_validate(content)
    return Drawing(
        path,
        "LabelMe",
        tuple(map(_shape, file.shapes)),
        photo_name=file.photo_name or "",
        shape=(file.height_px, file.width_px) if file.height_px and file.width_px else None,
        holds_photo=bool(file.photo),
    )


def embedded_photo(path: Path) -> Image.Image:
    with reading(path):
        return _picture(json.loads(path.read_bytes())["imageData"])


def _shape(shape: _Shape) -> Shape:
    kind = shape.shape_type or "polygon"
    if shape.mask:
        return Shape(shape.label, "pixels", points(shape.points), partial(_patch, shape.mask))
    return Shape(shape.label, "line" if kind == "linestrip" else kind, points(shape.points))


def _patch(text: str) -> Mask:
    return np.asarray(_picture(text).convert("L")) > 0


def _picture(text: str) -> Image.Image:
    with decoding_errors():
        image = Image.open(io.BytesIO(base64.b64decode(text)), formats=("JPEG", "PNG"))
        check_size(*image.size)
        image.load()
        return image
