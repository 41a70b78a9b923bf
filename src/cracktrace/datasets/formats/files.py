"""Reading a label file of any kind that holds shapes."""

import json
from pathlib import Path
from xml.etree import ElementTree

from cracktrace.datasets.formats import foreign
from cracktrace.datasets.formats.coco import coco_drawings
from cracktrace.datasets.formats.cvat import cvat_drawings
from cracktrace.datasets.formats.drawing import Drawing, reading
from cracktrace.datasets.formats.foreign import ForeignFormat
from cracktrace.datasets.formats.label_studio import is_label_studio, label_studio_drawings
from cracktrace.datasets.formats.labelme import labelme_drawing
from cracktrace.datasets.formats.object_xml import object_xml_drawing
from cracktrace.datasets.formats.supervisely import supervisely_drawing
from cracktrace.datasets.formats.via import is_via, via_drawings
from cracktrace.datasets.formats.yolo import YoloFolders, yolo_drawing


def read_drawings(path: Path, yolo: YoloFolders) -> Drawing | list[Drawing] | ForeignFormat:
    """Read a .json, .xml or .txt file.

    Returns:
        The drawing of a file that goes with one photo, the list of a file for many photos, or
        what else the file is.
    """
    with reading(path):
        if path.suffix.lower() == ".txt":
            return yolo_drawing(path, yolo.settings(path.parent).class_names)
        return _read_xml(path) if path.suffix.lower() == ".xml" else _read_json(path)


def _read_xml(path: Path) -> Drawing | list[Drawing] | ForeignFormat:
    root = ElementTree.parse(path).getroot()
    if root.tag == "annotations":
        return cvat_drawings(path, root)
    if root.tag != "annotation":
        return foreign.UNKNOWN
    if root.find("object/polygon") is None or root.find("object/segm") is not None:
        return foreign.VOC_BOXES
    return object_xml_drawing(path, root)


def _read_json(path: Path) -> Drawing | list[Drawing] | ForeignFormat:
    match content := json.loads(path.read_bytes()):
        case {"shapes": _}:
            return labelme_drawing(path, content)
        case {"images": _, "annotations": _}:
            return coco_drawings(path, content)
        case {"objects": _, "size": _}:
            return supervisely_drawing(path, content)
        case {"items": _, "categories": _}:
            return foreign.DATUMARO
        case {"project": _, "metadata": _}:
            return foreign.VIA_3
        case dict() if is_via(content):
            return via_drawings(path, content)
        case list() if is_label_studio(content):
            return list(label_studio_drawings(path, content))
    return foreign.UNKNOWN
