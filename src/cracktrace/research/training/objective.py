"""A recipe's total loss."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from cracktrace.nn import functional as terms
from cracktrace.nn.contract import CrackNetwork, Logits
from cracktrace.nn.losses import BGCrackLoss, CGHNLoss, GradientLoss, HNBSLoss, OHEMLoss
from cracktrace.research.training.data.labels import CRACK, FALSE_ALARM, SEALED, UNKNOWN
from cracktrace.research.training.recipe import Loss
from cracktrace.research.training.tracenet_loss import (
    area_loss,
    false_alarm_loss,
    sealant_loss,
    teacher_loss,
    tracenet_loss,
)

# Each method's loss on one map. A recipe adds edges, gradients and mining to any of them.
_MAP_LOSSES: dict[str, Callable[..., Tensor]] = {
    "tracenet": tracenet_loss,
    "cghn-net": CGHNLoss(hnbs_weight=0),
    "bgcrack": BGCrackLoss(gradient_weight=0),
}


class Objective(nn.Module):
    """A network and its loss as one module, so that DDP sees every use of a parameter."""

    def __init__(self, network: CrackNetwork, settings: Loss) -> None:
        super().__init__()
        self.network, self.settings = network, settings

    def forward(self, photos: Tensor, labels: Tensor, **further: Tensor) -> Tensor:
        """Take (N, H, W, 3) photos with (N, H, W) labels, and such further maps as a batch has."""
        logits = self.network(photos.permute(0, 3, 1, 2).float())
        with torch.autocast(photos.device.type, enabled=False):
            return total_loss(
                Logits(*(None if part is None else part.float() for part in logits)),  # type: ignore[arg-type]
                labels[:, None],
                self.settings,
                gradient_filter=getattr(self.network.body, "gradient_filter", None),
                **{name: own[:, None] for name, own in further.items()},
            )


def total_loss(
    logits: Logits,
    labels: Tensor,
    settings: Loss,
    *,
    edges: Tensor | None = None,
    areas: Tensor | None = None,
    taught: Tensor | None = None,
    gradient_filter: nn.Module | None = None,
) -> Tensor:
    """Sum a recipe's terms. ``labels`` holds the classes of ``data.labels``, not a 0/1 mask."""
    crack, known = labels == CRACK, labels != UNKNOWN
    map_loss = _MAP_LOSSES[settings.base]
    loss = map_loss(logits.crack, crack, known=known)
    if taught is not None:
        loss = torch.lerp(loss, teacher_loss(logits.crack, taught / 255), settings.teacher_share)
    if logits.edge is not None:
        edges = terms.edge_label(crack.float()) if edges is None else edges
        loss = loss + settings.edge_weight * map_loss(logits.edge, edges > 0, known=known)
    if settings.gradient_weight:
        gradient = GradientLoss(gradient_filter)(logits.crack, crack, known=known)
        loss = loss + settings.gradient_weight * gradient
    if settings.base == "tracenet":
        loss = loss + false_alarm_loss(logits.crack, labels == FALSE_ALARM)
    if logits.sealed is not None:
        loss = loss + sealant_loss(logits.sealed, labels == SEALED, known=known)
    if logits.areas is not None and areas is not None:
        loss = loss + settings.area_weight * area_loss(logits.areas, areas)

    if settings.mining == "hnbs":
        minable = minable_background(crack.float(), settings) & known
        mined = HNBSLoss(tau=settings.tau, rho=settings.rho)(logits.crack, crack, known=minable)
    elif settings.mining == "ohem":
        mined = OHEMLoss(rho=settings.rho)(logits.crack, crack, known=known)
    else:
        return loss
    total: Tensor = loss + settings.mining_weight * mined
    return total


def minable_background(crack: Tensor, settings: Loss) -> Tensor:
    # In tracenet a pixel beside a label may be the labeller's slip, so it is no hard negative.
    return (terms.dilate(crack) if settings.base == "tracenet" else crack) == 0
