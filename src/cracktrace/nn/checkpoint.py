"""A run's state as a safetensors file, which unlike a pickle cannot run code when read."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file

from cracktrace.core.errors import UsageError
from cracktrace.files.writing import write_atomically
from cracktrace.segment.model import BUNDLED_MODEL, ROAD_MODEL

FORMAT_VERSION = 4
CHECKPOINT, WEIGHTS = "checkpoint.safetensors", "weights.safetensors"
BUNDLED_WEIGHTS = BUNDLED_MODEL.with_suffix(".safetensors")
ROAD_WEIGHTS = ROAD_MODEL.with_suffix(".safetensors")


def save_checkpoint(
    path: Path,
    network: torch.nn.Module,
    optimiser: torch.optim.Optimizer | None,
    metadata: dict[str, Any],
    average: torch.nn.Module | None = None,
) -> None:
    """Write the file whole or not at all. Without an optimiser it holds the weights alone."""
    tensors = {f"network/{name}": value for name, value in network.state_dict().items()}
    if optimiser is not None:
        for index, moments in optimiser.state_dict()["state"].items():
            tensors |= {
                f"optimiser/{index}/{name}": value
                for name, value in moments.items()
                if isinstance(value, torch.Tensor)  # Muon works its flags out again.
            }
    if average is not None:
        tensors |= {f"average/{name}": value for name, value in average.state_dict().items()}
    with write_atomically(path) as partial:
        save_file(
            {name: value.cpu().contiguous() for name, value in tensors.items()},
            partial,
            metadata={"cracktrace": json.dumps({"format_version": FORMAT_VERSION, **metadata})},
        )


def read_metadata(path: Path) -> dict[str, Any]:
    try:
        with safe_open(path, "pt") as file:
            metadata: dict[str, Any] = json.loads((file.metadata() or {})["cracktrace"])
    except (SafetensorError, KeyError, ValueError) as error:
        raise UsageError(f"{path} is damaged, or is not a cracktrace checkpoint.") from error
    if metadata["format_version"] > FORMAT_VERSION:
        raise UsageError(f"{path} was written by a newer cracktrace. Upgrade to read it.")
    if metadata["format_version"] == 1:  # Version 1 stored ".+" where no pattern was given.
        for source in metadata["recipe"]["sources"]:
            source["group_pattern"] = (
                None if source["group_pattern"] == ".+" else source["group_pattern"]
            )
    return metadata


def restore(
    path: Path,
    network: torch.nn.Module,
    optimiser: torch.optim.Optimizer | None = None,
    average: torch.nn.Module | None = None,
) -> None:
    owned: dict[str, dict[str, torch.Tensor]] = defaultdict(dict)
    for key, value in load_file(path).items():
        owner, _, name = key.partition("/")
        owned[owner][name] = value
    network.load_state_dict(owned["network"])
    if average is not None:
        average.load_state_dict(owned["average"])
    if optimiser is not None:
        moments: dict[int, dict[str, torch.Tensor]] = defaultdict(dict)
        for key, value in owned["optimiser"].items():
            index, _, name = key.partition("/")
            moments[int(index)][name] = value
        optimiser.load_state_dict({**optimiser.state_dict(), "state": moments})
