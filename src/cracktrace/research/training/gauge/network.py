"""The gauge: from a straightened strip to a width and its interval, every four pixels."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from cracktrace.geometry.strips import STRIP_PX

_MIDDLE_PX, _CHANNELS = 40, 96


def _stage(inputs: int, outputs: int, size: tuple[int, int], stride: tuple[int, int]) -> nn.Module:
    """Even kernels at a stride of two keep the stations centred, so flipping is exact."""
    padding = ((size[0] - stride[0]) // 2, (size[1] - stride[1]) // 2)
    convolution = nn.Conv2d(inputs, outputs, size, stride, padding, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


class GaugeNet(nn.Module):
    """Sees the middle of the strip at full size, and all of it at a third."""

    def __init__(self) -> None:
        super().__init__()
        self.middle = nn.Sequential(
            _stage(1, 16, (5, 4), (1, 2)),
            _stage(16, 16, (4, 4), (2, 2)),
            _stage(16, 32, (4, 1), (2, 1)),
        )
        self.whole = nn.Sequential(
            nn.AvgPool2d((3, 2)), _stage(1, 16, (6, 4), (2, 2)), _stage(16, 32, (4, 3), (2, 1))
        )
        features = 32 * (_MIDDLE_PX // 4 + STRIP_PX // 12) + 1
        self.across = _stage(features, _CHANNELS, (1, 1), (1, 1))
        self.along = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(_CHANNELS, _CHANNELS, (1, 3), 1, (0, step), (1, step), bias=False),
                nn.BatchNorm2d(_CHANNELS),
                nn.ReLU(),
            )
            for step in (1, 2, 4)
        )
        self.mix = _stage(_CHANNELS, _CHANNELS, (1, 1), (1, 1))
        self.head = nn.Conv2d(_CHANNELS, 4, 1)

    def forward(self, strips: Tensor) -> Tensor:
        """Map (B, 1, 96, L) grey levels to (B, 4, L / 4).

        These are ln(1 + width) as low, best and high estimates, and the log-odds of an opening.
        """
        level = functional.avg_pool2d(
            strips.mean(2, keepdim=True), (1, 9), 1, (0, 4), count_include_pad=False
        )
        contrast = 4 * (strips - level) / (level + 16)
        edge = (STRIP_PX - _MIDDLE_PX) // 2
        parts = (
            self.middle(contrast[:, :, edge:-edge]),
            self.whole(contrast),
            functional.avg_pool2d(level, (1, 4)) / 64 - 2,
        )
        hidden = self.across(torch.cat([part.flatten(1, 2) for part in parts], 1)[:, :, None])
        for block in self.along:
            hidden = hidden + block(hidden)
        hidden = self.mix(hidden)
        with torch.autocast("cpu", enabled=False):
            below, best, above, opening = self.head(hidden.float())[:, :, 0].unbind(1)
        best = best + 1.3
        low, high = best - functional.softplus(below - 1), best + functional.softplus(above - 1)
        return torch.stack([low, best, high, opening], 1)
