"""The marker card, as a PDF that prints at true size."""

from pathlib import Path
from typing import Literal, TypeAlias

from PIL import Image, ImageDraw, ImageFont

from cracktrace.calibration.marker import CARD_MARGIN, marker_cells
from cracktrace.core.errors import UsageError
from cracktrace.core.numbers import checked_number

Paper: TypeAlias = Literal["a4", "letter", "a3"]

_PAPER_MM = {"a4": (210, 297), "letter": (215.9, 279.4), "a3": (297, 420)}
_UNPRINTABLE_MM = 8
_RULER_MM = 150
_PX_PER_MM = 24


def card_picture(side_mm: float, side_px: int) -> Image.Image:
    """Return the card to cut out: the marker within its white border, labelled with its size."""
    margin_px = round(CARD_MARGIN * side_px)
    card = Image.new("L", (side_px + 2 * margin_px,) * 2, 255)
    marker = Image.fromarray(marker_cells()).resize((side_px,) * 2, Image.Resampling.NEAREST)
    card.paste(marker, (margin_px, margin_px))
    place, font = (
        (card.width / 2, card.height - 0.2 * margin_px),
        ImageFont.load_default(side_px / 22),
    )
    ImageDraw.Draw(card).text(place, f"--marker-mm {side_mm:g}", 0, font, anchor="ms")
    return card


def write_marker_pdf(path: Path, side_mm: object, paper: Paper = "a4") -> None:
    width_mm, height_mm = _PAPER_MM[paper]
    largest_mm = int((width_mm - 2 * _UNPRINTABLE_MM) / (1 + 2 * CARD_MARGIN))
    side_mm = checked_number(
        side_mm, f"On {paper.title()}, the marker's side", (10, largest_mm), "mm"
    )
    if path.exists():
        raise UsageError(f"{path} exists. Choose another `out`.")
    # Whole pixels per cell keep every edge exact; the page's resolution takes up the rest.
    cells = len(marker_cells())
    side_px = cells * round(side_mm * _PX_PER_MM / cells)
    per_mm = side_px / side_mm
    page = Image.new("L", (round(width_mm * per_mm), round(height_mm * per_mm)), 255)
    pen, card = ImageDraw.Draw(page), card_picture(side_mm, side_px)

    def write(x_mm: float, y_mm: float, text: str, size_mm: float) -> None:
        font = ImageFont.load_default(size_mm * per_mm)
        pen.text((x_mm * per_mm, y_mm * per_mm), text, 0, font, anchor="ms")

    left, top = (page.width - card.width) // 2, round(68 * per_mm)
    page.paste(card, (left, top))
    pen.rectangle(
        (left - 2, top - 2, left + card.width + 1, top + card.height + 1), outline=0, width=2
    )
    write(width_mm / 2, 20, f"cracktrace marker card: {side_mm:g} mm", 6)
    write(
        width_mm / 2,
        28,
        "Print at 100% (actual size), on matt paper. Cut along the thin line.",
        3.6,
    )
    write(
        width_mm / 2,
        34,
        f"This ruler must measure {_RULER_MM} mm, and the black square {side_mm:g} mm.",
        3.6,
    )
    for mark in range(_RULER_MM + 1):
        x_mm = (width_mm - _RULER_MM) / 2 + mark
        end_mm = 42 + (7 if mark % 10 == 0 else 5 if mark % 5 == 0 else 3)
        pen.line([(x_mm * per_mm, y_mm * per_mm) for y_mm in (42, end_mm)], 0, 4)
        if mark % 10 == 0:
            write(x_mm, 53.5, str(mark), 3)
    path.parent.mkdir(parents=True, exist_ok=True)
    black_and_white = page.convert("1", dither=Image.Dither.NONE)
    black_and_white.save(path, "PDF", resolution=25.4 * per_mm, title="cracktrace marker card")
