"""One XML file of objects per photo: Roboflow's Pascal VOC, and CVAT's or MIT's LabelMe."""

from pathlib import Path
from xml.etree.ElementTree import Element

from cracktrace.research.datasets.formats.drawing import UNNAMED, Shape, ShapeLabel, parse_points


def read_object_xml(path: Path, root: Element) -> ShapeLabel:
    objects = (one for one in root.iterfind("object") if one.findtext("deleted", "").strip() != "1")
    height = int(root.findtext("size/height") or root.findtext("imagesize/nrows") or 0)
    width = int(root.findtext("size/width") or root.findtext("imagesize/ncols") or 0)
    return ShapeLabel(
        path,
        "XML polygons",
        tuple(map(_shape, objects)),
        photo_name=root.findtext("filename", "").strip(),
        shape=(height, width) if height and width else None,
    )


def _shape(element: Element) -> Shape:
    name, polygon = element.findtext("name", "").strip() or UNNAMED, element.find("polygon")
    if polygon is None or element.findtext("type", "").strip() == "bounding_box":
        return Shape(name, "box")
    # They are <pt><x/><y/></pt>, or <x1/><y1/><x2/> and so on.
    numbers = [one.text for one in polygon.iter() if one.tag.rstrip("0123456789") in ("x", "y")]
    return Shape(name, "polygon", parse_points(numbers))
