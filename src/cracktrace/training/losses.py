"""Loss terms. All take (N, 1, H, W) logits and labels."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from cracktrace.training.networks.tracenet import Logits
from cracktrace.training.recipe import Loss


def dice_loss(probability: Tensor, label: Tensor, *, smoothing: float) -> Tensor:
    """Return one minus the soft Dice score of the whole batch."""
    overlap = 2 * (probability * label).sum() + smoothing
    return 1 - overlap / (probability.sum() + label.sum() + smoothing)


def hnbs_loss(logits: Tensor, background: Tensor, *, tau: float, rho: float) -> Tensor:
    """CGHN-Net's hard-negative background suppression.

    Per image, average the cross-entropy of the background pixels that look most like crack:
    those with a probability of ``tau`` or more, up to a share ``rho`` of the background.
    """
    losses = []
    for image_logits, is_background in zip(logits, background, strict=True):
        candidates = image_logits[is_background & (image_logits >= math.log(tau / (1 - tau)))]
        count = min(len(candidates), max(1, int(rho * int(is_background.sum()))))
        losses.append(functional.softplus(candidates.topk(count).values).sum() / max(count, 1))
    return torch.stack(losses).mean()


def edge_label(crack: Tensor) -> Tensor:
    """Return the mask minus its 3 x 3 erosion, which keeps the edge inside the crack."""
    return crack * _dilated(1 - crack)


def tracenet_loss(logits: Logits, crack: Tensor, known: Tensor, settings: Loss) -> Tensor:
    """Sum cross-entropy and Dice on both maps, and HNBS, over the pixels that are ``known``."""
    # A pixel beside a label may be the labeller's slip, so it is no hard negative.
    background = (_dilated(crack) == 0) & (known > 0)
    hnbs = hnbs_loss(logits.crack, background, tau=settings.hnbs_tau, rho=settings.hnbs_rho)
    return (
        _map_loss(logits.crack, crack, known)
        + settings.edge_weight * _map_loss(logits.edge, edge_label(crack), known)
        + settings.hnbs_weight * hnbs
    )


def _map_loss(logits: Tensor, label: Tensor, known: Tensor) -> Tensor:
    probability, label = logits.sigmoid() * known, label * known
    entropy = functional.binary_cross_entropy_with_logits(logits, label, weight=known)
    # In the batch's Dice, wide cracks drown hairlines; each image's own Dice does not let them.
    per_image = [
        dice_loss(image, truth, smoothing=1.0)
        for image, truth in zip(probability, label, strict=True)
        if truth.any()
    ]
    dice = dice_loss(probability, label, smoothing=1.0)
    return 2 * entropy + (dice + torch.stack(per_image or [dice]).mean()) / 2


def _dilated(mask: Tensor) -> Tensor:
    # Shifted maxima are several times faster than max_pool2d on one channel.
    padded = functional.pad(mask, (1, 1, 1, 1))
    rows = padded[..., :-2, :].maximum(padded[..., 1:-1, :]).maximum(padded[..., 2:, :])
    return rows[..., :-2].maximum(rows[..., 1:-1]).maximum(rows[..., 2:])
