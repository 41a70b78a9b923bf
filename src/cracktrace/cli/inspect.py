"""cracktrace inspect and cracktrace demo."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from cracktrace.cli.options import ReportFlags
from cracktrace.cli.terminal import aligned, progress_shown, say
from cracktrace.core.wording import counted, first_few

if TYPE_CHECKING:
    from cracktrace.batch.run import Summary
    from cracktrace.export.totals import Totals

Options = Annotated[
    ReportFlags | None, Parameter(name="*", group="Scale, grades, roads and report")
]

_FAILURES_SHOWN = 10


def inspect(
    inputs: Annotated[list[Path], Parameter(name="INPUT")],
    /,
    *,
    out: Path,
    options: Options = None,
    model: Path | None = None,
    masks: Path | None = None,
    sensitivity: str | None = None,
    roi: str | None = None,
    frame_step: int | None = None,
    overlaps: Annotated[bool | None, Parameter(negative="--no-overlaps")] = None,
    workers: int | None = None,
    ray: str | None = None,
    overwrite: bool = False,
    previous: Path | None = None,
) -> int:
    """Find, measure and grade cracks, and write a report. The same command resumes a stopped run.

    Args:
        inputs: Photos, videos and orthomosaics, and folders to search for them.
        out: The results folder. Its set-up stays, but for the options that are given.
        model: A model.onnx from `cracktrace train`, in place of the bundled model.
        masks: Measure the masks in this folder, paired with the photos by name.
        sensitivity: From 0 to 1; at first 0.5. Higher finds more faint cracks, and false ones.
        roi: Inspect only this part of each photo or frame: left,top,right,bottom, or a polygon's
            x,y,x,y,..., in pixels or percent; or `none`.
        frame_step: Inspect every Nth frame of a video. By default, frames are chosen by distance
            on a road, and by their overlap on a structure.
        overlaps: Find the photos of an element that overlap, and count their cracks once.
        workers: How many processes to use. The default is one per core.
        ray: The address of a Ray cluster to run on, or `local`.
        overwrite: Leave out the photos that the folder holds, but that are not among the inputs.
        previous: The last visit's results, to start from and to compare with.
    """
    from cracktrace.batch.run import inspect_files
    from cracktrace.segment.segmenter import checked_sensitivity

    with progress_shown("Inspecting") as progress:
        summary = inspect_files(
            inputs,
            out,
            model=model,
            masks=masks,
            sensitivity=None if sensitivity is None else checked_sensitivity(sensitivity),
            roi=roi,
            frame_step=frame_step,
            overlaps=overlaps,
            workers=workers,
            ray=ray,
            overwrite=overwrite,
            previous=previous,
            progress=progress,
            warn=say,
            **asdict(options) if options else {},
        )
    tell(summary, out)
    return 1 if summary.failed or summary.totals.locked else 0


def demo(*, out: Path = Path("cracktrace-demo")) -> int:
    """Inspect a rendered wall in overlapping photos, compare a second visit, and rate a road.

    Args:
        out: The results folder. The rendered photos and the second visit go into it too.
    """
    from cracktrace.demo.drive import DRIVE, run_drive
    from cracktrace.demo.job import run_demo
    from cracktrace.demo.visit import run_second_visit
    from cracktrace.results.folder import REPORT

    summary, comparison = run_demo(out)
    say(aligned(comparison))
    tell(summary, out)
    say(f"For Word: {(out / 'report.docx').absolute()}")
    changes, truth = run_second_visit(out)
    say(f"\nA year later:\n{aligned(truth)}")
    say(f"Its report: {(out / 'second-visit' / REPORT).absolute()}")
    say(f"Report of changes: {changes.folder / REPORT}")
    say(f"\nA drive:\n{aligned(run_drive(out))}")
    say(f"Report of the road: {(out / DRIVE / REPORT).absolute()}")
    return 0


def tell(summary: "Summary", out: Path) -> None:
    from cracktrace.export.units import Units
    from cracktrace.results.folder import REPORT, SECTIONS_CSV

    totals, amounts, run = summary.totals, summary.totals.quantities, summary.run
    if summary.reused:
        say(f"Kept the results of {counted(summary.reused, 'photo')} from before.")
    if totals.inspected:
        found = f"{counted(amounts.open.cracks, 'crack')} in {counted(totals.cracked, 'photo')}"
        found = (
            found
            if amounts.open.cracks
            else "no crack that counts"
            if totals.cracks
            else "no cracks"
        )
        say(f"Inspected {counted(totals.inspected, 'photo')} and found {found}.")
    _tell_overlaps(totals)
    if amounts.widest is not None:
        crack, name = amounts.widest.figures, amounts.widest.photo.name
        grade = f", {crack.grade}" if crack.grade else ""
        width = Units(run.shown_units).with_interval(crack.width_max)
        say(f"Greatest width: {width}{grade}, in {name}.")
        if totals.mm_per_px is None and not run.assessor.scaling.is_asked_for:
            wanted = "millimetres and grades" if run.standard else "millimetres"
            say(
                f"Sizes are in pixels. For {wanted}, pass --mm-per-px, --marker-mm or --distance-m."
            )
    if amounts.sealed.cracks:
        say(f"Counted apart: {counted(amounts.sealed.cracks, 'sealed crack')}.")
    if amounts.doubtful.cracks:
        say(f"Not counted until reviewed: {counted(amounts.doubtful.cracks, 'doubtful crack')}.")
    if totals.to_check:
        say(f"To check, as the report shows: {counted(totals.to_check, 'doubtful width')}.")
    for count, name, note in totals.notes.values():
        say(f"Warning for {name}{f' and {count - 1:,} more' if count > 1 else ''}: {note}")
    if run.section_m is not None:
        say(f"Road sections: {(out / SECTIONS_CSV).absolute()}")
    elif totals.has_positions and totals.inspected > 9:
        say("The photos have GPS positions. If they are of a road, --section-m 100 gives sections.")
    if summary.failed:
        say(f"{counted(len(summary.failed), 'file')} failed; images.csv lists every cause:")
        for image in summary.failed[:_FAILURES_SHOWN]:
            say(f"  {image.name}: {image.error}")
    if totals.awaiting_review:
        say(f"The report is a draft. Still to review: {counted(totals.awaiting_review, 'crack')}.")
    say(f"Report: {(out / REPORT).absolute()}")


def _tell_overlaps(totals: "Totals") -> None:
    elements = [element for element in totals.elements.values() if not element.is_road]
    if groups := [group for element in elements for group in element.groups]:
        photos = counted(sum(len(group.photos) for group in groups), "overlapping photo")
        say(f"Laid {photos} together in {counted(len(groups), 'map')}, each crack counted once.")
    if unsure := [element.name for element in elements if element.may_count_twice]:
        say(f"Cracks may be counted twice in {first_few(unsure, 5)}; the report says why.")
    if at_odds := [group.photos[0] for group in groups if group.disagreement]:
        say(f"Warning: the photos that overlap {first_few(at_odds, 5)} have scales that disagree.")
