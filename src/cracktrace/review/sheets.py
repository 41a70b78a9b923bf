"""Adding drawings, and pinning photos, defects and maps on them."""

import os
import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cracktrace.core.errors import UsageError
from cracktrace.core.homography import lands_inside, transform
from cracktrace.core.wording import first_few
from cracktrace.files.photo_rows import PHOTO_COLUMN, PhotoRows
from cracktrace.files.spreadsheet import Row, read_rows
from cracktrace.pipeline.pictures import encode_jpeg
from cracktrace.results.documents import DRAWINGS, PINS, Drawing, DrawingPin
from cracktrace.results.reading import Results
from cracktrace.results.records import Status
from cracktrace.results.review_writer import ReviewWriter
from cracktrace.review.edits import Point
from cracktrace.review.register import find_defects
from cracktrace.sources.discovery import printable
from cracktrace.sources.drawings import read_drawing
from cracktrace.survey.elements import read_defects

if TYPE_CHECKING:
    from cracktrace.review.session import ReviewSession

MOST_DRAWINGS = 200
_COLUMNS = {
    "drawing": "drawing|sheet",
    "defect": "defect(number|no|id)?",
    "photo_x": "(photo|image)x(px)?",
    "photo_y": "(photo|image)y(px)?",
    "photo": PHOTO_COLUMN,
    "x": "(drawing)?x",
    "y": "(drawing)?y",
}


class _Wanted(NamedTuple):
    drawing: str
    xy: Point
    photo: str
    defect: str
    photo_xy: Point | None


class DrawingEditor:
    """Places are in a drawing's own coordinates: a DXF's; millimetres from the bottom left of a
    PDF's page; or pixels from the top left of a picture.
    """

    def __init__(self, session: "ReviewSession") -> None:
        self._session = session

    def add(self, path: str | os.PathLike[str], *, page: int = 1) -> str:
        """Keep a copy of a PDF's page, a DXF or a picture, and return its name.

        It replaces one of that name and kind, whose pins stay at their coordinates.
        """
        sheet, file = read_drawing(Path(path), page), Path(path)
        name = printable(file.stem) + (f", page {page}" if page > 1 else "")
        size_px = sheet.rgb.shape[1], len(sheet.rgb)
        drawing = Drawing(
            size_px=size_px, to_own=sheet.to_own.tolist(), coordinates=sheet.coordinates
        )
        with self._session.write() as writer:
            known = DRAWINGS.read(writer)
            if known.get(name, drawing).coordinates != drawing.coordinates:
                name += file.suffix.lower()
            if len(known.keys() - {name}) >= MOST_DRAWINGS:
                raise UsageError(f"A project takes {MOST_DRAWINGS} drawings at most.")
            DRAWINGS.write(writer, {name: drawing})
            writer.set_attachment(f"sheet {name}", encode_jpeg(sheet.rgb, quality=90))
            writer.set_attachment(
                f"source {name}", file.read_bytes() if file.suffix.lower() == ".dxf" else None
            )
            writer.note_change()
        return name

    def remove(self, name: str) -> None:
        """Its pins go too."""
        with self._session.write() as writer:
            name = _find_drawing(writer, name)[0]
            PINS.write(
                writer, {key: None for key, pin in PINS.read(writer).items() if pin.drawing == name}
            )
            DRAWINGS.write(writer, {name: None})
            for kind in ("sheet", "source"):
                writer.set_attachment(f"{kind} {name}", None)
            writer.note_change()

    def pin(
        self,
        drawing: str,
        xy: Point,
        *,
        photo: str = "",
        defect: str = "",
        photo_xy: Point | None = None,
    ) -> None:
        """Put a defect, or all of a photo's, at a place. Pinning it again moves it.

        With ``photo_xy``, that point of the photo is tied to the place. Two ties lay the photo's
        whole map on the drawing, and a third corrects its shape, or mirrors it.
        """
        self._store([_Wanted(drawing, xy, photo, defect, photo_xy)])

    def unpin(self, keys: Sequence[str]) -> None:
        with self._session.write() as writer:
            PINS.write(writer, dict.fromkeys(keys))
            writer.note_change()

    def take_pins(self, path: str | os.PathLike[str]) -> int:
        """Pin each row of a table, and return how many there are."""
        rows = read_rows(
            Path(path),
            _COLUMNS,
            is_header=lambda found: found >= {"x", "y"} and bool(found & {"photo", "defect"}),
            expected="the columns drawing, x, y, and photo or defect",
        )
        self._store(list(map(_read_pin, rows)))
        return len(rows)

    def _store(self, wanted: Sequence[_Wanted]) -> None:
        with self._session.write() as writer:
            numbers = [one.defect for one in wanted if one.defect]
            stored = Results(writer, writer.folder, self._session.results.cache)
            defects = iter(find_defects(read_defects(stored, writer), numbers) if numbers else ())
            photo_ids, pins = (
                _find_photos(writer, [one.photo for one in wanted if one.photo]),
                PINS.read(writer),
            )
            for one in wanted:
                if bool(one.photo) == bool(one.defect):
                    raise UsageError("A pin is of one photo, or of one defect.")
                name, drawing = _find_drawing(writer, one.drawing)
                sheet_xy = transform(drawing.to_sheet, np.array([one.xy], float))
                if not lands_inside(np.eye(3), sheet_xy, drawing.size_px)[0]:
                    corners = transform(
                        np.array(drawing.to_own), np.array([(0, 0), drawing.size_px], float)
                    )
                    x, y = (
                        f"{low:,.0f} to {high:,.0f}" for low, high in np.sort(corners, axis=0).T
                    )
                    raise UsageError(
                        f"{one.xy[0]:g}, {one.xy[1]:g} lies outside {name}, where x is {x}, "
                        f"and y is {y}."
                    )
                keys = next(defects).keys if one.defect else (None,)
                pin = DrawingPin(
                    drawing=name,
                    own_xy=one.xy,
                    defect=keys[0],
                    photo_id=photo_ids.get(one.photo),
                    photo_xy=one.photo_xy,
                )
                about = name, pin.photo_id, pin.photo_xy
                pins = {
                    k: p
                    for k, p in pins.items()
                    if (p.drawing, p.photo_id, p.photo_xy) != about or p.defect not in keys
                }
                pins[secrets.token_hex(8)] = pin
            PINS.replace(writer, pins)
            writer.note_change()


def _find_drawing(writer: ReviewWriter, typed: str) -> tuple[str, Drawing]:
    """The only one need not be named."""
    drawings = DRAWINGS.read(writer)
    names = {name.casefold(): name for name in drawings}
    only = min(drawings) if not typed and len(drawings) == 1 else None
    if name := names.get(typed.casefold()) or names.get(Path(typed).stem.casefold()) or only:
        return name, drawings[name]
    raise UsageError(
        f"There is no drawing {typed!r}. These results have: {first_few(list(drawings)) or 'none'}."
    )


def _find_photos(writer: ReviewWriter, names: Sequence[str]) -> dict[str, int]:
    table = PhotoRows([Row({"photo": name}, "A pin") for name in dict.fromkeys(names)])
    found = (
        {row.cells["photo"]: key for key, row in table.matches(writer.records(status=Status.OK))}
        if names
        else {}
    )
    if unknown := [name for name in names if name not in found]:
        raise UsageError(f"These results have no inspected photo {first_few(unknown, 5)}.")
    return found


def _read_pin(row: Row) -> _Wanted:
    x, y, photo_x, photo_y = map(row.number, ("x", "y", "photo_x", "photo_y"))
    if x is None or y is None or (photo_x is None) != (photo_y is None):
        raise UsageError(f"{row.where}: a place needs both its x and its y.")
    photo_xy = None if photo_x is None or photo_y is None else (photo_x, photo_y)
    return _Wanted(row.text("drawing"), (x, y), row.text("photo"), row.text("defect"), photo_xy)
