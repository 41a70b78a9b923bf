"""Networks by name, or by import path."""

import inspect
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError
from torch import nn

from cracktrace.core.errors import CracktraceError, UsageError, did_you_mean
from cracktrace.nn.baselines import library
from cracktrace.nn.baselines.ce_net import CENet
from cracktrace.nn.baselines.deeplab import DeepLabV3Plus
from cracktrace.nn.baselines.scrn import SCRN
from cracktrace.nn.baselines.transunet import TransUNet
from cracktrace.nn.bgcrack.network import BGCrack
from cracktrace.nn.contract import CrackNetwork, Normalisation
from cracktrace.nn.tracenet import TraceNet
from cracktrace.nn.tracenet2 import TraceNet2, TraceNetLarge
from cracktrace.nn.unet import CGHNNet, UNet, UNetPlusPlus
from cracktrace.segment.card import Tiling

_SLIM, _LARGE = (32, 64, 128, 256, 512), (64, 128, 256, 512, 1024)


class Network(BaseModel):
    """A name or import path. Every other key is a setting of that network."""

    model_config = ConfigDict(extra="allow", frozen=True)
    name: str = "tracenet"

    @property
    def settings(self) -> dict[str, Any]:
        return self.model_extra or {}


@dataclass(frozen=True, slots=True)
class NetworkEntry:
    """``published_px`` is the input size at which the network's cost is usually quoted."""

    build: Callable[..., nn.Module]
    published_px: int


NETWORKS = {
    "tracenet": NetworkEntry(TraceNet, 512),
    "cghn-net": NetworkEntry(CGHNNet, 256),
    "tracenet2": NetworkEntry(TraceNet2, 512),
    "tracenet-large": NetworkEntry(TraceNetLarge, 512),
    "bgcrack": NetworkEntry(BGCrack, 512),
    # As in CGHN-Net's paper.
    "unet": NetworkEntry(UNet, 256),
    "attention-unet": NetworkEntry(partial(UNet, gate="standard"), 256),
    "unet++": NetworkEntry(UNetPlusPlus, 256),
    "deeplabv3+": NetworkEntry(library.deeplab_v3_plus, 256),
    "segformer-b0": NetworkEntry(library.segformer_b0, 256),
    # As in BGCrack's.
    "unet-slim": NetworkEntry(partial(UNet, widths=_SLIM), 512),
    "unet-large": NetworkEntry(partial(UNet, widths=_LARGE), 512),
    "attention-unet-large": NetworkEntry(
        partial(UNet, widths=_LARGE, gate="cgsg", up="resize"), 512
    ),
    "unet++-slim": NetworkEntry(partial(UNetPlusPlus, widths=_SLIM, up="bilinear", bias=True), 512),
    "ce-net": NetworkEntry(CENet, 512),
    "scrn": NetworkEntry(SCRN, 512),
    "transunet": NetworkEntry(TransUNet, 512),
    "deeplabv3plus-mobilenetv2": NetworkEntry(
        partial(DeepLabV3Plus, encoder="mobilenetv2_100"), 512
    ),
    "deeplabv3plus-xception": NetworkEntry(partial(DeepLabV3Plus, encoder="xception65"), 512),
    "deeplabv3plus-resnet101": NetworkEntry(DeepLabV3Plus, 512),
}


def find_network(name: str) -> NetworkEntry:
    if name.lower() in NETWORKS:
        return NETWORKS[name.lower()]
    if ":" not in name:
        raise UsageError(
            f"There is no network {name}.{did_you_mean(name, NETWORKS)} "
            f"Choose from {', '.join(NETWORKS)}, smp:ARCHITECTURE, or package.module:Class."
        )
    package, _, architecture = name.partition(":")
    if package in library.PACKAGE_NAMES:
        return NetworkEntry(library.find_architecture(architecture), 512)
    try:
        found = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise UsageError(f"{name} cannot be imported: {error}. Is it on PYTHONPATH?") from error
    # Recipes get shared, and must not be able to call just any function.
    if not (isinstance(found, type) and issubclass(found, nn.Module)):
        raise UsageError(f"{name} is not a subclass of torch.nn.Module.")
    return NetworkEntry(found, 512)


def create_network(name: str, *, imagenet: bool = False, **settings: object) -> nn.Module:
    """Build a network by its name in recipes, with fresh weights.

    With ``imagenet``, its encoder's weights are downloaded.
    """
    return _create(Network.model_validate({**settings, "name": name}), imagenet=imagenet)


def build_network(
    choice: Network, handling: Normalisation, *, imagenet: bool = False
) -> CrackNetwork:
    """Build a recipe's network, with its input handling."""
    return CrackNetwork(_create(choice, imagenet=imagenet), handling)


def _create(choice: Network, *, imagenet: bool) -> nn.Module:
    build = find_network(choice.name).build
    settings = _check_settings(build, choice, imagenet=imagenet)
    try:
        return build(**settings)
    except (TypeError, ValueError, KeyError, IndexError, RuntimeError) as error:
        raise UsageError(f"The network {choice.name} cannot be built: {error}") from error
    except OSError as error:
        raise CracktraceError(f"The pretrained encoder cannot be downloaded: {error}") from error


def check_pretrained(name: str) -> None:
    """Refuse a network that has no encoder to download."""
    if "imagenet" not in inspect.signature(find_network(name).build).parameters:
        raise UsageError(f'{name} has no pretrained encoder. Set start = "random".')


def multiple_px(network: CrackNetwork) -> int:
    """Return what the sides of the network's input must be multiples of."""
    return int(getattr(network.body, "multiple_px", 32))


def tiling_of(network: CrackNetwork, *, trained_px: int, shrink: float = 1.0) -> Tiling:
    multiple = multiple_px(network)
    if isinstance(network.body, TraceNet2):
        return Tiling(multiple_px=multiple, context_px=288, tile_px=3584, shrink=shrink, min_px=192)
    if isinstance(network.body, TraceNetLarge):
        return Tiling(multiple_px=multiple, context_px=192, tile_px=1536, shrink=shrink, min_px=192)
    if isinstance(network.body, TraceNet):
        return Tiling(multiple_px=multiple, context_px=160, tile_px=2336, shrink=shrink)
    if isinstance(network.body, UNet | UNetPlusPlus):
        return Tiling(multiple_px=multiple, context_px=64, tile_px=640, shrink=shrink)
    # Spectra, attention and global pooling all change their meaning with the input's size.
    return Tiling(
        multiple_px=1,
        context_px=trained_px // 8,
        tile_px=trained_px,
        fixed_size=True,
        shrink=shrink,
    )


def _check_settings(
    build: Callable[..., nn.Module], choice: Network, *, imagenet: bool
) -> dict[str, object]:
    parameters = dict(inspect.signature(build).parameters)
    settings = dict(choice.settings)
    if imagenet:
        check_pretrained(choice.name)
    if ":" not in choice.name:
        parameters.pop("imagenet", None)
        for key, value in settings.items():
            if key not in parameters:
                raise UsageError(
                    f"network.{key}: {choice.name} has no such setting."
                    f"{did_you_mean(key, parameters)}"
                )
            try:
                settings[key] = TypeAdapter(parameters[key].annotation).validate_python(value)
            except ValidationError as error:
                raise UsageError(f"network.{key}: {error.errors()[0]['msg']}") from error
    return settings | ({"imagenet": True} if imagenet else {})
