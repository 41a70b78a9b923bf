"""A run's explanation of one photo, as picture files."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from matplotlib.figure import Figure
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from cracktrace.core.arrays import Floats, Mask, Rgb
from cracktrace.core.errors import UsageError
from cracktrace.files.settings import validated
from cracktrace.nn.checkpoint import read_metadata
from cracktrace.nn.runs import find_weights, load_run
from cracktrace.research.training.explain.hard_negatives import (
    colour_map,
    mark_pixels,
    show_mining,
    trace_mining,
)
from cracktrace.research.training.explain.maps import Explanation, explain_tile, trace_layers
from cracktrace.research.training.picture_grids import (
    SUFFIXES,
    figure_style,
    plot_grid,
    save_figure,
)
from cracktrace.research.training.recipe import Loss
from cracktrace.segment.card import Tiling
from cracktrace.segment.segmenter import shrink_by
from cracktrace.segment.tiling import pad_tile, probability_maps
from cracktrace.sources.mask import read_mask
from cracktrace.sources.photo import read_photo

OVERVIEW = "overview.png"
# Gradients need every layer's output in memory.
_LARGEST_PX = 640
_PROBE_PX = 128
_SOFTWARE = "cracktrace explain"


class ExplainedWindow(NamedTuple):
    """The part of the photo that the pictures show, and each output's layer for Grad-CAM."""

    rows: slice
    columns: slice
    layers: dict[str, str]


def explain(
    run: Path, image: Path, out: Path, *, mask: Path | None = None, layer: str | None = None
) -> ExplainedWindow:
    """Write the pictures. A large photo is explained where the response is strongest."""
    weights = find_weights(run)
    metadata, network = read_metadata(weights), load_run(weights)
    loss = validated(Loss, metadata["recipe"]["loss"], f"The recipe in {weights}")
    tiling = validated(Tiling, metadata["tiling"], f"The tiling in {weights}")

    rgb = read_photo(image)
    label = np.zeros(rgb.shape[:2], bool) if mask is None else read_mask(mask, rgb.shape)
    rgb, label = shrink_by(rgb, tiling.shrink), shrink_by(label * np.uint8(255), tiling.shrink)
    side_px = tiling.tile_px if tiling.fixed_size else _LARGEST_PX
    window = _strongest_window(
        probability_maps(network.predict_maps, rgb, tiling)["crack"], side_px
    )
    shown, label = rgb[window], label[window] > 127
    explanation = explain_tile(network, pad_tile(shown, tiling), layer=layer)
    logits = explanation.crack_logits[: shown.shape[0], : shown.shape[1]]
    pictures = _draw_maps(explanation, shown, trace_mining(logits, label, loss).selected)
    stages = show_mining(shown, logits, label, loss, name=image.name, subject="the kept weights")
    with figure_style():
        figures = {Path(OVERVIEW).stem: _plot_overview(pictures), "hnbs-stages": plot_grid(stages)}
        _write(pictures, figures, out)
    rows, columns = (
        slice(round(s.start * tiling.shrink), round(s.stop * tiling.shrink)) for s in window
    )
    return ExplainedWindow(rows, columns, explanation.layers)


def tabulate_layers(run: Path) -> list[tuple[str, str, str]]:
    """Return the name, channels and stride of each layer that Grad-CAM can be taken at."""
    blank = np.zeros((_PROBE_PX, _PROBE_PX, 3), np.uint8)
    _, features = trace_layers(load_run(run), blank, lambda *_: True)
    return [
        (name, str(maps.shape[1]), str(_PROBE_PX // maps.shape[2]))
        for name, maps in features.items()
    ]


def _strongest_window(probability: Floats, side_px: int) -> tuple[slice, slice]:
    response = cv2.blur(probability.astype(np.float32), (side_px // 2, side_px // 2))
    centre = np.unravel_index(response.argmax(), response.shape)
    starts = (
        max(0, min(int(c) - side_px // 2, size - side_px))
        for c, size in zip(centre, response.shape, strict=True)
    )
    rows, columns = (
        slice(start, min(start + side_px, size))
        for start, size in zip(starts, response.shape, strict=True)
    )
    return rows, columns


def _draw_maps(explanation: Explanation, rgb: Rgb, hard_negatives: Mask) -> dict[str, Rgb]:
    def coloured(values: Floats, photo_share: float = 0.0) -> Rgb:
        colours = colour_map(values[: rgb.shape[0], : rgb.shape[1]])
        return cv2.addWeighted(rgb, photo_share, colours, 1 - photo_share, 0)

    return {
        "photo": rgb,
        **{f"{name}-probability": coloured(v) for name, v in explanation.probabilities.items()},
        **{f"{name}-grad-cam": coloured(v, 0.35) for name, v in explanation.grad_cams.items()},
        **{f"gate-{n}-attention": coloured(v) for n, v in enumerate(explanation.gates, start=1)},
        "hnbs-pixels": mark_pixels(rgb, hard_negatives),
    }


def _write(pictures: dict[str, Rgb], figures: dict[str, Figure], out: Path) -> None:
    paths = {name: out / f"{name}.png" for name in pictures}
    for path in (*paths.values(), *(out / (name + s) for name in figures for s in SUFFIXES)):
        if path.exists() and not _is_ours(path):
            raise UsageError(
                f"{path} exists and is not from 'cracktrace explain'. Choose another `out`."
            )
    out.mkdir(parents=True, exist_ok=True)
    for stale in filter(_is_ours, list(out.glob("*.png"))):
        stale.unlink()
    signature = PngInfo()
    signature.add_text("Software", _SOFTWARE)
    for name, picture in pictures.items():
        Image.fromarray(picture).save(paths[name], pnginfo=signature)
    for name, figure in figures.items():
        save_figure(figure, out / name, _SOFTWARE)


def _plot_overview(pictures: dict[str, Rgb]) -> Figure:
    height, width = pictures["photo"].shape[:2]
    rows = -(-len(pictures) // 4)
    row_inches = 4 * min(height / width, 2) + 0.4
    figure = Figure(figsize=(16, rows * row_inches + 0.4), layout="constrained")
    for place, (name, picture) in enumerate(pictures.items(), start=1):
        axes = figure.add_subplot(rows, 4, place, title=name, xticks=[], yticks=[])
        axes.imshow(picture)
    figure.supxlabel(
        "Maps run from 0 (black) to 1 (yellow). Gates are numbered from coarse to fine."
    )
    return figure


def _is_ours(path: Path) -> bool:
    try:
        if path.suffix == ".pdf":
            return f"/Creator ({_SOFTWARE})".encode() in path.read_bytes()
        with Image.open(path) as image:
            return image.info.get("Software") == _SOFTWARE
    except (OSError, Image.DecompressionBombError):
        return False
