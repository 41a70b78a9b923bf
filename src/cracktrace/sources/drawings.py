"""A structure's drawing, from a PDF, a DXF or a picture, as a sheet to mark defects on."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from cracktrace.core.arrays import Floats, Rgb
from cracktrace.core.errors import CracktraceError, UsageError
from cracktrace.core.homography import resizing
from cracktrace.core.resizing import shrink
from cracktrace.sources.photo import read_photo

MOST_BYTES = 50_000_000
_SHEET_PX = 3000
_MM_PER_POINT = 25.4 / 72


class DrawingSheet(NamedTuple):
    """``to_own`` is the homography from its pixels to the ``coordinates`` of its drawing."""

    rgb: Rgb
    to_own: Floats
    coordinates: str


def read_drawing(path: Path, page: int = 1) -> DrawingSheet:
    if not path.is_file():
        raise UsageError(f"There is no file {path}.")
    if path.stat().st_size > MOST_BYTES:
        raise UsageError(
            f"{path.name} is over {MOST_BYTES / 1e6:g} MB, which is the limit for a drawing."
        )
    try:
        match path.suffix.lower():
            case ".pdf":
                return _read_pdf(path, page)
            case ".dxf":
                from cracktrace.sources.cad import draw_dxf  # Slow to import.

                return DrawingSheet(*draw_dxf(path.read_bytes(), _SHEET_PX), "its own")
            case ".dwg":
                raise UsageError("Save it from CAD as DXF or PDF.")
        return _read_picture(path)
    except CracktraceError as error:
        raise UsageError(f"{path.name} cannot be used as a drawing. {error}") from None
    except Exception as error:  # Of a damaged file, the parsers raise every kind.
        raise UsageError(f"{path.name} is damaged, or needs a password. Save it again.") from error


def _read_pdf(path: Path, number: int) -> DrawingSheet:
    """Its forms are not started, so no script in it runs."""
    import pypdfium2

    with pypdfium2.PdfDocument(path.read_bytes()) as document:
        if not 1 <= number <= len(document):
            raise UsageError(f"Its pages are 1 to {len(document)}; not {number}.")
        page = document[number - 1]
        zoom = _SHEET_PX / max(page.get_size())
        rgb = np.array(page.render(zoom, may_draw_forms=False).to_pil().convert("RGB"))
    step = _MM_PER_POINT / zoom
    to_own = np.array([[step, 0, step / 2], [0, -step, (len(rgb) - 0.5) * step], [0, 0, 1]])
    return DrawingSheet(rgb, to_own, "millimetres on its page, from the bottom left")


def _read_picture(path: Path) -> DrawingSheet:
    whole = read_photo(path)
    rgb = shrink(whole, _SHEET_PX / max(whole.shape[:2]))
    to_own = resizing((rgb.shape[1], len(rgb)), (whole.shape[1], len(whole)))
    return DrawingSheet(rgb, to_own, "its pixels, from the top left")
