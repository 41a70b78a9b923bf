"""cracktrace report, cracktrace export and cracktrace marker."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from cracktrace.cli.inspect import Options, tell
from cracktrace.cli.terminal import say
from cracktrace.core.wording import counted

_Photos = Annotated[list[str] | None, Parameter(negative=(), json_list=False)]


def report(
    results: Path,
    /,
    *,
    options: Options = None,
    remove: _Photos = None,
    restore: _Photos = None,
    previous: Path | None = None,
) -> int:
    """Write the tables and the report again under another scale or standard. No model runs.

    Args:
        results: A folder from `cracktrace inspect`. Options that are not given stay as they were.
        remove: Take this photo out of every figure, and pass its file over. May be repeated.
        restore: Bring a removed photo back, with its review. May be repeated.
        previous: The last visit's results, to start from and to compare with.
    """
    from cracktrace.batch.run import report_again

    summary = report_again(
        results,
        remove=remove or (),
        restore=restore or (),
        previous=previous,
        warn=say,
        **asdict(options) if options else {},
    )
    tell(summary, results)
    return 1 if summary.failed or summary.totals.locked else 0


def export(
    results: Path,
    /,
    *,
    out: Path,
    kind: Annotated[
        Literal["docx", "xlsx", "dxf", "geojson", "gpkg", "dataset"] | None,
        Parameter(name="--format"),
    ] = None,
    overwrite: bool = False,
    photos: Path | None = None,
    template: Path | None = None,
) -> int:
    """Write a Word report, a workbook, a drawing, a GIS layer, or a training set.

    Args:
        results: A folder from `cracktrace inspect`.
        out: The file, or for a data set a new folder.
        kind: The file's format. The default is the one that its name ends in.
        overwrite: Replace the file, with all its layers, if it exists.
        photos: For a data set: the folder that holds the photos now, if they have moved.
        template: For a Word report: your firm's .docx or .dotx, whose styles and logo it keeps.
    """
    from cracktrace.export.exporting import export_results

    done = export_results(
        results, out, format=kind, overwrite=overwrite, photos=photos, template=template
    )
    if done.coordinates:
        say(f"Coordinates are {done.coordinates}.")
    for path in done.others:
        say(f"Also written: {path.absolute()}")
    if done.pictures:
        say(f"Keep its pictures beside it: {done.pictures.absolute()}")
    if done.left_out and kind == "dataset":
        say(f"Left out as only partly reviewed: {counted(done.left_out, 'photo')}.")
    elif done.left_out:
        say(f"Left out {counted(done.left_out, 'crack')} in photos without a position or scale.")
    if done.failed:
        say(f"Nothing is known of {counted(done.failed, 'file')} that failed; see images.csv.")
    what = {"dataset": "reviewed photo", "docx": "defect"}.get(
        kind or done.path.suffix.lower()[1:], "crack"
    )
    is_bare_report = what == "defect" and not done.written  # A road's has sections instead.
    written = "the report" if is_bare_report else counted(done.written, what)
    say(f"Wrote {written} to {done.path.absolute()}")
    return 0


def marker(
    *,
    out: Path = Path("marker.pdf"),
    marker_mm: str = "80",
    paper: Literal["a4", "letter", "a3"] = "a4",
) -> int:
    """Write a card to print and photograph beside cracks. It gives each photo its scale.

    Args:
        out: The PDF.
        marker_mm: The side of its black square.
        paper: The size of the page.
    """
    from cracktrace.export.marker_card import write_marker_pdf

    write_marker_pdf(out, marker_mm, paper)
    say(f"Print at actual size, and check its ruler: {out.absolute()}")
    return 0
