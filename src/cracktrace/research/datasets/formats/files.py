"""Reading a label file of any kind that holds shapes."""

import json
from pathlib import Path
from xml.etree import ElementTree

from cracktrace.research.datasets.formats import foreign
from cracktrace.research.datasets.formats.coco import read_coco
from cracktrace.research.datasets.formats.cvat import read_cvat
from cracktrace.research.datasets.formats.drawing import ShapeLabel, report_bad_label
from cracktrace.research.datasets.formats.foreign import ForeignFormat
from cracktrace.research.datasets.formats.label_studio import is_label_studio, read_label_studio
from cracktrace.research.datasets.formats.labelme import read_labelme
from cracktrace.research.datasets.formats.object_xml import read_object_xml
from cracktrace.research.datasets.formats.supervisely import read_supervisely
from cracktrace.research.datasets.formats.via import is_via, read_via
from cracktrace.research.datasets.formats.yolo import YoloFolders, read_yolo


def read_shape_labels(
    path: Path, yolo: YoloFolders
) -> ShapeLabel | list[ShapeLabel] | ForeignFormat:
    """Read a .json, .xml or .txt file.

    Returns:
        The drawing of a file that goes with one photo, the list of a file for many photos, or
        what else the file is.
    """
    with report_bad_label(path):
        if path.suffix.lower() == ".txt":
            return read_yolo(path, yolo.settings(path.parent).class_names)
        return _read_xml(path) if path.suffix.lower() == ".xml" else _read_json(path)


def _read_xml(path: Path) -> ShapeLabel | list[ShapeLabel] | ForeignFormat:
    root = ElementTree.parse(path).getroot()
    if root.tag == "annotations":
        return read_cvat(path, root)
    if root.tag != "annotation":
        return foreign.UNKNOWN
    if root.find("object/polygon") is None or root.find("object/segm") is not None:
        return foreign.VOC_BOXES
    return read_object_xml(path, root)


def _read_json(path: Path) -> ShapeLabel | list[ShapeLabel] | ForeignFormat:
    match content := json.loads(path.read_bytes()):
        case {"shapes": _}:
            return read_labelme(path, content)
        case {"images": _, "annotations": _}:
            return read_coco(path, content)
        case {"objects": _, "size": _}:
            return read_supervisely(path, content)
        case {"items": _, "categories": _}:
            return foreign.DATUMARO
        case {"project": _, "metadata": _}:
            return foreign.VIA_3
        case dict() if is_via(content):
            return read_via(path, content)
        case list() if is_label_studio(content):
            return list(read_label_studio(path, content))
    return foreign.UNKNOWN
