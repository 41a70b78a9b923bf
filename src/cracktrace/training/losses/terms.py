"""Loss terms, on (N, 1, H, W) tensors."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

EPSILON = 1e-6


def cross_entropy(logits: Tensor, label: Tensor) -> Tensor:
    """Return each pixel's binary cross-entropy."""
    return functional.binary_cross_entropy_with_logits(logits, label, reduction="none")


def dice_loss(probability: Tensor, label: Tensor, *, smoothing: float = EPSILON) -> Tensor:
    """Return one minus the soft Dice score of everything given, taken together."""
    overlap = 2 * (probability * label).sum() + smoothing
    return 1 - overlap / (probability.sum() + label.sum() + smoothing)


def focal_loss(logits: Tensor, label: Tensor) -> Tensor:
    """CGHN-Net's form, in which 0.8 weighs both classes alike."""
    entropy = cross_entropy(logits, label)
    return (0.8 * (1 - torch.exp(-entropy)) ** 2 * entropy).mean()


def tversky_loss(probability: Tensor, label: Tensor) -> Tensor:
    hit = (probability * label).sum()
    spurious, missed = probability.sum() - hit, label.sum() - hit
    return 1 - (hit + EPSILON) / (hit + 0.3 * spurious + 0.7 * missed + EPSILON)


def select_hard_negatives(
    logits: Tensor, is_background: Tensor, *, tau: float, rho: float
) -> Tensor:
    """Return the flat indices of the pixels that HNBS selects in one image.

    They are the background pixels that look most like crack: those with a probability of
    ``tau`` or more, up to a share ``rho`` of the background.
    """
    scores = logits.detach().flatten()
    is_candidate = is_background.flatten() & (scores >= math.log(tau / (1 - tau)))
    candidates = is_candidate.nonzero()[:, 0]
    count = min(len(candidates), _quota(is_background, rho))
    return candidates[scores[candidates].topk(count).indices]


def hnbs_loss(logits: Tensor, background: Tensor, *, tau: float, rho: float) -> Tensor:
    """CGHN-Net's hard-negative background suppression. An image without any counts as zero."""
    losses = []
    for image_logits, is_background in zip(logits, background, strict=True):
        chosen = select_hard_negatives(image_logits, is_background, tau=tau, rho=rho)
        losses.append(
            functional.softplus(image_logits.flatten()[chosen]).sum() / max(len(chosen), 1)
        )
    return torch.stack(losses).mean()


def ohem_loss(entropy: Tensor, background: Tensor, *, rho: float) -> Tensor:
    """Average each image's worst pixels, of either class, under HNBS's quota."""
    worst = (
        image.flatten().topk(_quota(is_background, rho)).values.mean()
        for image, is_background in zip(entropy, background, strict=True)
    )
    return torch.stack(list(worst)).mean()


def scharr_magnitude(image: Tensor) -> Tensor:
    across = image.new_tensor([[-3, 0, 3], [-10, 0, 10], [-3, 0, 3]])
    padded = functional.pad(image, (1, 1, 1, 1), mode="replicate")
    gradients = functional.conv2d(padded, torch.stack([across, across.T])[:, None])
    return torch.sqrt(gradients.square().sum(dim=1, keepdim=True) + EPSILON)


def gradient_loss(
    probability: Tensor, label: Tensor, learnt_filter: nn.Module | None = None
) -> Tensor:
    """BGCrack's Charbonnier penalty on the difference of the two maps' Scharr gradients."""
    predicted = scharr_magnitude(probability)
    if learnt_filter is not None:
        predicted = learnt_filter(predicted)
    return torch.sqrt((predicted - scharr_magnitude(label)) ** 2 + EPSILON).mean()


def edge_label(crack: Tensor) -> Tensor:
    """Return the mask minus its 3 x 3 erosion, which keeps the edge inside the crack."""
    return crack * dilate(1 - crack)


def dilate(mask: Tensor) -> Tensor:
    # Shifted maxima are several times faster than max_pool2d on one channel.
    padded = functional.pad(mask, (1, 1, 1, 1))
    rows = padded[..., :-2, :].maximum(padded[..., 1:-1, :]).maximum(padded[..., 2:, :])
    return rows[..., :-2].maximum(rows[..., 1:-1]).maximum(rows[..., 2:])


def _quota(is_background: Tensor, rho: float) -> int:
    return max(1, int(rho * int(is_background.sum())))
