"""The network and the weights that a run starts from."""

import hashlib
from pathlib import Path
from typing import Any

import torch

from cracktrace.core.errors import UsageError
from cracktrace.nn.checkpoint import BUNDLED_WEIGHTS, ROAD_WEIGHTS, WEIGHTS, read_metadata
from cracktrace.nn.contract import CrackNetwork
from cracktrace.nn.registry import Network, build_network
from cracktrace.nn.runs import load_run
from cracktrace.research.training.recipe import TRACENETS, Recipe

_AREA_HEAD = "body.decoder.areas.1."


def name_network(recipe: Recipe, teacher: Path | None, earlier: dict[str, Any] | None) -> Recipe:
    """Name the tracenet that the starting weights are of.

    Args:
        earlier: The metadata of a stopped run. It keeps its network, whatever is bundled now.
    """
    if recipe.start == "bundled":
        source = earlier or read_metadata(BUNDLED_WEIGHTS)
    elif recipe.start == "teacher" and teacher is not None and recipe.network == Network():
        source = read_metadata(teacher / WEIGHTS)
    else:
        return recipe
    network = Network(**source["recipe"]["network"])
    if earlier is None and "areas" in recipe.network.settings:
        network = network.model_copy(update={"areas": recipe.network.settings["areas"]})
    return recipe.model_copy(update={"network": network}) if network.name in TRACENETS else recipe


def build_starting_network(recipe: Recipe, teacher: Path | None, *, resumed: bool) -> CrackNetwork:
    torch.manual_seed(recipe.seed)
    imagenet = recipe.start == "imagenet" and not resumed
    network = build_network(recipe.network, recipe.input, imagenet=imagenet)
    if recipe.start in ("bundled", "release") and not resumed:
        _take_weights(network, load_known_model(recipe))
    elif recipe.start == "teacher" and teacher is not None:
        taught = load_run(teacher).body
        # Networks of two kinds can share no more than an encoder.
        part = "" if type(taught) is type(network.body) else "encoder"
        try:
            network.body.get_submodule(part).load_state_dict(
                taught.get_submodule(part).state_dict()
            )
        except (AttributeError, RuntimeError) as error:
            raise UsageError(
                f"The teacher's weights do not fit {recipe.network.name}. Choose another start."
            ) from error
    return network


def load_known_model(recipe: Recipe) -> CrackNetwork:
    """Return the release that a recipe names, or else the bundled model."""
    if recipe.release is None:
        return load_run(ROAD_WEIGHTS if recipe.from_road_model else BUNDLED_WEIGHTS)
    path = Path(recipe.release.file)
    if not path.is_file() or hashlib.sha256(path.read_bytes()).hexdigest() != recipe.release.sha256:
        raise UsageError(
            f"The recipe needs the weights {path}, with the SHA-256 {recipe.release.sha256}. "
            "docs/model.md says where to get them."
        )
    return load_run(path)


def _take_weights(network: CrackNetwork, known: CrackNetwork) -> None:
    """Copy all of the weights. Of the areas' head, kinds that are new keep their fresh ones."""
    weights = network.state_dict()
    for name, values in known.state_dict().items():
        if name.startswith(_AREA_HEAD) and name in weights:
            for number, kind in enumerate(network.area_kinds):
                if kind in known.area_kinds:
                    weights[name][number] = values[known.area_kinds.index(kind)]
        elif name in weights and weights[name].shape == values.shape:
            weights[name].copy_(values)
        elif ".areas." not in name:
            raise UsageError("The starting weights do not fit the network. Choose another start.")
