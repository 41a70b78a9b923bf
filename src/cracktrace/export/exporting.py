"""Results in another format: for Word, Excel, a drawing or a GIS, or as a training set."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias, cast, get_args

from cracktrace.core.errors import UsageError, needs_extra
from cracktrace.export.training_set import write_training_set
from cracktrace.files.writing import write_atomically
from cracktrace.results.documents import TEMPLATE
from cracktrace.results.reading import Results, open_results

ExportFormat: TypeAlias = Literal["docx", "xlsx", "dxf", "geojson", "gpkg", "dataset"]


@dataclass(frozen=True, slots=True)
class Export:
    """
    Attributes:
        written: How many cracks; for a Word report defects, and for a data set photos.
        left_out: The cracks without a position or scale, or the photos only partly reviewed.
        failed: The files of which nothing is known.
        coordinates: What a drawing's are, in words.
        pictures: The folder beside a drawing that holds its pictures, and must go with it.
        others: Further drawings, where the defects lie on several.
    """

    path: Path
    written: int
    left_out: int
    failed: int
    coordinates: str | None = None
    pictures: Path | None = None
    others: tuple[Path, ...] = ()


def export_results(
    results: Results | str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    format: ExportFormat | None = None,
    overwrite: bool = False,
    photos: str | os.PathLike[str] | None = None,
    template: str | os.PathLike[str] | None = None,
) -> Export:
    """Write the cracks as ``cracktrace export`` does. The results folder is not changed.

    Args:
        out: The file, or for a data set a new folder.
        format: By default, the one that ``out`` ends in.
        photos: For a data set: the folder that holds the photos now, if they have moved.
        template: For a Word report: the firm's own .docx or .dotx.
    """
    if not isinstance(results, Results):
        with open_results(results) as opened:
            return export_results(
                opened, out, format=format, overwrite=overwrite, photos=photos, template=template
            )
    format = _check_format(format or Path(out).suffix[1:].lower())
    out, failed = Path(out), results.database.count(is_inspected=False)
    if template is not None and format != "docx":
        raise UsageError("`template` is for a Word report, whose name ends in .docx.")
    if format == "dataset":
        counts = write_training_set(results, out, None if photos is None else Path(photos))
        return Export(out, *counts, failed)
    out = _check_target(out, format, overwrite)
    out.parent.mkdir(parents=True, exist_ok=True)
    # Each writer takes a while to import.
    if format == "dxf":
        from cracktrace.export.dxf import write_dxf

        drawn = write_dxf(results, out, overwrite=overwrite)
        return Export(
            out,
            drawn.cracks,
            drawn.left_out,
            failed,
            drawn.coordinates,
            drawn.pictures,
            drawn.others,
        )
    with write_atomically(out) as path:
        if format == "docx":
            from cracktrace.export.word import write_word
            from cracktrace.export.word_template import read_template

            stored = results.database.read_attachment(TEMPLATE)
            own = stored if template is None else read_template(Path(template))
            return Export(out, write_word(results, path, own), 0, failed)
        if format == "xlsx":
            from cracktrace.export.workbook import write_workbook

            return Export(out, write_workbook(results, path), 0, failed)
        with needs_extra("geo", "Exporting for a GIS"):
            from cracktrace.export.gis import write_gis
        return Export(out, *write_gis(results, path, format), failed)


def _check_format(name: str) -> ExportFormat:
    if name not in get_args(ExportFormat):
        given = f"; not {name!r}" if name else ""
        raise UsageError(f"`format` is one of {', '.join(get_args(ExportFormat))}{given}.")
    return cast(ExportFormat, name)


def _check_target(out: Path, suffix: str, overwrite: bool) -> Path:
    if out.is_dir():
        out = out / f"cracks.{suffix}"
    if out.suffix.lower() not in (f".{suffix}", ".json" if suffix == "geojson" else None):
        raise UsageError(f"`out` must end in .{suffix}.")
    if out.exists() and not overwrite:
        raise UsageError(f"{out} exists. Choose another `out`, or pass `overwrite`.")
    # SQLite would replay another program's journal onto the new file, and ruin it.
    for ending in ("-wal", "-shm", "-journal") if suffix == "gpkg" else ():
        if (journal := out.with_name(out.name + ending)).exists():
            raise UsageError(
                f"{out} is open in another program, such as QGIS. Close it there, or choose "
                f"another `out`. If no program has it open, delete {journal.name}."
            )
    return out
