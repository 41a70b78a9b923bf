"""Whether a set's labels, taken together, leave it open which class is the crack."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from cracktrace.research.datasets.findings import DatasetFinding
from cracktrace.research.datasets.formats.drawing import (
    ERASERS,
    ShapeLabel,
    names_a_crack,
    normalise_class,
)
from cracktrace.research.datasets.sample import DatasetSample

# Masks with one class usually give it one of these values.
_SAME_VALUE = {"1": "255", "65535": "255"}
_VALUE = re.compile(r"\d+|#[0-9a-f]{6}")


def check_classes(samples: Sequence[DatasetSample]) -> Iterator[DatasetFinding]:
    """Check the names of the classes of shapes, and those asked for in masks."""
    drawings = [sample.label for sample in samples if isinstance(sample.label, ShapeLabel)]
    maps = list(dict.fromkeys(filter(None, (sample.class_map for sample in samples))))
    if not drawings and not maps:
        return
    file_of: dict[str, str] = {}
    for drawing in drawings:
        for shape in drawing.shapes:
            if shape.class_name not in ERASERS:
                file_of.setdefault(normalise_class(shape.class_name), drawing.path.name)
    declared = {
        normalise_class(name) for names in {d.class_names for d in drawings} for name in names
    }
    mapped = {name: one.path.name for one in maps for name in one.classes}
    declared.update(mapped)
    found = _list_classes(file_of or mapped) or "none"
    if wanted := samples[0].rules.crack_class:
        has_pictures = any(isinstance(sample.label, Path) for sample in samples)
        for name in map(normalise_class, wanted):
            if name not in {*file_of, *declared} and not (has_pictures and _VALUE.fullmatch(name)):
                yield DatasetFinding(
                    "classes", f"No label has the class {name}. They have: {found}."
                )
    elif len(file_of) > 1:
        message = f"The labels have these classes: {found}. Name the cracks' with `crack_class`."
        yield DatasetFinding("classes", message)
    elif file_of and not names_a_crack(name := next(iter(file_of))) and name != "0":
        is_open = "crack" in name or any(map(names_a_crack, declared))
        ending = (
            "If it is the crack, say so with `crack_class`."
            if is_open
            else "It is taken as the crack."
        )
        yield DatasetFinding(
            "classes", f"The only class that is drawn is {found}. {ending}", is_open
        )


def check_mask_values(
    values: Sequence[tuple[DatasetSample, str | None]],
) -> Iterator[DatasetFinding]:
    """Check the value that each two-valued mask gives its marks: one may show only a joint."""
    file_of: dict[str, str] = {}
    for sample, value in values:
        if value is not None and sample.label_path is not None:
            file_of.setdefault(value, sample.label_path.name)
    if len({_SAME_VALUE.get(value, value) for value in file_of}) > 1:
        yield DatasetFinding(
            "classes",
            f"The masks mark with several values: {_list_classes(file_of)}. "
            "Name each that is a crack with `crack_class`.",
        )


def _list_classes(file_of: dict[str, str]) -> str:
    return ", ".join(f"{name} (in {file})" for name, file in list(file_of.items())[:40])
