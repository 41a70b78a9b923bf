"""The demo's register: a drawing with the wall laid on it, defects by hand, and a Word report."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from cracktrace.core.arrays import Floats
from cracktrace.core.homography import transform
from cracktrace.demo.scenes import WALL_MM_PER_PX
from cracktrace.review.session import open_review

# Where the top left of the rendered wall lies on the drawing, in millimetres.
_ORIGIN_MM = 90, 290
_WALL_MM = 540, 320


def fill_register(out: Path, views: Mapping[str, Floats]) -> None:
    """``views`` hold the homography from the wall to each photo, by its name."""
    with open_review(out, reviewer="Demo") as session:
        if session.results.database.read_attachment("sheet elevation") is not None:
            return
        drawing = session.drawings.add(_draw_elevation(out / "elevation.dxf"))
        for name in (min(views), max(views)):
            photo_xy = np.divide(session.results.photo(name).size_px, 2)
            on_wall_mm = transform(np.linalg.inv(views[name]), photo_xy[None])[0] * WALL_MM_PER_PX
            x, y = (on_wall_mm * (1, -1) + _ORIGIN_MM).tolist()
            session.drawings.pin(drawing, (x, y), photo=name, photo_xy=(photo_xy[0], photo_xy[1]))
        number = session.register.add(
            "wall",
            "delamination",
            area="0.04 m2",
            location="At the foot",
            note="An example of a defect that is typed in.",
        )
        session.drawings.pin(drawing, (60, 30), defect=number)


def _draw_elevation(path: Path) -> Path:
    from ezdxf.filemanagement import new  # Slow to import.

    document, (width, height) = new(units=4), _WALL_MM
    space = document.modelspace()
    space.add_lwpolyline([(0, 0), (width, 0), (width, height), (0, height)], close=True)
    space.add_lwpolyline([(-30, 0), (width + 30, 0), (width + 30, -35), (-30, -35)], close=True)
    space.add_text("WALL: ELEVATION", height=12, dxfattribs={"insert": (0, height + 12)})
    document.saveas(path)
    return path
