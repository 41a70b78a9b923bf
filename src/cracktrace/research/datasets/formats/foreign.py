"""Label files that cannot be read, and the export to use in their place."""

import re
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class ForeignFormat:
    name: str
    advice: str


_FROM_CVAT = "In CVAT, export as 'CVAT for images'."
_OTHERS = "Export masks, or COCO, CVAT, Label Studio, LabelMe, Supervisely, VIA or YOLO labels."

VOC_BOXES = ForeignFormat(
    "Pascal VOC or LabelMe XML without polygons",
    f"Boxes do not say where a crack runs. Export polygons or masks. {_FROM_CVAT}",
)
DATUMARO = ForeignFormat("Datumaro JSON", _FROM_CVAT)
VIA_3 = ForeignFormat("a VIA 3 project", "Export the annotations as COCO, or from VIA 2 as JSON.")
UNKNOWN = ForeignFormat("not a label format that cracktrace knows", _OTHERS)

_BY_NAME = {
    r"task-\d+-annotation-\d+-by-.*\.(png|npy)": ForeignFormat(
        "Label Studio's brush export, whose names do not say which photo they belong to",
        "In Label Studio, export as JSON, which holds the brush strokes too.",
    ),
    r"project-\d+-at-.*\.[ct]sv": ForeignFormat(
        "Label Studio's CSV export", "In Label Studio, export as JSON."
    ),
    r"via_.*\.csv": ForeignFormat("VIA's CSV export", "In VIA, export the annotations as JSON."),
    r"_annotations\.csv|.*\.tfrecord": ForeignFormat(
        "an export of boxes", "In Roboflow, export as 'COCO Segmentation'."
    ),
    r".*_gtfine_(color|labelids|instanceids)\.png": ForeignFormat("Cityscapes labels", _FROM_CVAT),
    r".*\.(npy|npz|mat)": ForeignFormat("NumPy or MATLAB arrays", "Save each mask as a PNG."),
    r".*\.(zip|7z|rar|tar|tar\.gz|tgz)": ForeignFormat("archives", "Unpack them."),
    r".*\.(ndjson|jsonl|manifest)": UNKNOWN,
}


def identify_foreign_format(path: Path) -> ForeignFormat | None:
    """Return the format that a file's name gives away, if it is one that cannot be read."""
    name = path.name.lower()
    return next((kind for pattern, kind in _BY_NAME.items() if re.fullmatch(pattern, name)), None)
