"""tracenet: a mobile encoder, CGHN-Net's gated skips and BGCrack's edge guidance."""

from typing import NamedTuple

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from cracktrace.segment.card import Tiling
from cracktrace.training.networks.gates import ContextGuidedSkipGate

ENCODER = "mobilenetv4_conv_small.e2400_r224_in1k"
_HEAD_STRIDE = 4


class Logits(NamedTuple):
    crack: Tensor
    edge: Tensor


def _convolution(inputs: int, outputs: int, size: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, padding=size // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class _DecoderStage(nn.Module):
    def __init__(self, context_channels: int, skip_channels: int, channels: int) -> None:
        super().__init__()
        self.context = _convolution(context_channels, channels, 1)
        self.skip = _convolution(skip_channels, channels, 1)
        self.gate = ContextGuidedSkipGate(channels)
        self.mix = _convolution(channels, channels, 3)

    def forward(self, coarse: Tensor, skip: Tensor) -> Tensor:
        context = functional.interpolate(self.context(coarse), scale_factor=2.0)
        mixed: Tensor = self.mix(context + self.gate(self.skip(skip), context))
        return mixed


class TraceNet(nn.Module):
    """No layer pools over the whole input, so a tile with enough context gives exact results."""

    tiling = Tiling(multiple_px=16, context_px=160, tile_px=1536)
    mean: Tensor
    spread: Tensor

    def __init__(self, *, imagenet: bool = False) -> None:
        super().__init__()
        backbone = timm.create_model(ENCODER, pretrained=imagenet)
        statistics = timm.get_pretrained_cfg(ENCODER)
        assert statistics is not None
        for name, values in (("mean", statistics.mean), ("spread", statistics.std)):
            self.register_buffer(name, 255 * torch.tensor(values).view(1, 3, 1, 1))
        stem = [backbone.get_submodule(name) for name in ("conv_stem", "bn1", "blocks.0")]
        self.encoder = nn.ModuleList(
            [nn.Sequential(*stem), *(backbone.get_submodule(f"blocks.{i}") for i in (1, 2))]
        )
        self.to_stride_8 = _DecoderStage(96, 64, 48)
        self.to_stride_4 = _DecoderStage(48, 32, 32)
        # The heads hold each 4 x 4 block of pixels as channels: full size at a 16th of the cost.
        block = _HEAD_STRIDE**2
        self.body = nn.Conv2d(32, block, 1)
        self.edge = nn.Conv2d(32, block, 1)
        self.refine = nn.Sequential(_convolution(2 * block, 24, 3), nn.Conv2d(24, block, 1))
        for head in (self.body, self.edge):
            assert head.bias is not None
            nn.init.constant_(head.bias, -3.0)  # Few pixels are crack.

    def forward(self, rgb: Tensor) -> Logits:
        stride_4 = self.encoder[0]((rgb - self.mean) / self.spread)
        stride_8 = self.encoder[1](stride_4)
        stride_16 = self.encoder[2](stride_8)
        features = self.to_stride_4(self.to_stride_8(stride_16, stride_8), stride_4)
        body, edge = self.body(features), self.edge(features)
        crack = body + self.refine(torch.cat([body, edge], dim=1))
        return Logits(*(functional.pixel_shuffle(z, _HEAD_STRIDE) for z in (crack, edge)))
