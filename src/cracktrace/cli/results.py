"""cracktrace report, cracktrace export and cracktrace marker."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from cracktrace.cli.inspect import Options, tell
from cracktrace.cli.terminal import say
from cracktrace.core.errors import UsageError, needs_extra
from cracktrace.core.wording import counted


def report(results: Path, /, *, options: Options = None) -> int:
    """Write the tables and the report again under another scale or standard. No model runs.

    Args:
        results: A folder from `cracktrace inspect`. Options that are not given stay as they were.
    """
    from cracktrace.batch.run import report_again

    summary = report_again(results, warn=say, **asdict(options) if options else {})
    tell(summary, results)
    return 1 if summary.failed else 0


def export(
    results: Path,
    /,
    *,
    kind: Annotated[Literal["geojson", "gpkg", "dxf", "dataset"], Parameter(name="--format")],
    out: Path,
    overwrite: bool = False,
    photos: Path | None = None,
) -> int:
    """Write the cracks for a GIS or a drawing, or the reviewed photos as a training set.

    Args:
        results: A folder from `cracktrace inspect`.
        kind: The file's format.
        out: The file, or for a data set a new folder.
        overwrite: Replace the file, with all its layers, if it exists.
        photos: For a data set: the folder that holds the photos now, if they have moved.
    """
    from cracktrace.files.writing import written_whole
    from cracktrace.store.folder import ResultsFolder

    if kind == "dataset":
        return _export_training_set(results, out, photos)
    with needs_extra("geo", "Exporting"):
        from cracktrace.export import dxf, gis
    if out.is_dir():
        out = out / f"cracks.{kind}"
    if out.suffix.lower() not in (f".{kind}", ".json" if kind == "geojson" else None):
        raise UsageError(f"--out must end in .{kind}.")
    if out.exists() and not overwrite:
        raise UsageError(f"{out} exists. Choose another --out, or pass --overwrite.")
    if kind == "gpkg":
        _refuse_open_geopackage(out)
    with ResultsFolder(results).finished_results() as database:
        out.parent.mkdir(parents=True, exist_ok=True)
        with written_whole(out) as path:
            if kind == "dxf":
                written, left_out, coordinates = dxf.write_dxf(database, path)
                say(f"Coordinates are {coordinates}.")
            else:
                written, left_out = gis.write_gis(database, path, kind)
        failed = database.count("error IS NOT NULL")
    if left_out:
        say(f"Left out {counted(left_out, 'crack')} in photos without a position or scale.")
    if failed:
        say(f"Nothing is known of {counted(failed, 'file')} that failed; see images.csv.")
    say(f"Wrote {counted(written, 'crack')} to {out.absolute()}")
    return 0


def _refuse_open_geopackage(path: Path) -> None:
    """SQLite would replay the other program's journal onto the new file, and ruin it."""
    for suffix in ("-wal", "-shm", "-journal"):
        if (journal := path.with_name(path.name + suffix)).exists():
            raise UsageError(
                f"{path} is open in another program, such as QGIS. Close it there, or choose "
                f"another --out. If no program has it open, delete {journal.name}."
            )


def _export_training_set(results: Path, out: Path, photos: Path | None) -> int:
    from cracktrace.export.training_set import write_training_set
    from cracktrace.store.folder import ResultsFolder

    folder = ResultsFolder(results)
    with folder.finished_results() as database:
        written, partly = write_training_set(database, folder, out, photos)
    if partly:
        say(f"Left out as only partly reviewed: {counted(partly, 'photo')}.")
    say(f"Wrote {counted(written, 'reviewed photo')} to {out.absolute()}")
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
