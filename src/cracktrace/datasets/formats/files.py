"""Reading a label file of any kind that holds shapes."""

import json
from pathlib import Path

from cracktrace.datasets.formats.coco import coco_drawings
from cracktrace.datasets.formats.cvat import cvat_drawings
from cracktrace.datasets.formats.drawing import Drawing, reading
from cracktrace.datasets.formats.labelme import labelme_drawing
from cracktrace.datasets.formats.yolo import YoloFolders, yolo_drawing


def read_drawings(path: Path, yolo: YoloFolders) -> list[Drawing]:
    """Return the drawings in a .json, .xml or .txt file; none if it is a file of another kind."""
    with reading(path):
        if path.suffix.lower() == ".txt":
            return [yolo_drawing(path, yolo.settings(path.parent).class_names)]
        if path.suffix.lower() == ".xml":
            return cvat_drawings(path)
        match content := json.loads(path.read_bytes()):
            case {"shapes": _}:
                return [labelme_drawing(path, content)]
            case {"images": _, "annotations": _}:
                return coco_drawings(path, content)
        return []
