"""Supervisely: one JSON file per photo, in a folder named ann."""

import base64
import zlib
from functools import partial
from pathlib import Path

from pydantic import BaseModel, Field, PositiveInt

from cracktrace.core.arrays import Mask
from cracktrace.research.datasets.formats.drawing import (
    Shape,
    ShapeLabel,
    parse_points,
    select_crack_tags,
)
from cracktrace.research.datasets.formats.embedded import decode_patch

_MAX_BITMAP_BYTES = 2**28


class _Points(BaseModel):
    exterior: list[tuple[float, float]] = []
    interior: list[list[tuple[float, float]]] = []


class _Bitmap(BaseModel):
    data: str
    origin: tuple[int, int]


class _Object(BaseModel, coerce_numbers_to_str=True):
    class_name: str = Field(alias="classTitle")
    kind: str = Field("polygon", alias="geometryType")
    points: _Points | None = None
    bitmap: _Bitmap | None = None


class _Size(BaseModel):
    height: PositiveInt
    width: PositiveInt


class _Tag(BaseModel):
    name: str


class _SuperviselyFile(BaseModel):
    size: _Size
    objects: list[_Object]
    tags: list[_Tag | str] = []


def read_supervisely(path: Path, content: object) -> ShapeLabel:
    file = _SuperviselyFile.model_validate(content)
    tags = select_crack_tags(tag if isinstance(tag, str) else tag.name for tag in file.tags)
    shapes = tuple(map(_shape, file.objects)) or tags
    return ShapeLabel(path, "Supervisely", shapes, shape=(file.size.height, file.size.width))


def _shape(one: _Object) -> Shape:
    if one.bitmap is not None:
        pixels = partial(_decode_bitmap, one.bitmap.data)
        return Shape(one.class_name, "pixels", parse_points(one.bitmap.origin), pixels)
    if one.points is None or one.kind not in ("polygon", "line"):
        return Shape(one.class_name, one.kind)
    holes_xy = tuple(map(parse_points, filter(None, one.points.interior)))
    return Shape(one.class_name, one.kind, parse_points(one.points.exterior), holes_xy=holes_xy)


def _decode_bitmap(text: str) -> Mask:
    content = base64.b64decode(text)
    if not content.startswith(b"\x89PNG"):  # Most versions compress the PNG once more.
        content = zlib.decompressobj().decompress(content, _MAX_BITMAP_BYTES)
    return decode_patch(content)
