"""Telling whether a folder holds this run, another one, or someone's files."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import logit

from cracktrace.core.errors import UsageError
from cracktrace.files.settings import validated
from cracktrace.nn.checkpoint import CHECKPOINT, WEIGHTS, read_metadata
from cracktrace.nn.code_hash import hash_network, hash_own_code
from cracktrace.nn.contract import CrackNetwork
from cracktrace.nn.runs import MisfitWeightsError, load_run
from cracktrace.research.training.fitting.curves import CURVES_CSV, CURVES_PNG
from cracktrace.research.training.recipe import Recipe
from cracktrace.segment.model import Model
from cracktrace.segment.tiling import pad_tile

MODEL = "model.onnx"
UNRECORDED = "not recorded"

# An export differs from its network by rounding alone, which is far less than this.
_MAX_LOGIT_ERROR, _LEAST_PROBABILITY = 0.05, 1e-4


def read_run_metadata(out: Path) -> dict[str, Any] | None:
    """Return the metadata of the run in a folder, or None if there is none yet."""
    if out.exists() and not out.is_dir():
        raise UsageError(f"{out} is a file. `out` takes a folder.")
    if not (out / CHECKPOINT).exists():
        for name in (MODEL, CURVES_CSV, CURVES_PNG):
            if (out / name).exists():
                raise UsageError(f"{out} already holds {name}. Choose another `out`.")
    own = [out / name for name in (CHECKPOINT, WEIGHTS) if (out / name).exists()]
    return read_metadata(own[0]) if own else None


def read_run_recipe(out: Path) -> Recipe | None:
    metadata = read_run_metadata(out)
    return (
        None if metadata is None else validated(Recipe, metadata["recipe"], f"The recipe in {out}")
    )


def check_same_run(out: Path, run_id: str) -> None:
    """Refuse a folder whose run had other data, other settings or another network."""
    path = next((out / name for name in (WEIGHTS, CHECKPOINT) if (out / name).exists()), None)
    if path is None:
        return
    stored = read_metadata(path)
    if stored["run_id"] != run_id:
        raise UsageError(
            f"{out} holds a run with other data or settings. Choose another `out`, or carry "
            "that run on with its own data and no further options."
        )
    if not _has_same_network(path, stored):
        raise UsageError(
            f"The code of {stored['recipe']['network']['name']} has changed since {out} was "
            "trained. Put the code back, delete that folder to train it again, or choose another "
            "`out`."
        )


def _has_same_network(path: Path, stored: dict[str, Any]) -> bool:
    try:
        network = load_run(path)
    except MisfitWeightsError:
        return False
    if stored.get("network_sha256") == hash_network(network.body):
        return True
    if "network_sha256" in stored and hash_own_code(network.body):
        return False
    # An upgrade may rewrite our networks to the same effect, and earlier releases stored no hash.
    if not (exported := path.with_name(MODEL)).exists():
        return True
    model = Model(exported)
    return model.card.steps != stored.get("step") or _agree(network, model)


def _agree(network: CrackNetwork, model: Model) -> bool:
    """Run both on a dark line across a grainy ground, as small as the smallest tile."""
    rgb = np.random.default_rng(0).integers(110, 190, (32, 32, 3), np.uint8)
    rgb[14:18] //= 4
    tile, bounds = pad_tile(rgb, model.card.tiling), (_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
    now, then = (logit(one.predict(tile).clip(*bounds)) for one in (network, model))
    return bool(np.percentile(np.abs(now - then), 99) < _MAX_LOGIT_ERROR)


def hash_run(recipe: Recipe, fingerprints: list[str]) -> str:
    """Hash what decides the weights. Thresholds and credits may change without retraining."""
    credits = {"__all__": {"authors", "licence", "note"}}
    unrelated = dict.fromkeys(("decision", "pick_thresholds", "licence", "rebuild"), True)
    if recipe.start in ("bundled", "teacher") and recipe.network.name == "tracenet2":
        unrelated["network"] = True  # The start implies it, whether it is named or not.
    settings = recipe.model_dump_json(
        exclude={**unrelated, "sources": credits}, exclude_defaults=True
    )
    return hashlib.sha256("".join([settings, *fingerprints]).encode()).hexdigest()
