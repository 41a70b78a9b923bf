"""CVAT for images: one XML file for many photos."""

from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from cracktrace.datasets.formats.drawing import (
    Drawing,
    Shape,
    from_run_lengths,
    names_a_crack,
    points,
)


def cvat_drawings(path: Path) -> list[Drawing]:
    """Return nothing for XML of another kind, such as VOC's boxes."""
    root = ElementTree.parse(path).getroot()
    if root.tag != "annotations":
        return []
    if root.find("track") is not None:
        raise ValueError("it is 'CVAT for video'. Export it as 'CVAT for images'")
    class_names = tuple(name.text or "" for name in root.iterfind("meta//label/name"))
    return [
        Drawing(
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
    """A tag says nothing of where, but a photo that is only tagged as cracked is not crack-free."""
    drawn = [element for element in image if element.tag != "tag"]
    tagged = [element for element in image if names_a_crack(element.get("label", ""))]
    return tuple(map(_shape, drawn or tagged))


def _shape(element: ElementTree.Element) -> Shape:
    values, name = element.attrib, element.attrib["label"]
    if element.tag in ("polygon", "polyline"):
        points_xy = points([pair.split(",") for pair in values["points"].split(";")])
        return Shape(name, "line" if element.tag == "polyline" else "polygon", points_xy)
    if element.tag == "mask":
        counts = list(map(int, values["rle"].split(",")))
        shape = (int(values["height"]), int(values["width"]))
        pixels = partial(from_run_lengths, counts, shape, by_column=False)
        return Shape(name, "pixels", points([values["left"], values["top"]]), pixels)
    return Shape(name, element.tag, np.zeros((1, 2)))
