"""Reviewed photos as a data set for training. Rejected cracks become hard negatives."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from cracktrace.core.arrays import Ints
from cracktrace.core.errors import UsageError
from cracktrace.core.region import Region
from cracktrace.store.database import Database, ImageRow
from cracktrace.store.finding_photos import current_path, original_of
from cracktrace.store.folder import MASKS, ResultsFolder
from cracktrace.store.mask_edits import in_window, mask_reader, patches, update_masks
from cracktrace.store.survey import assessed

_MOSAIC_PIECE_PX = 1024
_CLEARANCE_PX = 12


def write_training_set(
    database: Database, folder: ResultsFolder, out: Path, photos: Path | None
) -> tuple[int, int]:
    """Return how many photos were written, and how many are only partly reviewed."""
    update_masks(database, folder)
    run = database.run()
    touched = [
        assessed(database, run.assessor, row) for row in database.images("review IS NOT NULL")
    ]
    reviewed = [photo.row for photo in touched if photo.reviewed == "yes"]
    if not reviewed:
        raise UsageError("No photo is fully reviewed yet. Run 'cracktrace review' first.")
    if out.is_file() or (out.exists() and any(out.iterdir())):
        raise UsageError(f"{out} is not an empty folder. Choose another `out`.")
    for row in reviewed:  # Nothing is written unless all are there.
        current_path(row, photos)
    for row in reviewed:
        own = patches(database, row.id)
        rejected = [own[number] for number in row.photo_review().rejected]
        rejected_xy = np.concatenate([np.empty((0, 2), int), *rejected])
        lines_xy = [b.points_xy for crack in database.cracks(row) for b in crack.branches]
        windows = _windows(row, np.concatenate([rejected_xy, *lines_xy]).astype(int))
        _write_photo(row, folder, photos, windows, rejected_xy, run.region, out)
    return len(reviewed), sum(photo.reviewed == "partly" for photo in touched)


def _windows(row: ImageRow, marked_xy: Ints) -> Iterator[tuple[str, range, range]]:
    """Of a mosaic, only the pieces that have a crack or a false alarm can be known as seen."""
    if not row.is_mosaic:
        yield "", range(row.size_px[1]), range(row.size_px[0])
        return
    for left, top in (
        np.unique(marked_xy.clip(0) // _MOSAIC_PIECE_PX, axis=0) * _MOSAIC_PIECE_PX
    ).tolist():
        columns, rows = (
            range(start, min(start + _MOSAIC_PIECE_PX, side_px))
            for start, side_px in zip((left, top), row.size_px, strict=True)
        )
        if rows and columns:
            yield f".{left}.{top}", rows, columns


def _write_photo(
    row: ImageRow,
    folder: ResultsFolder,
    photos: Path | None,
    windows: Iterator[tuple[str, range, range]],
    rejected_xy: Ints,
    region: Region | None,
    out: Path,
) -> None:
    original = original_of(row, photos)
    # The mask's name is already one that no other photo has.
    stem = row.mask.removeprefix(f"{MASKS}/")[: -len(".png")].replace("/", "_")
    with mask_reader(folder.mask_path(row)) as read:
        for ending, rows, columns in windows:
            rgb, mask = original.window(rows, columns), read(rows, columns)
            if region is not None and not row.is_mosaic:  # Nobody has looked for cracks outside it.
                inside = region.mask(mask.shape)
                rgb = np.where(inside[..., None], rgb, rgb[inside].mean(axis=0).astype(np.uint8))
            # Beside a crack that stands, a rejected tracing was only a poor one.
            is_near = cv2.dilate(mask, np.ones((2 * _CLEARANCE_PX + 1,) * 2, np.uint8)) > 0
            negatives = in_window(rejected_xy, rows, columns) & ~is_near
            name = f"{stem[:200]}{ending}"
            while (out / "masks" / f"{name}.png").exists():
                name += f"~{row.position}"
            _save(rgb, out / "images" / f"{name}.jpg")
            _save(mask, out / "masks" / f"{name}.png")
            if negatives.any():
                _save(negatives * np.uint8(255), out / "rejected" / f"{name}.png")


def _save(pixels: Ints, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, quality=97, subsampling=0)
