"""One training run, from a data set and a recipe to a model file."""

import hashlib
from pathlib import Path

import torch

from cracktrace.core.errors import CracktraceError, UsageError
from cracktrace.core.progress import Progress, silent
from cracktrace.evaluation.scoring import from_model, score
from cracktrace.segment.card import ModelCard
from cracktrace.segment.model import BUNDLED_MODEL, Model, bundled_model
from cracktrace.training.checkpoint import read_facts, restore, save_checkpoint
from cracktrace.training.crops import Crops
from cracktrace.training.loop import fit
from cracktrace.training.networks.tracenet import ENCODER, TraceNet
from cracktrace.training.onnx_export import save_with_card, to_onnx
from cracktrace.training.recipe import Recipe
from cracktrace.training.split import SplitSource, check_labels, split_source

MODEL, WEIGHTS, CHECKPOINT = "model.onnx", "weights.safetensors", "checkpoint.safetensors"
BUNDLED_WEIGHTS = BUNDLED_MODEL.with_suffix(".safetensors")


def train(
    dataset: Path,
    out: Path,
    recipe: Recipe,
    *,
    minutes: float | None = None,
    progress: Progress = silent,
) -> ModelCard:
    """Train, or carry on the run in ``out``, and write the model there."""
    if minutes is not None and not minutes > 0:
        raise UsageError(f"The minutes to train must be more than 0, not {minutes}.")
    splits = [split_source(dataset, source) for source in recipe.sources]
    run_id = _run_id(recipe, splits)
    _check_folder(out, run_id)
    check_labels(splits)
    out.mkdir(parents=True, exist_ok=True)

    torch.manual_seed(recipe.seed)
    network = TraceNet() if (out / CHECKPOINT).exists() else _starting_network(recipe)
    crops = Crops(recipe, splits)
    steps = fit(
        network, crops, recipe, out / CHECKPOINT, run_id=run_id, minutes=minutes, progress=progress
    )
    save_checkpoint(out / WEIGHTS, network, None, {"run_id": run_id, "step": steps})

    exported = to_onnx(network, network.tiling.multiple_px)
    card = _card(dataset, recipe, steps)
    save_with_card(exported, card, out / MODEL)
    # Scored through the exported file, as users will run it.
    if held_out := [sample for split in splits for sample in split.validation]:
        scores = score(held_out, from_model(Model(out / MODEL))).scores()
        card = card.model_copy(update={"validation_scores": scores})
        save_with_card(exported, card, out / MODEL)
    return card


def _run_id(recipe: Recipe, splits: list[SplitSource]) -> str:
    """Hash what decides the weights. Thresholds and credits may change without retraining."""
    credits = {"__all__": {"authors", "licence", "note"}}
    settings = recipe.model_dump_json(
        exclude={"decision": True, "licence": True, "rebuild": True, "sources": credits}
    )
    digest = hashlib.sha256(settings.encode())
    for split in splits:
        for sample in split.training:
            for path in filter(None, (sample.photo.path, sample.mask_path)):
                digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()


def _check_folder(out: Path, run_id: str) -> None:
    if out.exists() and not out.is_dir():
        raise UsageError(f"{out} is a file. --out takes a folder.")
    if (out / CHECKPOINT).exists():
        if read_facts(out / CHECKPOINT)["run_id"] != run_id:
            raise UsageError(
                f"{out} holds a run with other data or settings. Choose another --out."
            )
    elif taken := [name for name in (MODEL, WEIGHTS) if (out / name).exists()]:
        raise UsageError(f"{out} already holds {taken[0]}. Choose another --out.")


def _starting_network(recipe: Recipe) -> TraceNet:
    if recipe.start == "imagenet":
        try:
            return TraceNet(imagenet=True)
        except Exception as error:  # The download can fail in any of several libraries.
            raise CracktraceError(
                f"The pretrained encoder {ENCODER} cannot be fetched from huggingface.co: {error}"
            ) from error
    network = TraceNet()
    if recipe.start == "bundled":
        restore(BUNDLED_WEIGHTS, network)
    return network


def _card(dataset: Path, recipe: Recipe, steps: int) -> ModelCard:
    credits = tuple(source.credit(dataset) for source in recipe.sources)
    started_from = "random weights"
    if recipe.start == "imagenet":
        started_from = f"timm's {ENCODER} (ImageNet-1k; Apache-2.0)"
    elif recipe.start == "bundled":
        started_from = f"the bundled tracenet, SHA-256 {bundled_model().sha256}"
        credits += bundled_model().card.trained_on
    return ModelCard(
        network=recipe.network,
        tiling=TraceNet.tiling,
        decision=recipe.decision or bundled_model().card.decision,
        licence=recipe.licence,
        started_from=started_from,
        trained_on=credits,
        steps=steps,
        rebuild=recipe.rebuild,
    )
