"""The optimisation loop."""

import math
import time
from pathlib import Path

import torch

from cracktrace.core.errors import CracktraceError
from cracktrace.core.progress import Progress
from cracktrace.training.checkpoint import read_facts, restore, save_checkpoint
from cracktrace.training.crops import Crops
from cracktrace.training.labels import CRACK, UNKNOWN
from cracktrace.training.losses import tracenet_loss
from cracktrace.training.networks.tracenet import TraceNet
from cracktrace.training.recipe import Recipe

_CHECKPOINT_EVERY_S = 60
_WARM_UP_SHARE = 0.05


def fit(
    network: TraceNet,
    crops: Crops,
    recipe: Recipe,
    checkpoint: Path,
    *,
    run_id: str,
    minutes: float | None,
    progress: Progress,
) -> int:
    """Train until the recipe's steps or the minutes are spent, and return the steps taken.

    A run carries on from ``checkpoint`` where that exists.
    """
    schedule = recipe.schedule
    network.to(memory_format=torch.channels_last).train()
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 0.02  # Batches are small, so average over many.
    optimiser = _optimiser(network, recipe)
    peak_rates = [group["lr"] for group in optimiser.param_groups]
    step, spent_s = 0, 0.0
    if checkpoint.exists():
        restore(checkpoint, network, optimiser)
        facts = read_facts(checkpoint)
        step, spent_s = facts["step"], facts["spent_s"]
    budget_s = math.inf if minutes is None else 60 * minutes

    def share_done() -> float:
        return max(step / schedule.steps, spent_s / budget_s)

    started_s, saved_s, mean_loss = time.monotonic() - spent_s, spent_s, None
    while share_done() < 1:
        for group, peak_rate in zip(optimiser.param_groups, peak_rates, strict=True):
            group["lr"] = peak_rate * _rate_share(share_done())
        photos, labels = map(torch.from_numpy, crops.batch(step))
        crack, known = (labels == CRACK)[:, None].float(), (labels != UNKNOWN)[:, None].float()
        loss = tracenet_loss(network(photos.permute(0, 3, 1, 2).float()), crack, known, recipe.loss)
        if not loss.isfinite():
            raise CracktraceError(
                f"The loss is not a number at step {step + 1}. Lower schedule.learning_rate."
            )
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 3.0)
        optimiser.step()

        step, spent_s = step + 1, time.monotonic() - started_s
        if spent_s - saved_s > _CHECKPOINT_EVERY_S or share_done() >= 1:
            facts = {"run_id": run_id, "step": step, "spent_s": spent_s}
            save_checkpoint(checkpoint, network, optimiser, facts)
            saved_s = spent_s
        mean_loss = 0.98 * (mean_loss or loss.item()) + 0.02 * loss.item()
        progress(step, max(step, round(step / share_done())), f"loss {mean_loss:.3f}")
    return step


def _optimiser(network: TraceNet, recipe: Recipe) -> torch.optim.Optimizer:
    schedule = recipe.schedule
    encoder = list(network.encoder.parameters())
    decoder = [p for name, p in network.named_parameters() if not name.startswith("encoder.")]
    return torch.optim.AdamW(
        [
            {"params": encoder, "lr": schedule.learning_rate * schedule.encoder_rate_share},
            {"params": decoder, "lr": schedule.learning_rate},
        ],
        weight_decay=schedule.weight_decay,
    )


def _rate_share(share_done: float) -> float:
    """Warm up, then fall along a cosine to zero."""
    warm_up = min(1.0, 0.05 + share_done / _WARM_UP_SHARE)
    return warm_up * (1 + math.cos(math.pi * share_done)) / 2
