"""A trained network, back from its run's folder."""

import os
from pathlib import Path

from cracktrace.core.errors import UsageError
from cracktrace.files.settings import validated
from cracktrace.nn.checkpoint import BUNDLED_WEIGHTS, WEIGHTS, read_metadata, restore
from cracktrace.nn.contract import CrackNetwork, Normalisation
from cracktrace.nn.registry import Network, build_network


class MisfitWeightsError(UsageError):
    """A run's network has other layers now than when it was trained."""


def load_run(run: str | os.PathLike[str]) -> CrackNetwork:
    """Return a run's network on the CPU, in evaluation mode.

    It maps (N, 3, H, W) RGB floats from 0 to 255 to ``Logits(crack, edge)``. Its ``body`` is the
    bare network, without the recipe's normalisation.

    Args:
        run: A folder from training, one of its ``.safetensors`` files, or ``"bundled"``.
    """
    weights = find_weights(Path(run))
    recipe, where = read_metadata(weights)["recipe"], f"The recipe in {weights}"
    given = {key: recipe["input"][key] for key in Normalisation.model_fields}
    network = build_network(
        validated(Network, recipe["network"], where), validated(Normalisation, given, where)
    )
    try:
        restore(weights, network)
    except RuntimeError as error:
        raise MisfitWeightsError(
            f"{weights} does not fit its network as it is now: {error}"
        ) from error
    return network.eval()


def find_weights(run: Path) -> Path:
    if run.is_file() and run.suffix == ".safetensors":
        return run
    if (run / WEIGHTS).is_file():
        return run / WEIGHTS
    if str(run) == "bundled":
        return BUNDLED_WEIGHTS
    raise UsageError(
        f"{run} holds no {WEIGHTS}. Name a folder from 'cracktrace train', or 'bundled'."
    )
