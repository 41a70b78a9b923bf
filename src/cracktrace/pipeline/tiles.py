"""One tile of a mosaic: traced with a margin around it, and then cut back to its own pixels."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, fields
from itertools import product

import cv2
import numpy as np

from cracktrace.core.arrays import Floats, Ints, Mask, Rgb
from cracktrace.core.faint_lines import pack_faint_lines
from cracktrace.core.measurement import PREVIEW_PX
from cracktrace.core.pieces import list_piece_pixels
from cracktrace.core.skeleton import without_pinholes
from cracktrace.pipeline.detectors import Finder, MaskFinder
from cracktrace.pipeline.measuring import TABLE_COLUMNS, measure_pieces
from cracktrace.sources.mosaic import Mosaic, read_window
from cracktrace.sources.quality import quality_faults

# Multiples of 96, so that a network and its smaller passes stride alike in every tile.
TILE_PX, MARGIN_PX = 1536, 192


@dataclass(frozen=True, slots=True, eq=False)
class TileJob:
    """``mask`` is a user's mask of the tile with its margin."""

    record_id: int
    name: str
    mosaic: Mosaic
    number: int
    rows: range
    columns: range
    mask: Mask | None = None

    @property
    def window(self) -> tuple[range, range]:
        sides = ((self.rows, self.mosaic.height_px), (self.columns, self.mosaic.width_px))
        rows, columns = (
            range(max(0, own.start - MARGIN_PX), min(size_px, own.stop + MARGIN_PX))
            for own, size_px in sides
        )
        return rows, columns


@dataclass(frozen=True, slots=True, eq=False)
class Tile:
    """What was found in a tile, in the mosaic's coordinates. Each tile numbers its own pieces.

    Attributes:
        pixels: (N, 3) x, y and piece of every pixel that may be crack.
        leaves_data: Per piece, whether it reaches the edge of the data.
        points: (M, 8) the rows of ``measure_pieces``, along all fragments.
        fragments: (K, 4) point count, piece, and whether each end was cut at the tile's edge.
        faint_points: (L, 4) x, y, number and probability along the faint lines that centre in it.
        faults: Whether it is blurred, dark or overexposed.
    """

    pixels: Ints
    leaves_data: Mask
    points: Floats
    fragments: Ints
    faint_points: Floats
    thumbnail: Rgb
    area_px2: Ints
    faults: Floats

    def pack(self) -> bytes:
        file = io.BytesIO()
        np.savez_compressed(
            file, **{field.name: getattr(self, field.name) for field in fields(self)}
        )
        return file.getvalue()

    @classmethod
    def unpack(cls, content: bytes) -> "Tile":
        return cls(**np.load(io.BytesIO(content), allow_pickle=False))


def tile_grid(mosaic: Mosaic) -> Iterator[tuple[range, range]]:
    rows, columns = (
        [range(start, min(start + TILE_PX, size_px)) for start in range(0, size_px, TILE_PX)]
        for size_px in (mosaic.height_px, mosaic.width_px)
    )
    return product(rows, columns)


def in_preview(mosaic: Mosaic, span: range) -> slice:
    shrink = min(1, PREVIEW_PX / max(mosaic.width_px, mosaic.height_px))
    start = int(span.start * shrink)
    return slice(start, max(start + 1, int(span.stop * shrink)))


def examine_tile(job: TileJob, detector: Finder) -> bytes:
    rows, columns = job.window
    rgb, valid = read_window(job.mosaic, rows, columns)
    origin_xy = np.array([columns.start, rows.start])
    own = np.s_[
        job.rows.start - rows.start : job.rows.stop - rows.start,
        job.columns.start - columns.start : job.columns.stop - columns.start,
    ]
    if not valid[own].any():
        detector = MaskFinder(np.zeros_like(valid))
    mosaic_px2 = job.mosaic.width_px * job.mosaic.height_px
    detection = detector.detect_in_tile(rgb, valid, MARGIN_PX, mosaic_px2)
    mask = detection.mask

    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    solid = list_piece_pixels(without_pinholes(mask))
    places = solid.rows * mask.shape[1] + solid.columns
    is_own = (solid.rows >= own[0].start) & (solid.rows < own[0].stop)
    is_own &= (solid.columns >= own[1].start) & (solid.columns < own[1].stop)
    kept = solid.select(is_own & mask[solid.at])
    leaves_data = kept.select(_beside_no_data(valid)[kept.at]).count_pixels() > 0
    points, fragments = [np.empty((0, TABLE_COLUMNS))], []
    for piece, tables in measure_pieces(grey, detection):
        label = int(solid.owners[places.searchsorted(piece.outline.runs[0] @ (1, len(mask.T), 0))])
        for table in tables:
            spans = _spans_inside(table[:, :2], own)
            table[:, :2] += origin_xy
            for start, stop in spans:
                points.append(table[start:stop])
                fragments.append((stop - start, label, start > 0, stop < len(table)))

    faint_lines = [
        line
        for line in detection.faint_lines
        if len(_spans_inside(line.points_xy[[len(line.points_xy) // 2]], own))
    ]
    shown = cv2.copyTo(rgb[own], valid[own].view(np.uint8), np.full_like(rgb[own], 255))
    size = [
        s.stop - s.start for s in (in_preview(job.mosaic, span) for span in (job.columns, job.rows))
    ]
    return Tile(
        pixels=np.column_stack([kept.pixels_xy + origin_xy, kept.owners]),
        leaves_data=leaves_data,
        points=np.concatenate(points),
        fragments=np.array(fragments, int).reshape(-1, 4),
        faint_points=pack_faint_lines([line.moved(origin_xy) for line in faint_lines]),
        thumbnail=cv2.resize(shown, size, interpolation=cv2.INTER_AREA),
        area_px2=np.array(np.count_nonzero(valid[own])),
        faults=np.array(quality_faults(grey[own], valid[own]), str),
    ).pack()


def _beside_no_data(valid: Mask) -> Mask:
    """The window's own border lies outside the tile, except at the mosaic's edge."""
    inner = cv2.erode(
        valid.view(np.uint8),
        np.ones((3, 3), np.uint8),
        borderType=cv2.BORDER_CONSTANT,
        borderValue=0,
    )
    return np.asarray(inner == 0)


def _spans_inside(points_xy: Floats, own: tuple[slice, slice]) -> Ints:
    low_xy, high_xy = (
        np.array([getattr(own[1], e), getattr(own[0], e)]) - 0.5 for e in ("start", "stop")
    )
    # A tip may be drawn just beyond the mosaic's edge.
    low_xy[low_xy < 0] = -np.inf
    is_inside = ((points_xy >= low_xy) & (points_xy < high_xy)).all(axis=1)
    return np.flatnonzero(np.diff(is_inside, prepend=False, append=False)).reshape(-1, 2)
