"""From a detection to measured cracks. Photos, tiles and drawn lines all come through here."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from cracktrace.core.arrays import Floats, Grey, Mask
from cracktrace.core.cracks import Branch, Tracing
from cracktrace.core.outline import Outline
from cracktrace.core.pyramid import count_spare_octaves
from cracktrace.core.readings import LocalScale
from cracktrace.geometry.cracks import Piece, build_crack, number_cracks, trace_pieces
from cracktrace.geometry.width import Support, read_widths
from cracktrace.pipeline.detectors import Detection
from cracktrace.pipeline.doubt import build_rated_crack, inherit_doubts, support_readings
from cracktrace.pipeline.sealant import mark_sealed
from cracktrace.segment.gauge import read_strip

TABLE_COLUMNS = 8
"""A branch's table, its piece's standing, and the model's confidence in that piece or NaN."""

# Across a mosaic's seams, a crack takes the highest standing of its pieces.
_SEALED, _DOUBTFUL, _COUNTED = range(3)


def measure_cracks(
    grey: Grey,
    detection: Detection,
    hidden: Mask | None = None,
    local_scale: LocalScale | None = None,
) -> tuple[tuple[Tracing, ...], dict[int, Outline]]:
    """Return one crack per connected piece of the mask, longest first, and their outlines."""
    tracings, outlines = number_cracks(
        (assemble_crack(tables, piece.leaves_photo, local_scale), piece.outline)
        for piece, tables in measure_pieces(grey, detection, hidden)
    )
    if detection.earlier:
        tracings = tuple(inherit_doubts(tracings, detection.earlier, local_scale))
    return tracings, outlines


def measure_pieces(
    grey: Grey, detection: Detection, hidden: Mask | None = None
) -> Iterator[tuple[Piece, list[Floats]]]:
    """Yield each piece with a table for each of its branches."""
    pieces = trace_pieces(detection.mask, hidden)
    octaves, support = detection.spare_octaves, _support_of(detection)
    factor = 2 ** (count_spare_octaves(grey) if octaves is None and pieces else octaves or 0)
    for piece in pieces:
        x, y, _ = piece.outline.runs[0]
        standing, confidence = _COUNTED, np.nan
        if detection.sealed is not None and detection.sealed[y, x]:
            standing, branches = _SEALED, list(map(Branch.unread, piece.lines_xy))
        else:
            branches = read_widths(
                grey, piece.lines_xy, piece.mask_widths_px, read_strip, support, factor=factor
            )
            if detection.rate is not None:
                rated = detection.rate(np.concatenate(piece.lines_xy)[::4])
                standing = _COUNTED if rated.is_counted.mean() > 0.5 else _DOUBTFUL
                confidence = float(np.median(rated.confidence))
        tables = [branch.to_table() for branch in branches]
        yield piece, [np.c_[own, np.tile([standing, confidence], (len(own), 1))] for own in tables]


def _support_of(detection: Detection) -> Support | None:
    rate, judge = detection.rate, detection.judge
    if rate is None or judge is None:
        return None
    return partial(support_readings, rate, judge)


def assemble_crack(
    tables: Sequence[Floats], leaves_photo: bool, local_scale: LocalScale | None = None
) -> Tracing:
    branches = [Branch.from_table(table[:, :-2]) for table in tables]
    standing, confidence = np.fmax.reduce(np.concatenate(tables)[:, -2:]).tolist()
    if standing == _SEALED:
        return mark_sealed(build_crack(branches, leaves_photo=leaves_photo))
    if np.isnan(confidence):
        return build_crack(branches, leaves_photo=leaves_photo, local_scale=local_scale)
    return build_rated_crack(
        branches,
        confidence,
        is_counted=standing == _COUNTED,
        leaves_photo=leaves_photo,
        local_scale=local_scale,
    )
