"""Grids of titled pictures, and saving a figure for the screen and for a paper."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from textwrap import fill

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from cracktrace.core.arrays import Mask, Rgb
from cracktrace.segment.segmenter import shrink_by

SUFFIXES = (".png", ".pdf")
_LARGEST_PX, _PANEL_INCHES, _LETTERS_PER_PANEL = 800, 2.4, 36


@dataclass(frozen=True, slots=True)
class PictureGrid:
    """``columns`` are titles, each with one picture for every name in ``rows``."""

    columns: Sequence[tuple[str, Sequence[Rgb]]]
    rows: Sequence[str]
    caption: str


def show_mask(mask: Mask) -> Rgb:
    return np.dstack([mask * np.uint8(255)] * 3)


@contextmanager
def figure_style() -> Iterator[None]:
    """Names are text, dollar signs too. Publishers refuse the default Type 3 fonts."""
    with (
        matplotlib.rc_context({"text.parse_math": False, "pdf.fonttype": 42}),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The figure shows a box for it.
        yield


def plot_grid(grid: PictureGrid) -> Figure:
    # A protocol may have squeezed the masks into a square. They are drawn in their photo's shape.
    shapes = [picture.shape[0] / picture.shape[1] for picture in grid.columns[0][1]]
    heights, count = np.clip(shapes, 0.3, 1.5), len(grid.columns)
    size = (0.3 + _PANEL_INCHES * count, 1 + _PANEL_INCHES * heights.sum())
    figure = Figure(figsize=size, layout="constrained")
    panels = figure.subplots(len(shapes), count, squeeze=False, height_ratios=heights)
    for column, (title, pictures) in zip(panels.T, grid.columns, strict=True):
        column[0].set_title(title, size="medium")
        for axes, picture, shape in zip(column, pictures, shapes, strict=True):
            small = shrink_by(picture, max(1, max(picture.shape) / _LARGEST_PX))
            axes.imshow(small, extent=(0, 1, shape, 0))
            axes.set_axis_off()
    for axes, name in zip(panels[:, 0], grid.rows, strict=True):
        place = {"rotation": 90, "ha": "right", "va": "center", "transform": axes.transAxes}
        axes.text(-0.02, 0.5, name, size="small", **place)
    figure.supxlabel(fill(grid.caption, _LETTERS_PER_PANEL * count), size="small")
    return figure


def save_figure(figure: Figure, stem: Path, software: str = "cracktrace") -> None:
    """Write it as PNG and as PDF."""
    png, pdf = map(stem.with_suffix, SUFFIXES)
    figure.savefig(png, dpi=110, metadata={"Software": software})
    figure.set_layout_engine("none")  # Laying it out takes longer than drawing it.
    figure.savefig(pdf, dpi=300, metadata={"Creator": software, "CreationDate": None})
