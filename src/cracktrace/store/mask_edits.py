"""Keeping a photo's mask file in step with its review.

Each rejected or added crack has a patch: the pixels that it takes away or brings. The model's own
mask can thus always be had back, and applying the patches twice does no harm.
"""

import shutil
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image

from cracktrace.core.arrays import Grey, Ints, Mask
from cracktrace.core.errors import ImageError
from cracktrace.core.pieces import connected_pieces
from cracktrace.core.results import Crack
from cracktrace.files.writing import written_whole
from cracktrace.sources.decoding import decode
from cracktrace.sources.mosaic import opened
from cracktrace.store.database import Database, ImageRow
from cracktrace.store.folder import ResultsFolder

_BLOCK_PX = 2048
_MARGIN_PX = 256

MaskReader = Callable[[range, range], Grey]


@contextmanager
def mask_reader(path: Path) -> Iterator[MaskReader]:
    if path.suffix == ".png":
        with _named(path):
            whole = np.asarray(decode(path))
        yield lambda rows, columns: whole[rows.start : rows.stop, columns.start : columns.stop]
    else:
        with _named(path), opened(path) as file:
            yield lambda rows, columns: file.read(1, window=_window(rows, columns))


def patches(database: Database, image_id: int) -> dict[int, Ints]:
    """Return the (N, 2) pixels of each crack that has a patch."""
    rows = database.connection.execute(
        "SELECT crack, pixels FROM patches WHERE image = ?", (image_id,)
    )
    return {n: np.frombuffer(zlib.decompress(blob), "<i4").reshape(-1, 2) for n, blob in rows}


def add_patch(database: Database, image_id: int, number: int, pixels_xy: Ints) -> None:
    blob = zlib.compress(pixels_xy.astype("<i4").tobytes())
    database.connection.execute("REPLACE INTO patches VALUES (?, ?, ?)", (image_id, number, blob))


def pixels_of(crack: Crack, row: ImageRow, read: MaskReader, others_xy: Sequence[Ints]) -> Ints:
    """Return the piece of the mask that a crack runs through, less the pixels of ``others_xy``."""
    line_xy = np.rint(np.concatenate([branch.points_xy for branch in crack.branches])).astype(int)
    line_xy = line_xy.clip(0, np.array(row.size_px) - 1)
    foreign_xy = np.concatenate([np.empty((0, 2), int), *others_xy])
    found = []
    for rows, columns, own_xy in _blocks(line_xy, row.size_px, _MARGIN_PX):
        mask = (read(rows, columns) > 0) & ~in_window(foreign_xy, rows, columns)
        origin_xy = columns.start, rows.start
        labels, _ = connected_pieces(mask)
        hits = np.bincount(labels[tuple((own_xy - origin_xy).T[::-1])])
        found.append(np.argwhere(mask & np.isin(labels, np.flatnonzero(hits)))[:, ::-1] + origin_xy)
    return np.unique(np.concatenate(found), axis=0)


def update_masks(database: Database, folder: ResultsFolder) -> list[ImageRow]:
    """Repaint the masks whose review has changed, and return their rows. A deleted one waits."""
    rows = [row for row in database.images("mask_is_stale") if folder.mask_path(row).is_file()]
    for row in rows:
        update_mask(database, folder, row)
    return rows


def update_mask(database: Database, folder: ResultsFolder, row: ImageRow) -> None:
    if own := patches(database, row.id):
        standing = {crack.number for crack in database.cracks(row)}
        # Clear first, so that where two patches overlap, the crack that stands wins.
        edits = sorted(((255 * (n in standing), xy) for n, xy in own.items()), key=lambda e: e[0])
        _painted(folder.mask_path(row), row.size_px, edits)


def in_window(pixels_xy: Ints, rows: range, columns: range) -> Mask:
    """Return a window's mask of those of the pixels that lie in it."""
    mask = np.zeros((len(rows), len(columns)), bool)
    x, y = (pixels_xy - (columns.start, rows.start)).T
    is_inside = (x >= 0) & (x < len(columns)) & (y >= 0) & (y < len(rows))
    mask[y[is_inside], x[is_inside]] = True
    return mask


@contextmanager
def _named(path: Path) -> Iterator[None]:
    try:
        yield
    except ImageError as error:
        raise ImageError(f"{path}: {error}") from error


def _painted(path: Path, size_px: tuple[int, int], edits: list[tuple[int, Ints]]) -> None:
    with _named(path), written_whole(path) as partial:
        if path.suffix == ".png":
            levels = np.array(decode(path))
            for level, pixels_xy in edits:
                levels[pixels_xy[:, 1], pixels_xy[:, 0]] = level
            Image.fromarray(levels).save(partial, compress_level=1)
            return
        shutil.copyfile(path, partial)
        with opened(partial, "r+") as file:
            for level, pixels_xy in edits:
                for rows, columns, own_xy in _blocks(pixels_xy, size_px, 0):
                    levels = file.read(1, window=_window(rows, columns))
                    levels[own_xy[:, 1] - rows.start, own_xy[:, 0] - columns.start] = level
                    file.write(levels, 1, window=_window(rows, columns))


def _blocks(
    points_xy: Ints, size_px: tuple[int, int], margin_px: int
) -> Iterator[tuple[range, range, Ints]]:
    """Yield windows of bounded size around the points, each with its own."""
    blocks = points_xy // _BLOCK_PX
    for block in np.unique(blocks, axis=0):
        own_xy = points_xy[(blocks == block).all(axis=1)]
        columns, rows = (
            range(max(0, axis.min() - margin_px), min(side_px, axis.max() + margin_px + 1))
            for axis, side_px in zip(own_xy.T, size_px, strict=True)
        )
        yield rows, columns, own_xy


def _window(rows: range, columns: range) -> tuple[tuple[int, int], tuple[int, int]]:
    return (rows.start, rows.stop), (columns.start, columns.stop)
