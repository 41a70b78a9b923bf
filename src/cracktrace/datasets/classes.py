"""Whether a set's labels, taken together, leave it open which class is the crack."""

from collections.abc import Iterator, Sequence

from cracktrace.datasets.findings import Finding
from cracktrace.datasets.formats.drawing import ERASERS, Drawing, plain_class
from cracktrace.datasets.sample import Sample

# Each is the usual value of the only class.
_SAME_VALUE = {"1": "255", "65535": "255"}


def class_findings(samples: Sequence[Sample]) -> Iterator[Finding]:
    """Check the names of the classes of shapes."""
    drawings = [sample.label for sample in samples if isinstance(sample.label, Drawing)]
    if not drawings:
        return
    file_of: dict[str, str] = {}
    for drawing in drawings:
        for shape in drawing.shapes:
            if shape.class_name not in ERASERS:
                file_of.setdefault(plain_class(shape.class_name), drawing.path.name)
    declared = {plain_class(name) for names in {d.class_names for d in drawings} for name in names}
    found = _listed(file_of) or "none"
    if wanted := samples[0].rules.crack_class:
        is_all_shapes = len(drawings) == sum(sample.label is not None for sample in samples)
        for name in wanted:
            if is_all_shapes and plain_class(name) not in {*file_of, *declared}:
                yield Finding("classes", f"No label has the class {name}. They have: {found}.")
    elif len(file_of) > 1 or (file_of and "crack" in declared - set(file_of)):
        yield Finding(
            "classes",
            f"The labels have these classes: {found}. Name the cracks' with --crack-class.",
        )
    elif file_of and "crack" not in (name := next(iter(file_of))) and not name.isdigit():
        yield Finding("classes", f"The only class, {found}, is taken as the crack.", False)


def value_findings(values: Sequence[tuple[Sample, str | None]]) -> Iterator[Finding]:
    """Check the value that each two-valued mask gives its marks: one may show only a joint."""
    file_of: dict[str, tuple[str, str]] = {}
    for sample, value in values:
        if value is not None and sample.label_path is not None:
            file_of.setdefault(_SAME_VALUE.get(value, value), (value, sample.label_path.name))
    if len(file_of) > 1:
        yield Finding(
            "classes",
            f"The masks mark with several values: {_listed(dict(file_of.values()))}. "
            "Name each that is a crack with --crack-class.",
        )


def _listed(file_of: dict[str, str]) -> str:
    return ", ".join(f"{name} (in {file})" for name, file in list(file_of.items())[:40])
