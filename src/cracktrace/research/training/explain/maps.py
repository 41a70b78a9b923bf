"""Grad-CAM and gate attention, for one tile."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from cracktrace.core.arrays import Floats, Rgb
from cracktrace.core.errors import UsageError, did_you_mean
from cracktrace.nn.contract import CrackNetwork, Logits
from cracktrace.nn.gates import ContextGuidedSkipGate, StandardAttentionGate

_DEEP_STRIDE, _MIN_CHANNELS = 8, 8


@dataclass(frozen=True, slots=True, eq=False)
class Explanation:
    """Maps from 0 to 1 at the tile's size, by output (``crack``, ``edge``) or by gate.

    ``layers`` names the layer at which each Grad-CAM was taken. The logits have no bounds.
    """

    probabilities: dict[str, Floats]
    grad_cams: dict[str, Floats]
    layers: dict[str, str]
    gates: list[Floats]
    crack_logits: Floats


def trace_layers(
    network: CrackNetwork, tile: Rgb, is_wanted: Callable[[str, Tensor], bool]
) -> tuple[Logits, dict[str, Tensor]]:
    """Run the network, and return the wanted layers' feature maps too, in the order of running."""
    features: dict[str, Tensor] = {}

    def keep(name: str, layer: nn.Module, inputs: object, output: object) -> Tensor | None:
        if not (isinstance(output, Tensor) and output.ndim == 4 and is_wanted(name, output)):
            return None
        features.pop(name, None)  # A layer that runs twice counts at its last run.
        features[name] = output
        return output.clone()  # The next layer may work in place.

    layers = network.body.named_modules()
    hooks = [layer.register_forward_hook(partial(keep, name)) for name, layer in layers if name]
    try:
        return network(network.batch_of(tile).requires_grad_()), features
    finally:
        for hook in hooks:
            hook.remove()


def explain_tile(network: CrackNetwork, tile: Rgb, *, layer: str | None = None) -> Explanation:
    """Run the network once and look inside it. Gates are listed from coarse to fine."""
    modules = dict(network.body.named_modules())
    gates = {
        f"{name}.attention"
        for name, module in modules.items()
        if isinstance(module, ContextGuidedSkipGate | StandardAttentionGate)
    }

    def is_candidate(name: str, maps: Tensor) -> bool:
        if layer is not None:
            return name == layer
        # At the last layers, Grad-CAM would only redraw the output.
        return 1 < maps.shape[3] <= tile.shape[1] / _DEEP_STRIDE and maps.shape[1] >= _MIN_CHANNELS

    logits, features = trace_layers(
        network, tile, lambda name, maps: name in gates or is_candidate(name, maps)
    )
    candidates = {name: maps for name, maps in features.items() if is_candidate(name, maps)}
    if not candidates and layer is not None:
        raise UsageError(
            f"The network has no layer {layer} that gives feature maps."
            f"{did_you_mean(layer, modules.keys() - {layer})} `list_layers` prints the choices."
        )

    def picture(values: Tensor) -> Floats:
        full = functional.interpolate(values.detach(), tile.shape[:2], mode="bilinear")
        return full[0, 0].numpy()

    maps = {"crack": logits.crack, "edge": logits.edge}
    outputs = {name: value for name, value in maps.items() if value is not None}
    cams = {name: found for name in outputs if (found := grad_cam(outputs[name], candidates))}
    return Explanation(
        probabilities={name: picture(value.sigmoid()) for name, value in outputs.items()},
        grad_cams={output: picture(heat) for output, (_, heat) in cams.items()},
        layers={output: name for output, (name, _) in cams.items()},
        gates=[picture(values) for name, values in features.items() if name in gates],
        crack_logits=logits.crack[0, 0].detach().numpy(),
    )


def grad_cam(logits: Tensor, candidates: dict[str, Tensor]) -> tuple[str, Tensor] | None:
    """Return the last of these layers that feeds the logits, and its map from 0 to 1.

    Each channel is weighed by its mean gradient for the pixels called crack.
    """
    if not candidates:
        return None
    # Where nothing is called crack, explain the likeliest pixel.
    called = logits >= logits.detach().max().clamp(max=0)
    gradients = torch.autograd.grad(
        logits[called].sum(), list(candidates.values()), retain_graph=True, allow_unused=True
    )
    for name, gradient in reversed(list(zip(candidates, gradients, strict=True))):
        if gradient is not None:
            weighed = gradient.mean(dim=(2, 3), keepdim=True) * candidates[name]
            heat = torch.relu(weighed.sum(dim=1, keepdim=True))
            return name, heat / heat.max().clamp(min=1e-12)
    return None
