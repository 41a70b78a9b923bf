"""A figure as one JPEG, with its lines, numbers and scale bar drawn in."""

import io

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from cracktrace.assessment.plot import INK, draw_lines
from cracktrace.core.polylines import simplify
from cracktrace.export.overlay import Figure

_BRAND, _LEADER = "#17405f", "#2f7fc1"
_LEAST_LABEL_PX, _MOST_PX = 16, 6000


def draw_figure(figure: Figure, width_px: int, text_px: int) -> tuple[bytes, tuple[int, int]]:
    """Return it with its size. One with many numbers is drawn larger, so that they can be read."""
    zoom = max(
        [
            width_px / figure.size_px[0],
            *(_LEAST_LABEL_PX / one.size_px[1] for one in figure.labels[:1]),
        ]
    )
    zoom = min(zoom, _MOST_PX / max(figure.size_px))
    width, height = (max(round(side * zoom), 1) for side in figure.size_px)
    text_px = round(text_px * width / width_px)
    picture = Image.new("RGB", (width, height + (2 * text_px if figure.scale_bar else 0)), "white")
    if jpeg := figure.read_jpeg():
        with Image.open(io.BytesIO(jpeg)) as source:
            source.draft("RGB", (width, height))
            picture.paste(source.resize((width, height), Image.Resampling.BILINEAR))
    canvas, line_px = ImageDraw.Draw(picture), max(text_px // 7, 2)
    draw_lines(
        canvas, [(pen, simplify((xy + 0.5) * zoom, 0.3)) for pen, xy in figure.lines], line_px
    )
    for label in figure.labels:
        centre_xy, anchor_xy = (np.array([label.centre_xy, label.anchor_xy]) + 0.5) * zoom
        canvas.line([*centre_xy, *anchor_xy], _LEADER, line_px)
        canvas.circle(anchor_xy.tolist(), 1.5 * line_px, _LEADER)
    font = (
        ImageFont.load_default(0.75 * zoom * figure.labels[0].size_px[1]) if figure.labels else None
    )
    for label in figure.labels:
        centre_xy, half_xy = (label.centre_xy + 0.5) * zoom, label.size_px * zoom / 2
        canvas.rectangle([*(centre_xy - half_xy), *(centre_xy + half_xy)], _BRAND)
        canvas.text(centre_xy.tolist(), label.text, "white", font, anchor="mm")
    canvas.rectangle((0, height, width, picture.height), "white")
    if figure.scale_bar is not None:
        (text, share), y = figure.scale_bar, height + text_px
        canvas.line((0, y, share * width, y), INK, 2 * line_px)
        canvas.text(
            (share * width + text_px / 2, y),
            text,
            INK,
            ImageFont.load_default(text_px),
            anchor="lm",
        )
    picture.save(file := io.BytesIO(), "JPEG", quality=85)
    return file.getvalue(), picture.size
