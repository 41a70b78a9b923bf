"""CVAT for images: one XML file for many photos."""

from functools import partial
from pathlib import Path
from xml.etree import ElementTree

from cracktrace.research.datasets.formats.drawing import (
    Shape,
    ShapeLabel,
    decode_run_lengths,
    parse_points,
    select_crack_tags,
)


def read_cvat(path: Path, root: ElementTree.Element) -> list[ShapeLabel]:
    if root.find("track") is not None:
        raise ValueError("it is 'CVAT for video'. Export it as 'CVAT for images'")
    class_names = tuple(name.text or "" for name in root.iterfind("meta//label/name"))
    return [
        ShapeLabel(
            path,
            "CVAT",
            _shapes(image),
            photo_name=image.attrib["name"],
            shape=(int(image.attrib["height"]), int(image.attrib["width"])),
            subset=image.get("subset", ""),
            class_names=class_names,
        )
        for image in root.iterfind("image")
    ]


def _shapes(image: ElementTree.Element) -> tuple[Shape, ...]:
    drawn = tuple(_shape(element) for element in image if element.tag != "tag")
    return drawn or select_crack_tags(element.get("label", "") for element in image)


def _shape(element: ElementTree.Element) -> Shape:
    values, name = element.attrib, element.attrib["label"]
    if element.tag in ("polygon", "polyline"):
        points_xy = parse_points([pair.split(",") for pair in values["points"].split(";")])
        return Shape(name, "line" if element.tag == "polyline" else "polygon", points_xy)
    if element.tag == "mask":
        counts = list(map(int, values["rle"].split(",")))
        shape = (int(values["height"]), int(values["width"]))
        pixels = partial(decode_run_lengths, counts, shape, by_column=False)
        return Shape(name, "pixels", parse_points([values["left"], values["top"]]), pixels)
    return Shape(name, element.tag)
