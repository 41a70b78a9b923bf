"""One training run, from a data set and a recipe to a model file."""

import hashlib
import math
from pathlib import Path

import torch

from cracktrace.core.errors import UsageError
from cracktrace.core.progress import Progress, silent
from cracktrace.datasets.folders import Sample
from cracktrace.evaluation.predictors import ModelPredictor
from cracktrace.evaluation.protocols import PROTOCOLS
from cracktrace.evaluation.scoring import score
from cracktrace.segment.card import Decision, ModelCard, Tiling
from cracktrace.segment.model import Model, bundled_model
from cracktrace.segment.segmenter import Segmenter
from cracktrace.training.checkpoint import (
    BUNDLED_WEIGHTS,
    CHECKPOINT,
    WEIGHTS,
    read_facts,
    restore,
)
from cracktrace.training.crops import Crops
from cracktrace.training.curves import CURVES_CSV, CURVES_PNG, write_curves
from cracktrace.training.epochs import Epochs
from cracktrace.training.hardware import Hardware
from cracktrace.training.loop import Job, fit
from cracktrace.training.networks.contract import CrackNetwork
from cracktrace.training.networks.registry import build_network, multiple_px, tiling_of
from cracktrace.training.networks.tracenet import ENCODER
from cracktrace.training.onnx_export import save_with_card, to_onnx
from cracktrace.training.recipe import Recipe
from cracktrace.training.split import SplitSource, check_labels, split_source

MODEL = "model.onnx"


def train(
    dataset: Path,
    out: Path,
    recipe: Recipe,
    *,
    minutes: float | None = None,
    hardware: Hardware | None = None,
    progress: Progress = silent,
) -> ModelCard | None:
    """Train, or carry on the run in ``out``, and write the model there.

    Returns:
        The model's card; None in all but the first of several processes.
    """
    hardware = hardware or Hardware()
    if minutes is not None and not minutes > 0:
        raise UsageError(f"The minutes to train must be more than 0, not {minutes}.")
    splits = [split_source(dataset, source) for source in recipe.sources]
    held_out = [sample for split in splits for sample in split.validation]
    run_id = run_identity(recipe, splits)
    _check_folder(out, run_id)
    network = _starting_network(recipe, resumed=(out / CHECKPOINT).exists())
    _check_recipe(recipe, network, held_out, hardware)
    typical_side_px = check_labels(splits)
    shrink = typical_side_px / recipe.input.resize_px if recipe.input.resize_px else 1.0
    tiling = tiling_of(network, trained_px=recipe.input.crop_px, shrink=max(1.0, round(shrink, 2)))
    card = _card(dataset, recipe, tiling)

    def validation_scores(segmenter: Segmenter) -> dict[str, float | None]:
        protocol = PROTOCOLS[recipe.validation.protocol]
        return score(held_out, ModelPredictor(segmenter), protocol).scores

    in_torch = Segmenter(network.predict, tiling, card.decision)
    job = Job(
        network=network,
        recipe=recipe,
        batch=(Crops if recipe.input.augmentation == "tracenet" else Epochs)(recipe, splits).batch,
        validate=lambda: validation_scores(in_torch)[recipe.validation.score] or 0.0,
        steps=recipe.schedule.total_steps(sum(len(split.training) for split in splits)),
        budget_s=math.inf if minutes is None else 60 * minutes,
        folder=out,
        facts={
            "run_id": run_id,
            "recipe": recipe.model_dump(mode="json"),
            "tiling": tiling.model_dump(),
        },
    )
    out.mkdir(parents=True, exist_ok=True)
    fabric = hardware.launch()
    history = fit(job, fabric, progress if fabric.is_global_zero else silent)
    if not fabric.is_global_zero:
        return None

    write_curves(history, recipe.validation, out)
    network = build_network(recipe.network, recipe.input)
    restore(out / WEIGHTS, network)
    exported = to_onnx(network, tiling)
    card = card.model_copy(update={"steps": read_facts(out / WEIGHTS)["step"]})
    save_with_card(exported, card, out / MODEL)
    if held_out:  # Scored through the exported file, as users will run it.
        scores = validation_scores(Model(out / MODEL).segmenter)
        card = card.model_copy(update={"validation_scores": scores})
        save_with_card(exported, card, out / MODEL)
    return card


def run_identity(recipe: Recipe, splits: list[SplitSource]) -> str:
    """Hash what decides the weights. Thresholds and credits may change without retraining."""
    credits = {"__all__": {"authors", "licence", "note"}}
    settings = recipe.model_dump_json(
        exclude={"decision": True, "licence": True, "rebuild": True, "sources": credits},
        exclude_defaults=True,
    )
    digest = hashlib.sha256(settings.encode())
    for split in splits:
        digest.update(fingerprint(split.training + split.validation).encode())
    return digest.hexdigest()


def fingerprint(samples: list[Sample]) -> str:
    digest = hashlib.sha256()
    for sample in samples:
        for path in filter(None, (sample.photo.path, sample.mask_path, sample.edge_path)):
            digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()


def _check_folder(out: Path, run_id: str) -> None:
    if out.exists() and not out.is_dir():
        raise UsageError(f"{out} is a file. --out takes a folder.")
    own = [out / name for name in (CHECKPOINT, WEIGHTS) if (out / name).exists()]
    if any(read_facts(path)["run_id"] != run_id for path in own):
        raise UsageError(f"{out} holds a run with other data or settings. Choose another --out.")
    if (out / CHECKPOINT) not in own:
        for name in (MODEL, CURVES_CSV, CURVES_PNG):
            if (out / name).exists():
                raise UsageError(f"{out} already holds {name}. Choose another --out.")


def _check_recipe(
    recipe: Recipe, network: CrackNetwork, held_out: list[Sample], hardware: Hardware
) -> None:
    if recipe.input.crop_px % multiple_px(network):
        raise UsageError(
            f"{recipe.network.name} needs input.crop_px to be a multiple of {multiple_px(network)}."
        )
    if recipe.validation.checks and not any(sample.mask_path for sample in held_out):
        raise UsageError(
            "Choosing a checkpoint needs labelled validation photos, and none is held out. Add a "
            "validation folder or more photos, or set validation.checks = 0."
        )
    processes = hardware.devices * hardware.machines
    if processes < 1 or recipe.schedule.batch_size % processes:
        raise UsageError(
            f"A batch of {recipe.schedule.batch_size} cannot be split evenly {processes} ways."
        )


def _starting_network(recipe: Recipe, *, resumed: bool) -> CrackNetwork:
    torch.manual_seed(recipe.seed)
    imagenet = recipe.start == "imagenet" and not resumed
    network = build_network(recipe.network, recipe.input, imagenet=imagenet)
    if recipe.start == "bundled":
        restore(BUNDLED_WEIGHTS, network)
    return network


def _card(dataset: Path, recipe: Recipe, tiling: Tiling) -> ModelCard:
    credits = tuple(source.credit(dataset) for source in recipe.sources)
    started_from, decision = "random weights", Decision()
    if recipe.start == "bundled":
        started_from = f"the bundled tracenet, SHA-256 {bundled_model().sha256}"
        credits += bundled_model().card.trained_on
        decision = bundled_model().card.decision
    elif recipe.start == "imagenet":
        is_ours = recipe.network.name == "tracenet"
        encoder = f"timm's {ENCODER} (Apache-2.0)" if is_ours else "an encoder"
        started_from = f"{encoder}, pretrained on ImageNet"
    return ModelCard(
        network=recipe.network.name,
        network_settings=recipe.network.settings,
        tiling=tiling,
        decision=recipe.decision or decision,
        licence=recipe.licence,
        started_from=started_from,
        trained_on=credits,
        rebuild=recipe.rebuild,
        validation_protocol=recipe.validation.protocol,
    )
