"""Fitting the gauge to rendered strips, and saving it as an ONNX file."""

from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from cracktrace.core.arrays import Floats, Grey
from cracktrace.core.progress import Progress, silent
from cracktrace.geometry.strips import STATION_PX, STRIP_PX
from cracktrace.research.training.gauge.network import GaugeNet
from cracktrace.research.training.onnx_export import export_graph

_BATCH, _LEARNING_RATE = 64, 4e-3
_QUANTILES = torch.tensor([0.025, 0.5, 0.975])[:, None]
# The tails' losses are small by nature, and would otherwise be learnt last.
_QUANTILE_WEIGHTS = torch.tensor([3.0, 2.0, 3.0])[:, None]


def fit_gauge(strips: Grey, truths: Floats, steps: int, progress: Progress = silent) -> GaugeNet:
    """Train from nothing. A truth that is NaN is not known, and teaches nothing."""
    torch.manual_seed(0)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    network = GaugeNet().to(device).to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.03, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, _LEARNING_RATE, steps, pct_start=0.05, final_div_factor=100
    )
    all_strips, all_truths = (torch.from_numpy(own).to(device) for own in (strips, truths))
    for step in range(1, steps + 1):
        picks = torch.randint(len(strips), (_BATCH,), device=device)
        batch, truth = all_strips[picks, None].float(), all_truths[picks]
        batch[::2] = batch[::2].flip(2)
        batch[: _BATCH // 2], truth[: _BATCH // 2] = (
            part[: _BATCH // 2].flip(-1) for part in (batch, truth)
        )
        with torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported()):
            loss = gauge_loss(network(batch), truth)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        progress(step, steps, f"loss {loss.item():.3f}")
    return network.cpu().eval()


def gauge_loss(output: Tensor, truth: Tensor) -> Tensor:
    """The pinball loss of the three widths, and the cross-entropy of there being an opening."""
    width_px, is_open = truth.unbind(1)
    errors = torch.log1p(width_px.nan_to_num())[:, None] - output[:, :3]
    quantiles, weights = (own.to(errors.device) for own in (_QUANTILES, _QUANTILE_WEIGHTS))
    pinball = torch.maximum(quantiles * errors, (quantiles - 1) * errors) * weights
    opening = functional.binary_cross_entropy_with_logits(
        output[:, 3], is_open.nan_to_num(), is_open.isfinite().float()
    )
    return (pinball.sum(1) * width_px.isfinite()).mean() + 0.3 * opening


def save_gauge(network: GaugeNet, path: Path) -> None:
    example, free = torch.zeros(1, 1, STRIP_PX, 256), {3: STATION_PX * torch.export.Dim("stations")}
    path.write_bytes(export_graph(network, example, free, "strip", "readings").SerializeToString())
