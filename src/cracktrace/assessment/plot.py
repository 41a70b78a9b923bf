"""Cracks drawn over their picture."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from cracktrace.assessment.assessor import Assessment
from cracktrace.core.cracks import UNKNOWN
from cracktrace.core.measurement import select_listed
from cracktrace.grading.palette import DOUBTFUL, grade_colours

_MIN_SIDE_PX, _LINE_PX, _TEXT_PX = 700, 2, 14
_INK = "#1c2630"


def draw_cracks(
    preview: Image.Image, size_px: tuple[int, int], assessment: Assessment
) -> Image.Image:
    """Colour each stretch, number the cracks, and add a key. ``size_px`` is the original's."""
    enlarge = max(1, _MIN_SIDE_PX / max(preview.size))
    picture = preview.convert("RGB").resize([round(side * enlarge) for side in preview.size])
    pen, zoom = ImageDraw.Draw(picture), np.divide(picture.size, size_px)
    font, colours, key = ImageFont.load_default(_TEXT_PX), grade_colours(assessment.standard), {}

    def write(place_xy: tuple[float, float], text: str, colour: str) -> None:
        pen.text(place_xy, text, colour, font, stroke_width=2, stroke_fill=_INK)

    for crack in assessment.cracks:
        for stretch in crack.stretches:
            name = "width unknown" if stretch.grade == UNKNOWN else stretch.grade or "crack"
            name, colour = (
                ("doubtful", DOUBTFUL) if crack.is_doubtful else (name, colours[stretch.grade])
            )
            line = ((stretch.points_xy + 0.5) * zoom).ravel().tolist()
            if name == "width unknown":  # Its pale colour would be lost on concrete.
                pen.line(line, _INK, _LINE_PX + 2)
            pen.line(line, colour, _LINE_PX)
            key[name] = colour
    for crack in select_listed(assessment.cracks):
        x, y = np.clip(
            zoom * crack.widest_xy + 6, 0, np.subtract(picture.size, 2 * _TEXT_PX)
        ).tolist()
        write((x, y), str(crack.number), "white")
    for row, (name, colour) in enumerate(sorted(key.items())):
        write((8, 6 + row * (_TEXT_PX + 4)), name, colour)
    return picture
