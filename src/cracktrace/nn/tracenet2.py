"""tracenet2, the bundled network, and the larger one that teaches it."""

from collections.abc import Sequence

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from cracktrace.nn.contract import Logits
from cracktrace.nn.tracenet import build_mobile_encoder
from cracktrace.nn.unet import convolution
from cracktrace.segment.tiling import SEALED_STRIDE

TEACHER_ENCODER = "convnext_tiny.in12k_ft_in1k"
_FINEST_STRIDE = 4
_LOW_PASS_CHANNELS, _AREA_CHANNELS = 6, 32


class _Stem(nn.Conv2d):
    """Goes from pixels to a stride of 4 in one step, since all work at full size is dear.

    Most of its filters sum to zero. A hairline is a few grey levels deep, and the surface's
    brightness would otherwise drown it.
    """

    def __init__(self, channels: int) -> None:
        super().__init__(3, channels, 8, stride=_FINEST_STRIDE, padding=2, bias=False)

    def forward(self, image: Tensor) -> Tensor:
        low_pass, high_pass = self.weight[:_LOW_PASS_CHANNELS], self.weight[_LOW_PASS_CHANNELS:]
        weight = torch.cat([low_pass, high_pass - high_pass.mean(dim=(2, 3), keepdim=True)])
        with torch.autocast(image.device.type, enabled=False):  # 16 bits round such depths away.
            return functional.conv2d(image, weight, None, self.stride, self.padding)


class _Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.branch = convolution(channels, channels, bias=False)[:-1]

    def forward(self, features: Tensor) -> Tensor:
        return functional.relu(features + self.branch(features))


def _stage(shrink: nn.Conv2d) -> nn.Sequential:
    width = shrink.out_channels
    return nn.Sequential(shrink, nn.BatchNorm2d(width), nn.ReLU(inplace=True), _Residual(width))


class _PyramidDecoder(nn.Module):
    """Passes what the coarse stages see down to the finest, and reads every output from them."""

    def __init__(self, skip_widths: Sequence[int], widths: Sequence[int], area_count: int) -> None:
        super().__init__()
        coarser = (*widths[1:], skip_widths[-1])
        self.lifts = nn.ModuleList(map(nn.Conv2d, coarser, skip_widths, [1] * len(widths)))
        self.mixes = nn.ModuleList(
            convolution(skip, own, bias=False)
            for skip, own in zip(skip_widths[:-1], widths, strict=True)
        )
        # The heads hold each block of pixels as channels: full size at a 16th of the cost.
        self.crack = nn.Conv2d(widths[0], _FINEST_STRIDE**2, 1)
        self.sealed = nn.Conv2d(widths[1], (2 * _FINEST_STRIDE // SEALED_STRIDE) ** 2, 1)
        for head in (self.crack, self.sealed):
            nn.init.constant_(head.get_parameter("bias"), -4.0)  # Few pixels are either.
        self.areas = None
        if area_count:
            self.areas = nn.Sequential(
                convolution(widths[2], _AREA_CHANNELS, bias=False),
                nn.Conv2d(_AREA_CHANNELS, area_count, 1),
            )

    def forward(self, skips: Sequence[Tensor]) -> Logits:
        features = [skips[-1]]
        for level in reversed(range(len(self.mixes))):
            context = functional.interpolate(self.lifts[level](features[-1]), scale_factor=2.0)
            features.append(self.mixes[level](skips[level] + context))
        sealed = self.sealed(features[-2])
        return Logits(
            crack=functional.pixel_shuffle(self.crack(features[-1]), _FINEST_STRIDE),
            sealed=functional.pixel_shuffle(sealed, 2 * _FINEST_STRIDE // SEALED_STRIDE),
            areas=None if self.areas is None else self.areas(features[-3]),
        )


class TraceNet2(nn.Module):
    """Sees two scales in one pass: plain convolutions at full size, and an encoder at half size.

    No layer pools over the whole input, so a tile with enough context gives exact results.

    Args:
        areas: The kinds of area, such as potholes, for each of which it gives a further map.
        imagenet: Download the encoder's pretrained weights.
    """

    multiple_px = 32

    def __init__(self, *, areas: tuple[str, ...] = (), imagenet: bool = False) -> None:
        super().__init__()
        self.area_kinds = areas
        self.encoder = build_mobile_encoder(imagenet=imagenet)
        self.stride_4 = _stage(_Stem(32))
        self.stride_8 = _stage(nn.Conv2d(32, 48, 3, 2, 1, bias=False))
        # Hairlines vanish at half size, so the encoder is told what the full size shows.
        self.to_encoder, self.from_encoder = nn.Conv2d(48, 32, 1), nn.Conv2d(32, 48, 1)
        for parameter in self.to_encoder.parameters():
            nn.init.zeros_(parameter)
        self.decoder = _PyramidDecoder((32, 48, 64, 96), (32, 48, 64), len(areas))

    def forward(self, image: Tensor) -> Logits:
        stride_4 = self.stride_4(image)
        stride_8 = self.stride_8(stride_4)
        # This averages blocks of 2 x 2, in under half the time of ONNX Runtime's pooling.
        halved = self.encoder[0](functional.interpolate(image, scale_factor=0.5, mode="bilinear"))
        stride_16 = self.encoder[1](halved + self.to_encoder(stride_8))
        stride_8 = stride_8 + self.from_encoder(halved)
        return self.decoder.forward([stride_4, stride_8, stride_16, self.encoder[2](stride_16)])


class TraceNetLarge(nn.Module):
    """Too slow to inspect with, but it labels and teaches better than tracenet2 can itself.

    It has tracenet2's outputs and settings, and three stages of a ConvNeXt at full size.
    """

    multiple_px = 32

    def __init__(self, *, areas: tuple[str, ...] = (), imagenet: bool = False) -> None:
        super().__init__()
        self.area_kinds = areas
        self.encoder = timm.create_model(
            TEACHER_ENCODER,
            pretrained=imagenet,
            features_only=True,
            out_indices=(0, 1, 2),
            drop_path_rate=0.1,
        )
        # The encoder's own stem cuts the photo into separate blocks, and loses hairlines.
        self.stride_4 = _stage(_Stem(96))
        self.stride_32 = _stage(nn.Conv2d(384, 128, 3, 2, 1, bias=False))
        self.norms = nn.ModuleList(nn.BatchNorm2d(width) for width in (96, 192, 384))
        self.decoder = _PyramidDecoder((96, 192, 384, 128), (64, 96, 128), len(areas))

    def forward(self, image: Tensor) -> Logits:
        stride_4, stride_8, stride_16 = (
            norm(features) for norm, features in zip(self.norms, self.encoder(image), strict=True)
        )
        skips = [stride_4 + self.stride_4(image), stride_8, stride_16, self.stride_32(stride_16)]
        return self.decoder.forward(skips)
