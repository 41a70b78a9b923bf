"""Each method's total loss."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from cracktrace.training.data.labels import CRACK, FALSE_ALARM, UNKNOWN
from cracktrace.training.losses import terms
from cracktrace.training.networks.contract import CrackNetwork, Logits
from cracktrace.training.recipe import Loss

_FALSE_ALARM_WEIGHT = 0.3


class Objective(nn.Module):
    """A network and its loss as one module, so that DDP sees every use of a parameter."""

    def __init__(self, network: CrackNetwork, settings: Loss) -> None:
        super().__init__()
        self.network, self.settings = network, settings

    def forward(self, photos: Tensor, labels: Tensor, edges: Tensor | None = None) -> Tensor:
        """Take (N, H, W, 3) photos with (N, H, W) labels and, if they were drawn, edges."""
        logits = self.network(photos.permute(0, 3, 1, 2).float())
        with torch.autocast(photos.device.type, enabled=False):
            return total_loss(
                Logits(*(None if part is None else part.float() for part in logits)),  # type: ignore[arg-type]
                labels[:, None],
                self.settings,
                edges=None if edges is None else edges[:, None].float(),
                gradient_filter=getattr(self.network.body, "gradient_filter", None),
            )


def total_loss(
    logits: Logits,
    labels: Tensor,
    settings: Loss,
    *,
    edges: Tensor | None = None,
    gradient_filter: nn.Module | None = None,
) -> Tensor:
    crack, known = (labels == CRACK).float(), (labels != UNKNOWN).float()
    map_loss = _MAP_LOSSES[settings.base]
    loss = map_loss(logits.crack, crack, known)
    if logits.edge is not None:
        edges = terms.edge_label(crack) if edges is None else edges
        loss = loss + settings.edge_weight * map_loss(logits.edge, edges, known)
    if settings.gradient_weight:
        gradient = terms.gradient_loss(logits.crack.sigmoid() * known, crack, gradient_filter)
        loss = loss + settings.gradient_weight * gradient
    if settings.base == "tracenet" and (is_rejected := labels == FALSE_ALARM).any():
        # Among all of the background, a rejected hairline's few pixels would count for nothing.
        loss = loss + _FALSE_ALARM_WEIGHT * functional.softplus(logits.crack[is_rejected]).mean()

    background = minable_background(crack, settings) & (known > 0)
    if settings.mining == "hnbs":
        mined = terms.hnbs_loss(logits.crack, background, tau=settings.tau, rho=settings.rho)
    elif settings.mining == "ohem":
        entropy = terms.cross_entropy(logits.crack, crack) * known
        mined = terms.ohem_loss(entropy, background, rho=settings.rho)
    else:
        return loss
    return loss + settings.mining_weight * mined


def minable_background(crack: Tensor, settings: Loss) -> Tensor:
    # In tracenet a pixel beside a label may be the labeller's slip, so it is no hard negative.
    return (terms.dilate(crack) if settings.base == "tracenet" else crack) == 0


def _cghn_net(logits: Tensor, label: Tensor, known: Tensor) -> Tensor:
    probability = logits.sigmoid() * known
    return (
        0.4 * terms.dice_loss(probability, label)
        + 0.3 * terms.focal_loss(logits[known > 0], label[known > 0])
        + 0.3 * terms.tversky_loss(probability, label)
    )


def _bgcrack(logits: Tensor, label: Tensor, known: Tensor) -> Tensor:
    dice = torch.stack(list(map(terms.dice_loss, logits.sigmoid() * known, label * known)))
    return (terms.cross_entropy(logits, label) * known).mean() + dice.mean()


def _tracenet(logits: Tensor, label: Tensor, known: Tensor) -> Tensor:
    probability, label = logits.sigmoid() * known, label * known
    entropy = (terms.cross_entropy(logits, label) * known).mean()
    # In the batch's Dice, wide cracks drown hairlines; each image's own Dice does not let them.
    per_image = [
        terms.dice_loss(image, truth, smoothing=1.0)
        for image, truth in zip(probability, label, strict=True)
        if truth.any()
    ]
    dice = terms.dice_loss(probability, label, smoothing=1.0)
    return 2 * entropy + (dice + torch.stack(per_image or [dice]).mean()) / 2


_MAP_LOSSES: dict[str, Callable[[Tensor, Tensor, Tensor], Tensor]] = {
    "tracenet": _tracenet,
    "cghn-net": _cghn_net,
    "bgcrack": _bgcrack,
}
