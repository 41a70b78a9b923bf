"""How the figures were made, and what they can and cannot be relied on for."""

from collections.abc import Iterator

from cracktrace.export.blocks import Block, Facts, Heading
from cracktrace.export.content.context import Report
from cracktrace.grading.defect_kinds import SEVERITIES

_SCALES = {
    "given": "It was given by the inspector, and holds only for a surface seen square on.",
    "marker": "It comes from a marker card in the photo, is corrected for tilt, and is less "
    "sure far from the card.",
    "plane": "It comes from a rectangle of known size, and is corrected for tilt. What is "
    "too far off to measure is left out.",
    "carried": "A photo without a scale of its own takes that of one which it overlaps, with "
    "a wider interval.",
    "distance": "It comes from the camera's distance and focal length, and holds only for a "
    "surface seen square on.",
    "map": "A mosaic's is measured on the ground from its coordinate system.",
    "file": "Where a file states the size of its pixels, as a microscope's does, that is its "
    "scale.",
    "reviewer": "Where the reviewer measured a known distance in a photo, that gives its scale.",
}


def describe_method(report: Report) -> Iterator[Block]:
    yield Heading("Method")
    yield Facts([(name, text) for name, text in _list_methods(report) if text], "listed")


def _list_methods(report: Report) -> Iterator[tuple[str, str]]:
    run, totals = report.run, report.totals
    finder = (
        f"Cracks were traced in the photos by a neural network (cracktrace {run.version}). It can "
        "miss faint cracks, and can take joints, stains or marks for cracks."
    )
    region = " Only a part of each photo was inspected." if run.region else ""
    yield "Detection", (finder if run.model else "Masks supplied with the photos.") + region
    yield "Scale", " ".join(text for name, text in _SCALES.items() if name in totals.scale_sources)
    if not report.is_survey:
        yield (
            "Overlaps",
            (
                "An element's photos that overlap are laid on one plane. Each stretch of crack is "
                "counted once, and measured in the photo that shows it best."
                if run.finds_overlaps
                else "They were not searched for, so a crack that shows in two photos is "
                "counted in both."
            ),
        )
        yield "Location", "The middle of a defect, from the left and top edges of its map or photo."
    yield (
        "Size",
        (
            "Length is along the centre line, with all branches. Width is the greatest "
            "opening that holds over a short stretch, without the stains and flakes beside "
            "it. The figures in brackets are a 95% interval, which includes the scale's "
            "uncertainty. A crack that reaches the edge of the photos may be longer."
        ),
    )
    yield (
        "Type",
        "Longitudinal is within 45° of the lane's direction, and transverse is the rest."
        if run.lane
        else "Longitudinal is within 30° of the element's axis, and transverse within 30° of "
        "square to it.",
    )
    for standard in dict.fromkeys(filter(None, (one.standard for one in totals.elements.values()))):
        yield (
            "Grade",
            (
                f"By the {standard.width} width, under {standard.title or standard.name}. "
                "Length is counted stretch by stretch, each in the class of its own width. "
                f"{standard.note}"
            ),
        )
    kinds = {one.kind for one in report.defects}
    yield (
        "Other defects",
        " ".join(
            f"{kind.capitalize()}: moderate is {moderate}; severe is {severe}."
            for kind, (moderate, severe) in SEVERITIES.items()
            if kind in kinds
        ),
    )
    if any(one.condition_states for one in totals.elements.values()):
        yield (
            "Quantity",
            (
                "A beam or a wall is counted foot by foot along its axis, a deck by the "
                "square foot, and columns one by one. Each takes the worst state of any "
                "defect in it, once. A moderate defect is CS2, and a severe one CS3."
            ),
        )
    if report.defects:
        yield "Priority", "It follows the grade, unless the inspector has set it."
