"""Telling whether a folder holds this run, another one, or someone's files."""

import hashlib
from pathlib import Path
from typing import Any

from cracktrace.core.errors import UsageError
from cracktrace.files.settings import validated
from cracktrace.nn.checkpoint import CHECKPOINT, WEIGHTS, read_metadata
from cracktrace.research.training.fitting.curves import CURVES_CSV, CURVES_PNG
from cracktrace.research.training.recipe import Recipe

MODEL = "model.onnx"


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
