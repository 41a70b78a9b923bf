"""What training, export and inspection expect of every network."""

from typing import Literal, NamedTuple

import torch
from torch import Tensor, nn

from cracktrace.core.arrays import Floats, Rgb
from cracktrace.core.errors import UsageError
from cracktrace.core.settings import Settings
from cracktrace.nn.padding import crop_like, pad_images
from cracktrace.segment.tiling import AREA_STRIDE, SEALED_STRIDE, Maps

# Per channel, as shares of 255: what is subtracted, and what the rest is divided by.
_RANGES = {
    "unit": ((0.0,) * 3, (1.0,) * 3),
    "signed": ((0.5,) * 3, (0.5,) * 3),
    "imagenet": ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
}
_LUMA = (0.299, 0.587, 0.114)


class Normalisation(Settings):
    """How RGB in 0-255 is prepared for a network."""

    colour: Literal["rgb", "grey"] = "rgb"
    range: Literal["imagenet", "unit", "signed"] = "imagenet"


class Logits(NamedTuple):
    """(N, 1, H, W) each, but sealant's sides are ``SEALED_STRIDE`` times shorter.

    ``areas`` has a channel for each of the network's ``area_kinds``, at ``AREA_STRIDE``. A network
    without one of the last three outputs has None there.
    """

    crack: Tensor
    edge: Tensor | None = None
    sealed: Tensor | None = None
    areas: Tensor | None = None


class CrackNetwork(nn.Module):
    """Maps (N, 3, H, W) RGB in 0-255 to logits: a recipe's input handling around any network.

    The handling is thereby part of the exported file, and inspection need not know of it.
    """

    mean: Tensor
    spread: Tensor
    luma: Tensor

    def __init__(self, body: nn.Module, handling: Normalisation) -> None:
        super().__init__()
        self.body = body
        self.area_kinds: tuple[str, ...] = getattr(body, "area_kinds", ())
        self.is_grey = handling.colour == "grey"
        mean, spread = (255 * torch.tensor(values) for values in _RANGES[handling.range])
        for name, values in (("mean", mean), ("spread", spread), ("luma", torch.tensor(_LUMA))):
            self.register_buffer(name, values.view(1, 3, 1, 1), persistent=False)

    def forward(self, rgb: Tensor) -> Logits:
        padded = pad_images(rgb, getattr(self.body, "multiple_px", 32))
        pixels = (padded * self.luma).sum(dim=1, keepdim=True) if self.is_grey else padded
        output = self.body((pixels - self.mean) / self.spread)
        maps = output if isinstance(output, tuple | list) else (output,)
        expected = (padded.shape[0], 1, *padded.shape[2:])
        if (
            len(maps) > len(Logits._fields)
            or not isinstance(maps[0], Tensor)
            or maps[0].shape != expected
        ):
            raise UsageError(
                f"{type(self.body).__name__} must return crack logits of shape {expected}, "
                "alone or followed by edge logits."
            )
        logits = Logits(*maps)
        if padded.shape[2:] == rgb.shape[2:]:
            return logits
        strides = (1, 1, SEALED_STRIDE, AREA_STRIDE)
        crack, *others = (
            None if own is None else crop_like(own, rgb[..., ::stride, ::stride])
            for own, stride in zip(logits, strides, strict=True)
        )
        assert crack is not None
        return Logits(crack, *others)

    def name_maps(self, logits: Logits) -> dict[str, Tensor]:
        """Return the (N, 1, H, W) logits of each kind that a model file of this network gives."""
        named = {"crack": logits.crack}
        if logits.sealed is not None:
            named["sealed"] = logits.sealed
        if logits.areas is not None:
            named |= {kind: logits.areas[:, n : n + 1] for n, kind in enumerate(self.area_kinds)}
        return named

    def batch_of(self, tile: Rgb) -> Tensor:
        return torch.tensor(tile, device=self.mean.device).permute(2, 0, 1)[None].float()

    def predict(self, tile: Rgb) -> Floats:
        """Return a tile's crack probabilities, as the exported file would."""
        return self.predict_maps(tile)["crack"]

    @torch.no_grad()
    def predict_maps(self, tile: Rgb) -> Maps:
        named = self.name_maps(self.forward(self.batch_of(tile)))
        return {kind: own[0, 0].sigmoid().cpu().numpy() for kind, own in named.items()}
