"""LabelMe: one JSON file per photo."""

import base64
import json
from functools import partial
from pathlib import Path

from PIL import Image
from pydantic import BaseModel, Field

from cracktrace.core.arrays import Mask
from cracktrace.research.datasets.formats.drawing import (
    Shape,
    ShapeLabel,
    parse_points,
    report_bad_label,
    select_crack_tags,
)
from cracktrace.research.datasets.formats.embedded import decode_patch, decode_picture


class _Shape(BaseModel, coerce_numbers_to_str=True):
    label: str
    points: list[tuple[float, float]]
    shape_type: str | None = None
    mask: str | None = None


class _LabelMeFile(BaseModel):
    shapes: list[_Shape]
    flags: dict[str, object] | None = None
    photo_name: str | None = Field(None, alias="imagePath")
    photo: str | None = Field(None, alias="imageData")
    height_px: int | None = Field(None, alias="imageHeight")
    width_px: int | None = Field(None, alias="imageWidth")


def read_labelme(path: Path, content: object) -> ShapeLabel:
    file = _LabelMeFile.model_validate(content)
    flags = file.flags or {}
    return ShapeLabel(
        path,
        "LabelMe",
        tuple(map(_shape, file.shapes)) or select_crack_tags(name for name in flags if flags[name]),
        photo_name=file.photo_name or "",
        shape=(file.height_px, file.width_px) if file.height_px and file.width_px else None,
        holds_photo=bool(file.photo),
    )


def read_embedded_photo(path: Path) -> Image.Image:
    with report_bad_label(path):
        return decode_picture(base64.b64decode(json.loads(path.read_bytes())["imageData"]))


def _shape(shape: _Shape) -> Shape:
    kind = shape.shape_type or "polygon"
    if shape.mask:
        return Shape(shape.label, "pixels", parse_points(shape.points), partial(_patch, shape.mask))
    return Shape(shape.label, "line" if kind == "linestrip" else kind, parse_points(shape.points))


def _patch(text: str) -> Mask:
    return decode_patch(base64.b64decode(text))
