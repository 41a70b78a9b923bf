"""A table of boxes round what photos show, as detection sets are labelled."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from cracktrace.core.errors import UsageError
from cracktrace.core.names import Named, pair_names
from cracktrace.files.photo_rows import PHOTO_COLUMN
from cracktrace.files.spreadsheet import Row, read_rows
from cracktrace.research.datasets.formats.drawing import normalise_class
from cracktrace.research.datasets.sample import DatasetSample

_SIDES = {
    "left": "(left|xmin|x1)(px)?",
    "top": "(top|ymin|y1)(px)?",
    "right": "(right|xmax|x2)(px)?",
    "bottom": "(bottom|ymax|y2)(px)?",
}
_COLUMNS = {"photo": PHOTO_COLUMN, "kind": "kind|class|label|type|category", **_SIDES}


class Box(NamedTuple):
    """Its sides are in the upright photo's pixels."""

    kind: str
    left: int
    top: int
    right: int
    bottom: int


def read_boxes(path: Path, samples: Sequence[DatasetSample]) -> dict[DatasetSample, list[Box]]:
    """Return the boxes of each photo that has some."""
    rows = read_rows(
        path,
        _COLUMNS,
        is_header=lambda found: found == set(_COLUMNS),
        expected="the columns image, kind, left, top, right and bottom",
    )
    rows = [row for row in rows if row.text("kind")]
    pairing = pair_names(
        (
            Named(sample, sample.photo.name, sample.photo.path.parent.as_posix())
            for sample in samples
        ),
        {number: [row.text("photo")] for number, row in enumerate(rows)},
    )
    for number in (*pairing.unused, *(number for number, _ in pairing.unclear)):
        row = rows[number]
        raise UsageError(f"{row.where}: {row.text('photo')!r} names no photo, or more than one.")
    boxes = defaultdict(list)
    for sample, numbers in pairing.references.items():
        boxes[sample] = [_read_box(rows[number]) for number in numbers]
    return dict(boxes)


def _read_box(row: Row) -> Box:
    left, top, right, bottom = (round(max(0, row.parse_number(row.text(side)))) for side in _SIDES)
    if right - left < 2 or bottom - top < 2:
        raise UsageError(
            f"{row.where}: the box is empty. Give its sides in pixels from the top left corner."
        )
    return Box(normalise_class(row.text("kind")), left, top, right, bottom)
