"""Crack maps: a surface's stitched picture with its cracks, as files of the results folder."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
from PIL import Image, ImageDraw, ImageFont, UnidentifiedImageError

from cracktrace.assessment.plot import INK, draw_lines
from cracktrace.core.arrays import Floats, Rgb
from cracktrace.core.polylines import simplify
from cracktrace.export.overlay import mark_defects
from cracktrace.export.stitching import MapFrame, stitch
from cracktrace.export.units import Units
from cracktrace.files.writing import write_atomically
from cracktrace.grading.palette import Pen, Pens
from cracktrace.results.folder import REPORT_FILES, ResultsFolder
from cracktrace.results.layout import Layout
from cracktrace.results.records import PhotoRecord
from cracktrace.results.surface import Surface
from cracktrace.sources.photo import read_photo
from cracktrace.workers.local import core_count

# Each file's comment marks it as ours, and tells what it was made from.
_MARK = b"cracktrace "
_MIN_WIDTH_PX = 900
# Each holds several arrays of its full size while it is stitched.
_MAPS_AT_ONCE = 4


@dataclass(frozen=True, slots=True, eq=False)
class CrackMap:
    """``lines`` and ``anchors`` are in the frame's pixels, and paths below the results folder."""

    id: int
    layout: Layout
    records: Mapping[int, PhotoRecord]
    frame: MapFrame
    lines: Sequence[tuple[Pen, Floats]]
    anchors: Mapping[str, Floats]

    @classmethod
    def of(cls, surface: Surface, numbers: Mapping[str, str]) -> Self:
        layout, frame = surface.layout, MapFrame.around(surface.layout)
        lines, anchors = mark_defects(
            surface.cracks, surface.findings, numbers, Pens(surface.run.standard)
        )
        lines = [(pen, simplify(frame.to_pixels(layout.to_map(xy)), 0.3)) for pen, xy in lines]
        anchors = {number: frame.to_pixels(layout.to_map(xy)) for number, xy in anchors.items()}
        return cls(surface.id, layout, surface.records, frame, lines, anchors)

    @property
    def key(self) -> bytes:
        """Tells what its plain picture is made from."""
        return _digest(
            (self.records[at].content_mark, self.frame.to_pixels(outline_xy).round(1).tolist())
            for at, outline_xy in self.layout.outlines_xy.items()
        )

    def read_picture(self, folder: ResultsFolder) -> Rgb:
        if _read_comment(path := folder.root / self.plain_path) == self.key:
            return read_photo(path)
        return stitch(self.layout, self.frame, folder)

    @property
    def path(self) -> str:
        """The picture with its cracks, key and scale bar."""
        return f"{REPORT_FILES}/map-{self.id}.jpg"

    @property
    def plain_path(self) -> str:
        return f"{REPORT_FILES}/surface-{self.id}.jpg"

    def summarise(self) -> dict[str, object]:
        """Say where it is, and where its photos lie in its pixels."""
        photos = [
            {
                "image_id": self.records[key].image_id,
                "name": self.records[key].name,
                "outline_xy": self.frame.to_pixels(outline_xy[::4]).round().tolist(),
            }
            for key, outline_xy in self.layout.outlines_xy.items()
        ]
        return {"id": self.id, "path": self.path, "size_px": self.frame.size_px, "photos": photos}


def write_maps(kept: Collection[CrackMap], folder: ResultsFolder, units: Units) -> None:
    """Write each one's two pictures, unless they already show this, and remove all others."""

    def write(one: CrackMap) -> None:
        plain, drawn = folder.root / one.plain_path, [(pen, xy.tobytes()) for pen, xy in one.lines]
        _refresh(plain, one.key, partial(_stitch_picture, one, folder))
        key = _digest([one.key, units, one.layout.is_scaled and one.frame, *drawn])
        _refresh(folder.root / one.path, key, partial(_draw, one, plain, units))

    with ThreadPoolExecutor(min(core_count(), _MAPS_AT_ONCE)) as pool:
        list(pool.map(write, kept))
    wanted = {folder.root / path for one in kept for path in (one.path, one.plain_path)}
    for pattern in ("map-*.jpg", "surface-*.jpg"):
        for path in set((folder.root / REPORT_FILES).glob(pattern)) - wanted:
            if _read_comment(path).startswith(_MARK):
                path.unlink()


def _stitch_picture(crack_map: CrackMap, folder: ResultsFolder) -> Image.Image:
    return Image.fromarray(stitch(crack_map.layout, crack_map.frame, folder))


def _digest(parts: Iterable[object]) -> bytes:
    return _MARK + hashlib.sha256(repr(list(parts)).encode()).hexdigest().encode()


def _refresh(path: Path, key: bytes, make: Callable[[], Image.Image]) -> None:
    if _read_comment(path) != key:
        with write_atomically(path) as written:
            make().save(written, quality=88, subsampling=0, comment=key)


def _read_comment(path: Path) -> bytes:
    try:
        with Image.open(path) as picture:
            return bytes(picture.info.get("comment", b""))
    except (FileNotFoundError, UnidentifiedImageError):
        return b""


def _draw(crack_map: CrackMap, plain: Path, units: Units) -> Image.Image:
    """The key and the scale bar go in a strip below the picture, where they hide nothing."""
    frame = crack_map.frame
    width_px, height_px = max(frame.size_px[0], _MIN_WIDTH_PX), frame.size_px[1]
    text_px = width_px // 60
    picture = Image.new("RGB", (width_px, height_px + 5 * text_px), "white")
    with Image.open(plain) as stitched:
        picture.paste(stitched)
    canvas, font = ImageDraw.Draw(picture), ImageFont.load_default(text_px)
    draw_lines(canvas, crack_map.lines, max(2, max(frame.size_px) // 600))

    def add_entry(x: float, row: float, length_px: float, pen: Pen) -> float:
        y = height_px + row * text_px
        draw_lines(canvas, [(pen, np.array([[x, y], [x + length_px, y]]))], text_px // 3)
        canvas.text((x + length_px + text_px / 2, y), pen.label, INK, font, anchor="lm")
        return x + length_px + 2 * text_px + font.getlength(pen.label)

    x: float = text_px
    for pen in sorted({pen for pen, _ in crack_map.lines}):
        x = add_entry(x, 1.5, 1.5 * text_px, pen)
    if crack_map.layout.is_scaled:
        label, length_mm = units.scale_bar(frame.size_px[0] * frame.units_per_px)
        add_entry(text_px, 3.4, length_mm / frame.units_per_px, Pen(0, label, INK, ""))
    else:
        canvas.text((text_px, height_px + 3.4 * text_px), "No scale", INK, font, anchor="lm")
    return picture
