"""Reviewed photos as a data set for training. Rejected cracks become hard negatives."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from cracktrace.core.arrays import Ints
from cracktrace.core.errors import UsageError
from cracktrace.core.outline import Outline
from cracktrace.core.region import Region
from cracktrace.results.folder import MASKS
from cracktrace.results.originals import find_original, open_original
from cracktrace.results.photo import Photo
from cracktrace.results.reading import Results
from cracktrace.sources.originals import Kind

_MOSAIC_PIECE_PX = 1024
_CLEARANCE_PX = 12


def write_training_set(results: Results, out: Path, photos: Path | None) -> tuple[int, int]:
    """Return how many photos were written, and how many are only partly reviewed."""
    states = {photo.record: photo.reviewed for photo in results}
    reviewed = [record for record, state in states.items() if state == "yes"]
    if not reviewed:
        raise UsageError("No photo is fully reviewed yet. Run 'cracktrace review' first.")
    if out.is_file() or (out.exists() and any(out.iterdir())):
        raise UsageError(f"{out} is not an empty folder. Choose another `out`.")
    for record in reviewed:  # Nothing is written unless all are there.
        find_original(record, photos)
    for record in reviewed:
        photo = results.photo(record.image_id)
        rejected = photo.outline_cracks(photo.rejected_cracks)
        # A crack that was left doubtful is taught neither as a crack nor as a false alarm.
        cracks = photo.outline_cracks(photo.assessment.sound_cracks)
        region = None if record.kind == Kind.MOSAIC else results.run.region
        _write_photo(photo, cracks, rejected, region, photos, out)
    return len(reviewed), sum(state == "partly" for state in states.values())


def _windows(photo: Photo, marked: Outline) -> Iterator[tuple[str, range, range]]:
    """Of a mosaic, only the pieces that have a crack or a false alarm can be known as seen."""
    if photo.record.kind != Kind.MOSAIC:
        yield "", range(photo.size_px[1]), range(photo.size_px[0])
        return
    marked_xy = marked.pixels_xy
    for left, top in (np.unique(marked_xy // _MOSAIC_PIECE_PX, axis=0) * _MOSAIC_PIECE_PX).tolist():
        columns, rows = (
            range(start, min(start + _MOSAIC_PIECE_PX, side_px))
            for start, side_px in zip((left, top), photo.size_px, strict=True)
        )
        yield f".{left}.{top}", rows, columns


def _write_photo(
    photo: Photo,
    cracks: Outline,
    rejected: Outline,
    region: Region | None,
    photos: Path | None,
    out: Path,
) -> None:
    original = open_original(photo.record, photos)
    # The mask's name is already one that no other photo has.
    stem = photo.record.mask.removeprefix(f"{MASKS}/")[: -len(".png")].replace("/", "_")
    for ending, rows, columns in _windows(photo, Outline.join([cracks, rejected])):
        rgb, mask = original.window(rows, columns), cracks.paint(rows, columns) * np.uint8(255)
        if region is not None:  # Nobody has looked for cracks outside it.
            inside = region.mask(mask.shape)
            rgb = np.where(inside[..., None], rgb, rgb[inside].mean(axis=0).astype(np.uint8))
        # Beside a crack that stands, a rejected tracing was only a poor one.
        is_near = cv2.dilate(mask, np.ones((2 * _CLEARANCE_PX + 1,) * 2, np.uint8)) > 0
        negatives = rejected.paint(rows, columns) & ~is_near
        name = f"{stem[:200]}{ending}"
        while (out / "masks" / f"{name}.png").exists():
            name += f"~{photo.id}"
        _save(rgb, out / "images" / f"{name}.jpg")
        _save(mask, out / "masks" / f"{name}.png")
        if negatives.any():
            _save(negatives * np.uint8(255), out / "rejected" / f"{name}.png")


def _save(pixels: Ints, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, quality=97, subsampling=0)
