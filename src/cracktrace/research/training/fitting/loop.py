"""The optimisation loop."""

import math
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
import torch
from lightning_fabric import Fabric
from timm.layers.norm_act import convert_sync_batchnorm
from timm.optim.muon import Muon
from torch.optim.swa_utils import AveragedModel, get_swa_avg_fn

from cracktrace.core.errors import CracktraceError
from cracktrace.core.progress import Progress
from cracktrace.nn.checkpoint import (
    CHECKPOINT,
    WEIGHTS,
    read_metadata,
    restore,
    save_checkpoint,
)
from cracktrace.nn.contract import CrackNetwork
from cracktrace.research.training.data.batches import MakeBatch
from cracktrace.research.training.fitting.feeding import feed_batches
from cracktrace.research.training.objective import Objective
from cracktrace.research.training.recipe import Recipe, Schedule

CHECKPOINT_EVERY_S = 60
_WARM_UP_SHARE = 0.05


@dataclass(slots=True)
class History:
    """A run so far: the loss of every step, and the step and score of every validation."""

    losses: list[float] = field(default_factory=list)
    checks: list[tuple[int, float]] = field(default_factory=list)
    last_check: int = 0
    spent_s: float = 0.0

    @property
    def steps(self) -> int:
        return len(self.losses)


@dataclass(frozen=True, slots=True)
class TrainingJob:
    """
    Attributes:
        prepare_batches: Is called only if steps are left, since model labels take long to make.
        teacher: The network whose answers are learnt, beside the labels.
        validate: Scores the network as it stands; higher is better.
        metadata: Saved with every checkpoint.
    """

    network: CrackNetwork
    recipe: Recipe
    prepare_batches: Callable[[], MakeBatch]
    teacher: CrackNetwork | None
    validate: Callable[[], float]
    steps: int
    budget_s: float
    folder: Path
    metadata: dict[str, object]

    def share_done(self, history: History) -> float:
        return min(1.0, max(history.steps / self.steps, history.spent_s / self.budget_s))


def fit(job: TrainingJob, fabric: Fabric, progress: Progress) -> History:
    """Train until the steps or the time are spent, carrying on from the folder's checkpoint.

    The weights to keep are left in the folder: the best, the mean of the last, or the last.
    """
    schedule, validation = job.recipe.schedule, job.recipe.validation
    objective, optimiser = fabric.setup(*_prepare(job, fabric))
    peak_rates = [group["lr"] for group in optimiser.param_groups]
    history, average = History(), None
    if schedule.averaged_share:  # Stochastic weight averaging (Izmailov et al., 2018).
        average = AveragedModel(job.network, fabric.device, get_swa_avg_fn(), use_buffers=True)
    if (job.folder / CHECKPOINT).exists():
        restore(job.folder / CHECKPOINT, job.network, optimiser, average)
        history = History(**read_metadata(job.folder / CHECKPOINT)["history"])
    if job.share_done(history) == 1:
        return history

    batches = feed_batches(job.prepare_batches(), history.steps, schedule, job.teacher, fabric)
    started_s, saved_s = time.monotonic() - history.spent_s, history.spent_s
    while (share := job.share_done(history)) < 1:
        for group, peak_rate in zip(optimiser.param_groups, peak_rates, strict=True):
            group["lr"] = peak_rate * _rate_share(schedule, share)
        seeds = np.random.default_rng([job.recipe.seed, history.steps, fabric.global_rank])
        torch.manual_seed(int(seeds.integers(2**62)))
        loss = objective(**next(batches))
        optimiser.zero_grad()
        fabric.backward(loss)
        if schedule.clip_norm:
            fabric.clip_gradients(
                objective, optimiser, max_norm=schedule.clip_norm, error_if_nonfinite=False
            )
        optimiser.step()
        if average is not None and share >= 1 - schedule.averaged_share:
            average.update_parameters(job.network)
        # Reading the loss waits for the device, so it comes after all of the step is queued.
        mean_loss = float(fabric.all_reduce(loss.detach().clone()))  # type: ignore[arg-type]
        if not math.isfinite(mean_loss):
            raise _diverged(history)
        history.losses.append(mean_loss)
        # All processes go by one clock, or they would disagree on when to stop.
        history.spent_s = fabric.broadcast(time.monotonic() - started_s)

        share = job.share_done(history)
        due = int(share * validation.checks + 1e-9)
        is_check = due > history.last_check and (due >= validation.first_check or share == 1)
        if is_check or share == 1 or history.spent_s - saved_s >= CHECKPOINT_EVERY_S:
            if not all(value.isfinite().all() for value in job.network.state_dict().values()):
                raise _diverged(history)
            history.last_check, saved_s = due, history.spent_s
            if fabric.is_global_zero:
                _save(job, optimiser, average, history, is_check=is_check)
            fabric.barrier()
        total = max(history.steps, round(history.steps / share))
        progress(history.steps, total, f"loss {np.mean(history.losses[-50:]):.3f}")
    return history


def _prepare(job: TrainingJob, fabric: Fabric) -> tuple[Objective, torch.optim.Optimizer]:
    schedule, network = job.recipe.schedule, job.network
    network.to(memory_format=torch.channels_last).train()
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = schedule.batch_norm_momentum
    if fabric.world_size > 1 and fabric.device.type == "cuda":
        # PyTorch's own converter drops the activations inside timm's norm layers.
        convert_sync_batchnorm(network)  # type: ignore[no-untyped-call]
    groups = [
        {
            "params": [
                p
                for name, p in network.body.named_parameters()
                if name.startswith("encoder.") == is_encoder
            ],
            "lr": schedule.learning_rate * share,
        }
        for is_encoder, share in ((True, schedule.encoder_rate_share), (False, 1))
    ]
    objective, decay = Objective(network, job.recipe.loss), schedule.weight_decay
    if schedule.optimiser == "muon":
        return objective, Muon(groups, weight_decay=decay, nesterov=True)
    # Without weight decay, this is the papers' Adam.
    on_cuda = fabric.device.type == "cuda"
    return objective, torch.optim.AdamW(groups, weight_decay=decay, fused=on_cuda or None)


def _save(
    job: TrainingJob,
    optimiser: torch.optim.Optimizer,
    average: AveragedModel | None,
    history: History,
    *,
    is_check: bool,
) -> None:
    keep = not job.recipe.validation.checks
    if is_check:
        job.network.eval()
        score = job.validate()
        job.network.train()
        keep = all(score > earlier for _, earlier in history.checks)
        history.checks.append((history.steps, score))
    if keep:
        kept = average.module if average is not None and average.n_averaged else job.network
        save_checkpoint(job.folder / WEIGHTS, kept, None, {**job.metadata, "step": history.steps})
    metadata = {**job.metadata, "history": asdict(history)}
    save_checkpoint(job.folder / CHECKPOINT, job.network, optimiser, metadata, average)


def _diverged(history: History) -> CracktraceError:
    return CracktraceError(
        f"The loss stopped being a number after step {history.steps}. The last good checkpoint, if "
        "there was one, is kept. Lower schedule.learning_rate, and train into a new folder."
    )


def _rate_share(schedule: Schedule, share_done: float) -> float:
    if schedule.decay == "none":
        return 1.0
    warm_up = min(1.0, 0.05 + share_done / _WARM_UP_SHARE)
    return warm_up * (1 + math.cos(math.pi * share_done)) / 2
