"""The stages in which HNBS narrows an image's background down to its hard negatives."""

from dataclasses import dataclass

import cv2
import matplotlib
import numpy as np
import torch

from cracktrace.core.arrays import Floats, Mask, Rgb
from cracktrace.nn.functional import select_hard_negatives
from cracktrace.research.training.objective import minable_background
from cracktrace.research.training.picture_grids import PictureGrid, show_mask
from cracktrace.research.training.recipe import Loss

_MARK = np.array([0, 255, 255], np.uint8)


@dataclass(frozen=True, slots=True, eq=False)
class MiningStages:
    """Each mask lies within the one before."""

    background: Mask
    candidates: Mask
    selected: Mask


def trace_mining(logits: Floats, label: Mask, loss: Loss) -> MiningStages:
    """Select with the loss's own functions, so that the picture is of what is trained."""
    background = minable_background(torch.tensor(label, dtype=torch.float), loss)
    maps = torch.tensor(logits)[None, None], background[None, None]
    candidates, selected = (
        select_hard_negatives(*maps, tau=loss.tau, rho=rho)[0, 0].numpy() for rho in (1, loss.rho)
    )
    return MiningStages(background.numpy(), candidates, selected)


def show_mining(
    rgb: Rgb, logits: Floats, label: Mask, loss: Loss, *, name: str, subject: str
) -> PictureGrid:
    """The photo may have another size than the maps. ``subject`` names the network."""
    stages = trace_mining(logits, label, loss)
    behind = cv2.resize(rgb, label.shape[::-1], interpolation=cv2.INTER_AREA)
    panels = {
        "Photo": rgb,
        "Crack probability": colour_map(torch.tensor(logits).sigmoid().numpy()),
        f"1. Background\n{stages.background.sum():,} px": show_mask(stages.background),
        f"2. Candidates, p ≥ {loss.tau:g}\n{stages.candidates.sum():,} px": mark_pixels(
            behind, stages.candidates
        ),
        f"3. Hard negatives\n{stages.selected.sum():,} px": mark_pixels(behind, stages.selected),
    }
    caption = (
        f"HNBS with {subject}. Of the labelled background (white), it takes the likeliest "
        f"candidates (cyan), up to {100 * loss.rho:g}% of that background."
    )
    return PictureGrid([(title, [one]) for title, one in panels.items()], [name], caption)


def colour_map(values: Floats) -> Rgb:
    return np.ascontiguousarray(matplotlib.colormaps["inferno"](values, bytes=True)[..., :3])


def mark_pixels(rgb: Rgb, pixels: Mask) -> Rgb:
    return np.where(pixels[..., None], _MARK, rgb // 2)
