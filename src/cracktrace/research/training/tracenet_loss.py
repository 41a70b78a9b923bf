"""The bundled network's own loss, on (N, 1, H, W) logits and boolean masks."""

import torch
from torch import Tensor
from torch.nn import functional

from cracktrace.nn.functional import cross_entropy, dice_loss
from cracktrace.research.training.data.areas import PRESENT, UNLABELLED
from cracktrace.segment.tiling import AREA_STRIDE, SEALED_STRIDE

_FALSE_ALARM_WEIGHT, _SEALANT_WEIGHT = 0.3, 0.15
# Less crack than this in a crop counts for little, or one speck would weigh as much as a crack.
_FEW_PX2 = 100


def tracenet_loss(logits: Tensor, mask: Tensor, *, known: Tensor) -> Tensor:
    probability, label = logits.sigmoid() * known, (mask & known).float()
    entropy = (cross_entropy(logits, label) * known).mean()
    dice = dice_loss(probability, label, smoothing=1.0)
    # In the batch's Dice, wide cracks drown hairlines; each image's own Dice does not let them.
    has_crack = label.flatten(1).amax(1)
    each = dice_loss(probability, label, smoothing=1.0, per_image=True)
    per_image = (each * has_crack).sum() / has_crack.sum().clamp(min=1)
    return 2 * entropy + (dice + torch.where(has_crack.any(), per_image, dice)) / 2


def false_alarm_loss(logits: Tensor, is_rejected: Tensor) -> Tensor:
    """Among all of the background, a rejected hairline's few pixels would count for nothing."""
    total = (functional.softplus(logits) * is_rejected).sum()
    return _FALSE_ALARM_WEIGHT * total / is_rejected.sum().clamp(min=1)


def sealant_loss(logits: Tensor, is_sealed: Tensor, *, known: Tensor) -> Tensor:
    """The masks are at full size, and the logits at sealant's stride."""
    middles = slice(SEALED_STRIDE // 2, None, SEALED_STRIDE)
    label, known = is_sealed[..., middles, middles].float(), known[..., middles, middles]
    entropy = (cross_entropy(logits, label) * known).mean()
    # Without sealant in the batch, Dice could only push all of it towards zero.
    dice = dice_loss(logits.sigmoid() * known, label, smoothing=1.0) * label.amax()
    return _SEALANT_WEIGHT * (10 * entropy + dice)


def teacher_loss(logits: Tensor, taught: Tensor) -> Tensor:
    """Distillation. With squares in its denominator, Dice is least at the teacher's own answer."""
    probability, axes = logits.sigmoid(), (1, 2, 3)
    apart = (probability - taught).square().sum(axes)
    dice = apart / (probability.square().sum(axes) + taught.square().sum(axes) + _FEW_PX2)
    return 2 * cross_entropy(logits, taught).mean() + dice.mean()


def area_loss(logits: Tensor, codes: Tensor) -> Tensor:
    """Cross-entropy and Dice for each kind. ``codes`` are those of ``data.areas``, at full size."""
    middles = slice(AREA_STRIDE // 2, None, AREA_STRIDE)
    shifts = 2 * torch.arange(logits.shape[1], device=logits.device).view(1, -1, 1, 1)
    states = codes[..., middles, middles] >> shifts & 3
    label, known, axes = (states == PRESENT).float(), states != UNLABELLED, (0, 2, 3)
    entropy = (cross_entropy(logits, label) * known).sum(axes) / known.sum(axes).clamp(min=1)
    by_kind = (own.transpose(0, 1) for own in (logits.sigmoid() * known, label))
    dice = dice_loss(*by_kind, smoothing=1.0, per_image=True) * label.amax(axes)
    return (2 * entropy + dice).sum()
