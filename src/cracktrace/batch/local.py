"""A run in this process, one photo after another."""

import os
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import TypeAlias

from cracktrace.core.errors import CracktraceError, UsageError
from cracktrace.core.progress import Progress, silent
from cracktrace.core.results import checked_scale
from cracktrace.export.report import write_report
from cracktrace.export.tables import write_tables
from cracktrace.pipeline.inspection import read_and_inspect
from cracktrace.segment.model import Model, ModelLike, load_model
from cracktrace.sources.discovery import PhotoFile, find_photos, printable
from cracktrace.sources.pairing import MaskFolder, is_named_as_mask
from cracktrace.store.database import Database, ImageRow, RunInfo, open_database
from cracktrace.store.folder import DATABASE, ResultsFolder, is_our_output, planned_rows
from cracktrace.store.summary import Summary

AnyPath: TypeAlias = str | os.PathLike[str]

DEFAULT_TITLE = "Crack inspection report"


def inspect_files(
    inputs: AnyPath | Sequence[AnyPath],
    out: AnyPath,
    *,
    mm_per_px: float | None = None,
    model: ModelLike | None = None,
    masks: AnyPath | None = None,
    title: str = DEFAULT_TITLE,
    overwrite: bool = False,
    progress: Progress = silent,
    warn: Callable[[str], None] = warnings.warn,
) -> Summary:
    """Inspect photos and folders of photos, and write a results folder.

    The arguments are those of ``cracktrace inspect``. A photo that cannot be inspected raises
    nothing: it is listed in the tables and in the summary's ``failed``.

    Args:
        warn: Told of files that were passed over.
    """
    mm_per_px = checked_scale(mm_per_px)
    if model is not None and masks is not None:
        raise UsageError("Give --model or --masks, not both.")
    paths = [Path(path) for path in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)]
    masks = None if masks is None else Path(masks)
    folder = ResultsFolder(Path(out))
    folder.check_usable(read_from=paths if masks is None else [*paths, masks])
    photos = _photos(paths, folder.root, masks, warn)
    finder = load_model(model) if masks is None else _mask_folder(masks, photos, warn)
    run = RunInfo(
        title=printable(title),
        started=datetime.now().astimezone().isoformat(timespec="seconds"),
        version=version("cracktrace"),
        model=printable(finder.name) if isinstance(finder, Model) else None,
        model_sha256=finder.sha256 if isinstance(finder, Model) else None,
        mm_per_px=mm_per_px,
    )

    rows = planned_rows(photos)
    folder.root.mkdir(parents=True, exist_ok=True)
    with open_database(folder.root / DATABASE) as database:
        earlier = database.images()
        if not overwrite:
            _refuse_to_drop(earlier, paths, folder.root)
        folder.clear_for(rows, earlier)
        database.start_run(run, rows)
        try:
            for photo, row in zip(photos, rows, strict=True):
                progress(row.id - 1, len(rows), photo.name)
                _inspect_one(photo, row, finder, mm_per_px, folder, database)
            progress(len(rows), len(rows), "writing the report")
        finally:  # After Ctrl-C too, so that what was done can be seen.
            write_tables(database, folder.root)
            write_report(database, folder.root)
        return Summary.of(database.images())


def _inspect_one(
    photo: PhotoFile,
    row: ImageRow,
    finder: Model | MaskFolder,
    mm_per_px: float | None,
    folder: ResultsFolder,
    database: Database,
) -> None:
    try:
        model, mask = (finder, None) if isinstance(finder, Model) else (None, finder.mask_of(photo))
        rgb, result = read_and_inspect(photo.path, mm_per_px=mm_per_px, model=model, mask=mask)
    except CracktraceError as error:
        database.add_failure(row.id, printable(str(error)))
    except Exception as error:  # One strange photo must not cost the rest of the survey.
        database.add_failure(row.id, printable(f"The inspection failed: {error!r}"))
    else:
        folder.write_pictures(row, rgb, result.mask)
        database.add_result(row.id, result)


def _photos(
    inputs: list[Path], out: Path, masks: Path | None, warn: Callable[[str], None]
) -> list[PhotoFile]:
    out, masks = out.resolve(), masks and masks.resolve()

    def skip_folder(folder: Path) -> bool:
        if folder.resolve() == out and find_photos([out], skip_folder=is_our_output).photos:
            warn(f"The photos in {folder} are not inspected, because it is the output folder.")
        return folder.resolve() in (out, masks) or is_our_output(folder)

    found = find_photos(inputs, skip_folder=skip_folder)
    if found.other_files:
        kinds = Counter(path.suffix.lower() or "no extension" for path in found.other_files)
        listed = ", ".join(f"{kind} ({count})" for kind, count in kinds.most_common(8))
        warn(f"Passed over files that are not photos in a format cracktrace reads: {listed}.")
    if not found.photos:
        raise UsageError(
            f"There are no photos in {', '.join(map(str, inputs))}. "
            "cracktrace reads JPEG, PNG, TIFF, BMP, WebP and HEIC."
        )
    if masks in [path.resolve() for path in inputs]:  # The masks lie beside their photos.
        return [photo for photo in found.photos if not is_named_as_mask(photo.name)]
    return found.photos


def _mask_folder(path: Path, photos: list[PhotoFile], warn: Callable[[str], None]) -> MaskFolder:
    masks = MaskFolder(path, photos)
    faults = masks.faults(photos)
    if len(faults) == len(photos):
        raise UsageError(f"No photo has a mask of its name in {path}. {''.join(faults[:1])}")
    if unused := masks.unused():
        warn(f"Masks without a photo: {', '.join(mask.name for mask in unused)}.")
    return masks


def _refuse_to_drop(earlier: list[ImageRow], inputs: list[Path], out: Path) -> None:
    """A rerun may replace its own results, but not those of photos from somewhere else."""
    given = {Path(printable(os.path.abspath(path))) for path in inputs}
    for row in earlier:
        if row.error is None and given.isdisjoint([Path(row.source), *Path(row.source).parents]):
            raise UsageError(
                f"{out} holds results for other photos, such as {row.source}. "
                "Choose another --out, or pass --overwrite to replace them."
            )
