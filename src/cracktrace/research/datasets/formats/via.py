"""VGG Image Annotator (VIA) 1 and 2: one JSON file for many photos, exported or as a project."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import BaseModel, TypeAdapter

from cracktrace.research.datasets.formats.drawing import (
    UNNAMED,
    Shape,
    ShapeLabel,
    names_a_crack,
    parse_points,
    select_crack_tags,
)

_CLASS_ATTRIBUTES = ("class", "label", "type", "name", "category")


class _Outline(BaseModel):
    name: str
    all_points_x: list[float] = []
    all_points_y: list[float] = []


class _Region(BaseModel):
    shape_attributes: _Outline
    region_attributes: dict[str, Any] = {}


class _Photo(BaseModel):
    filename: str
    regions: list[_Region] | dict[str, _Region]
    file_attributes: dict[str, Any] = {}

    def listed_regions(self) -> list[_Region]:
        return self.regions if isinstance(self.regions, list) else list(self.regions.values())


def is_via(content: dict[str, object]) -> bool:
    first = next(iter(content.values()), None)
    return "_via_img_metadata" in content or (isinstance(first, dict) and "regions" in first)


def read_via(path: Path, content: dict[str, object]) -> list[ShapeLabel]:
    records = content.get("_via_img_metadata", content)
    photos = TypeAdapter(dict[str, _Photo]).validate_python(records).values()
    attribute = _class_attribute(region for photo in photos for region in photo.listed_regions())
    return [
        ShapeLabel(
            path,
            "VIA",
            tuple(_shape(region, attribute) for region in photo.listed_regions())
            or select_crack_tags(map(_text, photo.file_attributes.values())),
            photo_name=photo.filename,
        )
        for photo in photos
    ]


def _class_attribute(regions: Iterable[_Region]) -> str:
    """Users name their own attributes. The class is the one that speaks of cracks, if any does."""
    ranks = (
        (not names_a_crack(_text(value)), name.casefold() not in _CLASS_ATTRIBUTES, name)
        for region in regions
        for name, value in region.region_attributes.items()
        if _text(value)
    )
    return min(ranks, default=(True, True, ""))[2]


def _text(value: object) -> str:
    if isinstance(value, dict):  # Check boxes.
        return " + ".join(name for name, is_ticked in value.items() if is_ticked)
    return str(value or "").strip()


def _shape(region: _Region, attribute: str) -> Shape:
    outline, name = region.shape_attributes, _text(region.region_attributes.get(attribute))
    if outline.name not in ("polygon", "polyline"):
        return Shape(name or UNNAMED, "box" if outline.name == "rect" else outline.name)
    points_xy = parse_points(list(zip(outline.all_points_x, outline.all_points_y, strict=True)))
    return Shape(name or UNNAMED, "line" if outline.name == "polyline" else "polygon", points_xy)
