"""A DXF drawing's model space as a picture. Nothing that it refers to is opened."""

import io
from collections.abc import Iterator
from functools import cache
from typing import Any

import cv2
import numpy as np
from ezdxf import recover
from ezdxf.addons.drawing import config, recorder
from ezdxf.addons.drawing.frontend import Frontend
from ezdxf.addons.drawing.properties import RenderContext

from cracktrace.core.arrays import Floats, Rgb
from cracktrace.core.errors import UsageError
from cracktrace.core.homography import transform

MOST_ENTITIES = 300_000
_MARGIN, _FRACTION_BITS = 0.03, 4
_PLAIN = config.Configuration(
    line_policy=config.LinePolicy.SOLID,
    hatch_policy=config.HatchPolicy.SHOW_OUTLINE,
    image_policy=config.ImagePolicy.IGNORE,
    proxy_graphic_policy=config.ProxyGraphicPolicy.IGNORE,
)


def parse_dxf(content: bytes) -> Any:
    return recover.read(io.BytesIO(content))[0]


def draw_dxf(content: bytes, longest_px: int) -> tuple[Rgb, Floats]:
    """Return it in black on white, and the homography from those pixels to its coordinates."""
    document, backend = parse_dxf(content), recorder.Recorder()
    if _count_entities(document) > MOST_ENTITIES:
        raise UsageError(
            f"It has over {MOST_ENTITIES:,} entities. Save only the sheet that you need."
        )
    Frontend(RenderContext(document), backend, _PLAIN).draw_layout(document.modelspace())
    box = backend.player().bbox()
    if not box.has_data or not 0 < (extent := max(box.size)) < np.inf:
        raise UsageError("Nothing is drawn in its model space.")
    step, margin = extent * (1 + 2 * _MARGIN) / longest_px, _MARGIN * extent
    to_own = np.array(
        [[step, 0, box.extmin.x - margin], [0, -step, box.extmax.y + margin], [0, 0, 1]]
    )
    to_fixed = np.diag([2**_FRACTION_BITS] * 2 + [1]) @ np.linalg.inv(to_own)
    sheet = np.full(
        [round((side + 2 * margin) / step) for side in (box.size.y, box.size.x)], 255, np.uint8
    )
    for record in backend.records:
        lines = [
            transform(to_fixed, xy).round().astype(np.int32)
            for xy in _flatten(record, step)
            if len(xy)
        ]
        if isinstance(record, recorder.FilledPathsRecord | recorder.PointsRecord):
            cv2.fillPoly(sheet, lines, 60, cv2.LINE_AA, _FRACTION_BITS)
        if not isinstance(record, recorder.FilledPathsRecord):
            cv2.polylines(sheet, lines, False, 60, 2, cv2.LINE_AA, _FRACTION_BITS)
    return np.asarray(cv2.cvtColor(sheet, cv2.COLOR_GRAY2RGB)), to_own


def _flatten(record: Any, tolerance: float) -> Iterator[Floats]:
    if isinstance(record, recorder.PointsRecord):
        yield record.points.np_vertices()
    elif isinstance(record, recorder.SolidLinesRecord):
        yield from record.lines.np_vertices().reshape(-1, 2, 2)
    else:
        for path in (
            record.paths if isinstance(record, recorder.FilledPathsRecord) else [record.path]
        ):
            yield from (
                np.array([*map(tuple, one.flattening(tolerance))]) for one in path.sub_paths()
            )


def _count_entities(document: Any) -> int:
    """Count those of a block at each insertion, as a small file can nest them into millions."""

    @cache
    def count_in(name: str) -> int:
        entities = document.blocks.get(name) or ()
        return sum(
            1 + one.mcount * count_in(one.dxf.name) if one.dxftype() == "INSERT" else 1
            for one in entities
        )

    return count_in("*Model_Space")
