"""What a reader must know of each run before comparing it with another."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cracktrace.files.settings import Table
from cracktrace.nn.checkpoint import CHECKPOINT, read_metadata
from cracktrace.research.datasets.sample import DatasetSample
from cracktrace.research.training.data.split import TrainingData
from cracktrace.research.training.fitting.identity import MODEL, UNRECORDED
from cracktrace.research.training.study.plan import Study, Variant
from cracktrace.segment.model import Model


def describe_settings(study: Study, variant: Variant) -> str:
    """List a variant's value of each key in which any two variants differ."""
    values = ((key, _look_up(variant, key)) for key in _find_differing_keys(study))
    return ", ".join(_format(key, value) for key, value in values if value is not None)


def describe_overrides(study: Study) -> str:
    """List what the study's file and the command line change in the recipe, for all variants."""
    differing = _find_differing_keys(study)
    changes = {key: own for one in study.variants for key, own in _flatten(one.changes)}
    shared = [_format(key, value) for key, value in changes.items() if key not in differing]
    return ", ".join(shared) or "none"


def describe_leaks(study: Study, data: TrainingData) -> str:
    if not data.leaks:
        return "none found"
    if study.shared_recipe.official_split:
        return f"{len(data.leaks):,}, all kept"
    kept = [
        leak
        for leak in data.leaks
        if sum(not set(part).isdisjoint(leak.samples) for part in _list_parts(data)) > 1
    ]
    return f"{len(data.leaks):,} found, {len(kept):,} kept"


def describe_training(folder: Path) -> dict[str, str]:
    """Return what a finished run's own files say of it."""
    card = Model(folder / MODEL).card
    stored = read_metadata(folder / CHECKPOINT) if (folder / CHECKPOINT).exists() else {}
    return {
        "steps": str(len(stored["history"]["losses"])) if stored else f"{card.steps} or more",
        "time limit": f"{stored['minutes']:g} min" if stored.get("minutes") else "",
        "started from": card.started_from,
        "trained on": " then ".join(stored.get("devices", [UNRECORDED])),
    }


def _list_parts(data: TrainingData) -> list[list[DatasetSample]]:
    return [data.training, data.validation, [one for split in data.splits for one in split.test]]


def _find_differing_keys(study: Study) -> list[str]:
    keys = dict.fromkeys(key for one in study.variants for key, _ in _flatten(one.changes))
    first, *others = study.variants
    differing = (k for k in keys if any(_look_up(one, k) != _look_up(first, k) for one in others))
    return sorted(differing, key=lambda key: (key != "network.name", key))


def _look_up(variant: Variant, key: str) -> Any:
    """Return None for a key that this variant's network or decision does not have."""
    value: Any = variant.recipe.model_dump(mode="json")
    for name in key.split("."):
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _flatten(table: Table, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _format(key: str, value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    return f"{key}={text}"
