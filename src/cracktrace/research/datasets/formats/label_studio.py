"""Label Studio's JSON and JSON-MIN exports: one file for many photos."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

import numpy as np
from pydantic import AliasChoices, BaseModel, Field, PositiveInt

from cracktrace.core.arrays import Mask
from cracktrace.core.names import split_path
from cracktrace.research.datasets.formats.drawing import (
    UNNAMED,
    Shape,
    ShapeLabel,
    parse_points,
    select_crack_tags,
)
from cracktrace.sources.decoding import IMAGE_SUFFIXES, check_size

# Label Studio puts this before the name of every upload, and of the files that it exports.
_UPLOAD_PREFIX = re.compile(r"[0-9a-f]{8}(-|__)(?=.)")
_REMARKS = ("choices", "number", "rating", "taxonomy", "textarea")


class _Result(BaseModel):
    id: str | None = None
    type: str = ""
    value: dict[str, Any] = {}
    original_width: PositiveInt | None = None
    original_height: PositiveInt | None = None


class _TaskAnnotation(BaseModel):
    result: list[_Result] = []
    was_cancelled: bool = False
    ground_truth: bool = False


class _LabelStudioTask(BaseModel):
    data: dict[str, Any]
    annotations: list[_TaskAnnotation] = Field(
        [], validation_alias=AliasChoices("annotations", "completions")
    )


def is_label_studio(content: object) -> bool:
    match content:
        case [{"data": dict()} | {"annotation_id": _}, *_]:
            return True
    return False


def read_label_studio(path: Path, records: list[Any]) -> Iterator[ShapeLabel]:
    """A task that was skipped, or holds only a model's predictions, has no label."""
    for record in records:
        is_short = isinstance(record, dict) and "data" not in record
        task = _LabelStudioTask.model_validate(_expand_short_form(record) if is_short else record)
        done = [annotation for annotation in task.annotations if not annotation.was_cancelled]
        for annotation in [one for one in done if one.ground_truth] or done:
            yield _drawing(path, _photo_name(task.data), annotation.result)


def name_before_upload(name: str) -> str | None:
    """Return the name that a file had before Label Studio stored it, if it did."""
    file_name = unquote(split_path(name)[-1])
    prefix = _UPLOAD_PREFIX.match(file_name)
    return file_name[prefix.end() :] if prefix else None


def simplify_as_upload(name: str) -> str:
    """Label Studio turns an upload's spaces into underscores, and drops its other signs."""
    return re.sub(r"[^-\w.]", "", name.replace(" ", "_"))


def _expand_short_form(record: dict[str, Any]) -> dict[str, Any]:
    """JSON-MIN puts a task's data and its regions side by side."""
    lists = (value for value in record.values() if isinstance(value, list))
    regions = [region for regions in lists for region in regions if isinstance(region, dict)]
    results = [{**region, "value": region} for region in regions]
    is_done = bool(results or record.get("annotation_id"))
    return {"data": record, "annotations": [{"result": results}] if is_done else []}


def _photo_name(data: dict[str, Any]) -> str:
    for value in (data.get("image"), *data.values()):
        address = urlsplit(value if isinstance(value, str) else "")
        name = parse_qs(address.query).get("d", [unquote(address.path)])[0]
        if PurePosixPath(name).suffix.lower() in IMAGE_SUFFIXES:
            return name
    raise ValueError("a task names no photo")


def _drawing(path: Path, photo_name: str, results: list[_Result]) -> ShapeLabel:
    regions: dict[object, list[_Result]] = {}
    for number, result in enumerate(results):  # A region's class may be a result of its own.
        if result.original_width and result.original_height and result.type not in _REMARKS:
            regions.setdefault(result.id or number, []).append(result)
    choices = (str(choice) for result in results for choice in result.value.get("choices") or ())
    shapes = tuple(map(_shape, regions.values())) or select_crack_tags(choices)
    shape = next((_size(parts[0]) for parts in regions.values()), None)
    return ShapeLabel(path, "Label Studio", shapes, photo_name=photo_name, shape=shape)


def _size(result: _Result) -> tuple[int, int]:
    return result.original_height or 1, result.original_width or 1


def _shape(parts: list[_Result]) -> Shape:
    value = {key: item for part in parts for key, item in part.value.items()}
    names = [str(n) for key, own in value.items() if key.endswith("labels") for n in own or ()]
    name, shape = " + ".join(names) or UNNAMED, _size(parts[0])
    px_per_percent = np.array(shape[::-1]) / 100
    if "rle" in value:
        return Shape(
            name, "pixels", pixels=partial(_decode_brush, bytes(list(value["rle"])), shape)
        )
    if "points" in value:
        return Shape(name, "polygon", parse_points(value["points"]) * px_per_percent)
    if "vertices" in value:
        points_xy = parse_points([(vertex["x"], vertex["y"]) for vertex in value["vertices"]])
        return Shape(name, "polygon" if value.get("closed") else "line", points_xy * px_per_percent)
    return Shape(name, parts[0].type.removesuffix("labels") or "box")


def _decode_brush(packed: bytes, shape: tuple[int, int]) -> Mask:
    """Decode a stream of bits: a header, then runs of RGBA samples, repeated or spelt out."""
    check_size(*shape[::-1])
    position = 0

    def take(count: int) -> int:
        nonlocal position
        start, position = position, position + count
        if position > 8 * len(packed):
            raise ValueError("a brush stroke is cut short")
        number = int.from_bytes(packed[start // 8 : (position + 7) // 8])
        return number >> (-position % 8) & (1 << count) - 1

    total, sample_bits, length_bits = take(32), take(5) + 1, [take(4) + 1 for _ in range(4)]
    if total != 4 * shape[0] * shape[1] or sample_bits > 8:
        raise ValueError("a brush stroke is not of its photo's size")
    samples = bytearray()
    while len(samples) < total:
        is_repeated, length = take(1), take(length_bits[take(2)]) + 1
        if is_repeated:
            samples += bytes([take(sample_bits)]) * length
        else:
            samples += bytes(take(sample_bits) for _ in range(length))
    alpha = np.frombuffer(samples, np.uint8)[3:total:4].reshape(shape)
    return np.asarray(alpha > alpha.max() // 2)
