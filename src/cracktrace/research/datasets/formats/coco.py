"""COCO: one JSON file for many photos, with polygons or run lengths."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from pycocotools import mask as coco_mask
from pydantic import BaseModel, PositiveInt

from cracktrace.core.arrays import Mask
from cracktrace.research.datasets.formats.drawing import (
    UNNAMED,
    Shape,
    ShapeLabel,
    decode_run_lengths,
    parse_points,
)
from cracktrace.sources.decoding import check_size


class _Record(BaseModel, coerce_numbers_to_str=True):
    """Tools write an id as a number in one place and as text in another."""


class _Image(_Record):
    id: str
    file_name: str
    height: int | None = None
    width: int | None = None


class _Category(_Record):
    id: str
    name: str


class _RunLengths(BaseModel):
    size: tuple[PositiveInt, PositiveInt]
    counts: list[int] | str


class _Annotation(_Record):
    image_id: str
    category_id: str | None = None
    segments_info: list[object] | None = None
    segmentation: list[list[float]] | list[float] | _RunLengths | None = None


class _CocoFile(BaseModel):
    images: list[_Image]
    annotations: list[_Annotation]
    categories: list[_Category] = []


def read_coco(path: Path, content: object) -> list[ShapeLabel]:
    file = _CocoFile.model_validate(content)
    names = {category.id: category.name for category in file.categories}
    images = {image.id: image for image in file.images}
    if len(images) < len(file.images):
        raise ValueError("two images have the same id")
    shapes: dict[str, list[Shape]] = defaultdict(list)
    for annotation in file.annotations:
        if annotation.image_id not in images:
            raise ValueError(f"an annotation is for image {annotation.image_id}, which it lacks")
        if annotation.segments_info is not None:
            raise ValueError("it is COCO's panoptic form. Export it as COCO instances")
        name = names.get(annotation.category_id or "", annotation.category_id) or UNNAMED
        shapes[annotation.image_id] += _shapes(name, annotation, images[annotation.image_id])
    class_names = tuple(names.values())
    return [
        ShapeLabel(
            path,
            "COCO",
            tuple(shapes[image.id]),
            photo_name=image.file_name,
            shape=(image.height, image.width) if image.height and image.width else None,
            subset=path.stem.removeprefix("instances_"),
            class_names=class_names,
        )
        for image in file.images
    ]


def _shapes(name: str, annotation: _Annotation, image: _Image) -> Iterator[Shape]:
    outlines = annotation.segmentation
    if isinstance(outlines, _RunLengths):
        if image.height and outlines.size != (image.height, image.width):
            raise ValueError(f"a mask of {image.file_name} is not of that image's size")
        yield Shape(name, "pixels", pixels=partial(_decode_mask, outlines))
    elif not outlines or not any(outlines):
        yield Shape(name, "box")
    else:
        nested = [outline for outline in outlines if isinstance(outline, list) and outline]
        for points_xy in map(parse_points, nested) if nested else [parse_points(outlines)]:
            if points_xy.max() <= 1 and (points_xy % 1).any():
                raise ValueError(f"a polygon of {image.file_name} is in shares, not in pixels")
            yield Shape(name, "polygon", points_xy)


def _decode_mask(runs: _RunLengths) -> Mask:
    if isinstance(runs.counts, list):
        return decode_run_lengths(runs.counts, runs.size, by_column=True)
    check_size(*runs.size[::-1])
    packed = {"size": list(runs.size), "counts": runs.counts.encode()}
    pixels = coco_mask.decode(packed)
    # Runs that stop short leave the rest of the array unset, without an error.
    if pixels.max() > 1 or coco_mask.encode(pixels)["counts"] != packed["counts"]:
        raise ValueError("a mask's run lengths do not add up to its size")
    return np.ascontiguousarray(pixels, bool)
