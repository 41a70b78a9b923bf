"""A run's explanation of one photo, as picture files."""

from pathlib import Path
from typing import NamedTuple

import cv2
import matplotlib
import numpy as np
from matplotlib.figure import Figure
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from cracktrace.core.arrays import Floats, Mask, Rgb
from cracktrace.core.errors import UsageError
from cracktrace.files.settings import validated
from cracktrace.nn.checkpoint import read_metadata
from cracktrace.nn.runs import find_weights, load_run
from cracktrace.research.training.explain.maps import Explanation, explain_tile, trace_layers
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


class Shown(NamedTuple):
    """The part of the photo that the pictures show, and each output's layer for Grad-CAM."""

    rows: slice
    columns: slice
    layers: dict[str, str]


def explain(
    run: Path, image: Path, out: Path, *, mask: Path | None = None, layer: str | None = None
) -> Shown:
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
    shown = rgb[window]
    explanation = explain_tile(
        network, pad_tile(shown, tiling), pad_tile(label[window], tiling) > 127, loss, layer=layer
    )
    _write(_pictures(explanation, shown), out)
    rows, columns = (
        slice(round(s.start * tiling.shrink), round(s.stop * tiling.shrink)) for s in window
    )
    return Shown(rows, columns, explanation.layers)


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


def _pictures(explanation: Explanation, rgb: Rgb) -> dict[str, Rgb]:
    inside = np.s_[: rgb.shape[0], : rgb.shape[1]]

    def coloured(values: Floats, photo_share: float = 0.0) -> Rgb:
        colours = matplotlib.colormaps["inferno"](values[inside], bytes=True)[..., :3]
        return cv2.addWeighted(rgb, photo_share, np.ascontiguousarray(colours), 1 - photo_share, 0)

    def marked(pixels: Mask) -> Rgb:
        return np.where(pixels[inside][..., None], np.array([0, 255, 255], np.uint8), rgb // 2)

    return {
        "photo": rgb,
        **{f"{name}-probability": coloured(v) for name, v in explanation.probabilities.items()},
        **{f"{name}-grad-cam": coloured(v, 0.35) for name, v in explanation.grad_cams.items()},
        **{f"gate-{n}-attention": coloured(v) for n, v in enumerate(explanation.gates, start=1)},
        "hnbs-pixels": marked(explanation.hard_negatives),
    }


def _write(pictures: dict[str, Rgb], out: Path) -> None:
    paths = {name: out / f"{name}.png" for name in pictures}
    for path in (*paths.values(), out / OVERVIEW):
        if path.exists() and not _is_ours(path):
            raise UsageError(
                f"{path} exists and is not from 'cracktrace explain'. Choose another `out`."
            )
    out.mkdir(parents=True, exist_ok=True)
    for stale in filter(_is_ours, list(out.glob("*.png"))):
        stale.unlink()
    signature = PngInfo()
    signature.add_text("Software", _SOFTWARE)
    height, width = pictures["photo"].shape[:2]
    rows = -(-len(pictures) // 4)
    row_inches = 4 * min(height / width, 2) + 0.4
    figure = Figure(figsize=(16, rows * row_inches + 0.4), layout="constrained")
    for place, (name, picture) in enumerate(pictures.items(), start=1):
        Image.fromarray(picture).save(paths[name], pnginfo=signature)
        axes = figure.add_subplot(rows, 4, place, title=name, xticks=[], yticks=[])
        axes.imshow(picture)
    figure.supxlabel(
        "Maps run from 0 (black) to 1 (yellow). Gates are numbered from coarse to fine."
    )
    figure.savefig(out / OVERVIEW, dpi=100, metadata={"Software": _SOFTWARE})


def _is_ours(path: Path) -> bool:
    try:
        with Image.open(path) as image:
            return image.info.get("Software") == _SOFTWARE
    except (OSError, Image.DecompressionBombError):
        return False
