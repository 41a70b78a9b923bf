"""Why a label that shows no crack may be wrong."""

from collections.abc import Sequence

from cracktrace.core.wording import counted, first_few
from cracktrace.research.datasets.formats.drawing import ShapeLabel
from cracktrace.research.datasets.sample import DatasetSample

_KEEP_LINES_AND_BRUSHES = ("LabelMe", "CVAT", "Label Studio", "Supervisely", "VIA")


def explain_empty_label(sample: DatasetSample) -> str:
    label = sample.label
    name = label.format_name if isinstance(label, ShapeLabel) else "masks"
    if name in _KEEP_LINES_AND_BRUSHES:
        return "That is wrong if a photo has not been labelled yet."
    return (
        "That is wrong if a photo has not been labelled yet, or if its cracks were drawn as lines, "
        f"which an export as {name} may drop: then export in the labelling tool's own format."
    )


def describe_empty_labels(empty: Sequence[DatasetSample], total: int) -> str:
    names = first_few([sample.photo.name for sample in empty], 5)
    doubts = " ".join(dict.fromkeys(map(explain_empty_label, empty)))
    return (
        f"Counted as crack-free, because the label shows no crack: {len(empty):,} of "
        f"{counted(total, 'photo')} ({names}). {doubts}"
    )
