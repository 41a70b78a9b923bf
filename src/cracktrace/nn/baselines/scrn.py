"""SCRN (Wu, Su and Huang, 2019): pyramids of regions and of edges that refine each other.

A pyramid is a list of four levels, finest first.
"""

import operator
from functools import reduce

import torch
from torch import Tensor, nn

from cracktrace.nn.baselines.encoder import build_encoder, resize_like
from cracktrace.nn.padding import crop_like, pad_images

_WIDTH, _LEVELS = 32, 4


def _convolutions(inputs: int, *sizes: int, outputs: int = _WIDTH) -> nn.Sequential:
    """Each has batch norm and no activation, like all of SCRN after its encoder."""
    layers = nn.Sequential()
    for size in sizes:
        layers.append(nn.Conv2d(inputs, outputs, size, padding=size // 2, bias=False))
        layers.append(nn.BatchNorm2d(outputs))
        inputs = outputs
    return layers


class _Refinement(nn.Module):
    """Refines one level with the other pyramid's same and coarser levels."""

    def __init__(self, level: int, *, by_product: bool) -> None:
        super().__init__()
        self.level, self.by_product = level, by_product
        coarser = _LEVELS - 1 - level
        self.align = nn.ModuleList(_convolutions(_WIDTH, 1) for _ in range(coarser))
        self.fuse = _convolutions(_WIDTH if by_product else (2 + coarser) * _WIDTH, 3, 3)

    def forward(self, features: Tensor, other: list[Tensor]) -> Tensor:
        same, *coarser = other[self.level :]
        parts = [features, same] + [
            align(resize_like(source, features))
            for align, source in zip(self.align, coarser, strict=True)
        ]
        joint = reduce(operator.mul, parts) if self.by_product else torch.cat(parts, dim=1)
        refined: Tensor = features + self.fuse(joint)
        return refined


class _CrossRefinementUnit(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.into_regions, self.into_edges = (
            nn.ModuleList(_Refinement(level, by_product=by_product) for level in range(_LEVELS))
            for by_product in (False, True)
        )

    def forward(
        self, regions: list[Tensor], edges: list[Tensor]
    ) -> tuple[list[Tensor], list[Tensor]]:
        return (
            [refine(own, edges) for refine, own in zip(self.into_regions, regions, strict=True)],
            [refine(own, regions) for refine, own in zip(self.into_edges, edges, strict=True)],
        )


class _AggregationDecoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        both = 2 * _WIDTH
        self.ups = nn.ModuleList(_convolutions(_WIDTH, 3) for _ in range(_LEVELS - 1))
        self.merges = nn.ModuleList(
            _convolutions(both, 3, outputs=both) + _convolutions(both, 1)
            for _ in range(_LEVELS - 1)
        )
        self.head = _convolutions(_WIDTH, 3).append(nn.Conv2d(_WIDTH, 1, 1))

    def forward(self, pyramid: list[Tensor]) -> Tensor:
        features = pyramid[-1]
        for skip, up, merge in zip(pyramid[-2::-1], self.ups, self.merges, strict=True):
            features = merge(torch.cat([skip, up(resize_like(features, skip))], dim=1))
        logits: Tensor = self.head(features)
        return logits


class SCRN(nn.Module):
    """Returns crack and edge logits.

    Args:
        encoder: A timm network.
        units: How many cross-refinement units are stacked.
        imagenet: Download the encoder's pretrained weights.
    """

    multiple_px = 32

    def __init__(
        self, *, encoder: str = "resnet50", units: int = 4, imagenet: bool = False
    ) -> None:
        super().__init__()
        self.encoder = build_encoder(encoder, (1, 2, 3, 4), imagenet=imagenet)
        channels = self.encoder.feature_info.channels()
        self.to_regions, self.to_edges = (
            nn.ModuleList(_convolutions(inputs, 1, 3, 3) for inputs in channels) for _ in range(2)
        )
        self.units = nn.ModuleList(_CrossRefinementUnit() for _ in range(units))
        self.region_decoder, self.edge_decoder = _AggregationDecoder(), _AggregationDecoder()

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        padded = pad_images(images, self.multiple_px)
        levels = self.encoder(padded)
        regions, edges = (
            [embed(level) for embed, level in zip(embeddings, levels, strict=True)]
            for embeddings in (self.to_regions, self.to_edges)
        )
        for unit in self.units:
            regions, edges = unit(regions, edges)
        maps = self.region_decoder(regions), self.edge_decoder(edges)
        return tuple(crop_like(resize_like(logits, padded), images) for logits in maps)
