"""One training run, from audited data and a recipe to a model file."""

import math
import time
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from cracktrace.core.progress import Progress, silent
from cracktrace.core.wording import counted
from cracktrace.nn.checkpoint import (
    CHECKPOINT,
    WEIGHTS,
    read_metadata,
)
from cracktrace.nn.code_hash import hash_network, hash_own_code
from cracktrace.nn.registry import tiling_of
from cracktrace.nn.runs import load_run
from cracktrace.research.evaluation.predictors import ModelPredictor
from cracktrace.research.evaluation.protocols import Scores, find_protocol
from cracktrace.research.evaluation.scoring import score_samples
from cracktrace.research.training.data.batches import MakeBatch
from cracktrace.research.training.data.crops import CropSampler
from cracktrace.research.training.data.epochs import EpochSampler
from cracktrace.research.training.data.pieces import Pieces
from cracktrace.research.training.data.split import TrainingData
from cracktrace.research.training.fitting.checks import check_recipe
from cracktrace.research.training.fitting.curves import write_curves
from cracktrace.research.training.fitting.hardware import Hardware, describe_fabric
from cracktrace.research.training.fitting.identity import (
    MODEL,
    UNRECORDED,
    check_same_run,
    hash_run,
    read_run_metadata,
)
from cracktrace.research.training.fitting.loop import TrainingJob, fit
from cracktrace.research.training.fitting.model_card import build_model_card
from cracktrace.research.training.fitting.post_processing import pick_post_processing
from cracktrace.research.training.fitting.refitting import ValidationSet
from cracktrace.research.training.fitting.start import (
    build_starting_network,
    load_known_model,
    name_network,
)
from cracktrace.research.training.onnx_export import save_with_card, to_onnx
from cracktrace.research.training.quantising import quantise
from cracktrace.research.training.recipe import Recipe
from cracktrace.segment.card import ModelCard
from cracktrace.segment.model import Model, bundled_model
from cracktrace.segment.segmenter import Segmenter

# Time kept back for the export, and for refitting the decision, counted in validation passes.
_EXPORT_S, _SCORINGS_TO_FINISH = 12, 7


@dataclass(frozen=True, slots=True)
class TrainingResult:
    """``bundled_scores`` are on the same photos as the card's, which ``scored_on`` describes."""

    card: ModelCard
    scored_on: str
    bundled_scores: Scores | None


def train(
    data: TrainingData,
    out: Path,
    recipe: Recipe,
    *,
    minutes: float | None = None,
    started_s: float | None = None,
    teacher: Path | None = None,
    hardware: Hardware | None = None,
    progress: Progress = silent,
) -> TrainingResult | None:
    """Train, or carry on the run in ``out``, and write the model there.

    Args:
        started_s: When the command began, by the monotonic clock. With it, ``minutes`` covers
            the work before and after the steps too.
        teacher: The run folder of the recipe's teacher.

    Returns:
        None in all but the first of several processes.
    """
    hardware = hardware or Hardware()
    run_id = hash_run(recipe, [split.fingerprint for split in data.splits])
    earlier = read_run_metadata(out)
    check_same_run(out, run_id)
    recipe = name_network(recipe, teacher, earlier)
    network = build_starting_network(recipe, teacher, resumed=(out / CHECKPOINT).exists())
    check_recipe(recipe, network, data, hardware)
    shrink = data.typical_side_px / recipe.input.resize_px if recipe.input.resize_px else 1.0
    tiling = tiling_of(network, trained_px=recipe.input.crop_px, shrink=max(1.0, round(shrink, 2)))
    card = build_model_card(data, recipe, tiling, teacher)
    card = card.model_copy(update={"own_code_sha256": hash_own_code(network.body)})
    protocol = find_protocol(recipe.validation.protocol, recipe.square_px)
    fabric = hardware.launch()
    devices = [] if earlier is None else earlier.get("devices", [UNRECORDED])

    with TemporaryDirectory(prefix="cracktrace-") as scratch:
        held_out, splits = None, data.splits
        if recipe.input.augmentation == "tracenet":
            pieces = Pieces(data, Path(scratch), progress)
            splits = list(map(pieces.for_training, data.splits))
            if recipe.picks_thresholds and data.with_cracks(data.validation):
                held_out = ValidationSet(data.validation, pieces)
        taught_by = None if teacher is None else load_run(teacher).to(fabric.device)

        def prepare_batches() -> MakeBatch:
            if recipe.input.augmentation != "tracenet":
                return EpochSampler(recipe, splits).batch
            # A teacher has learnt these photos, so little in them fools it.
            has_known = recipe.release is not None or recipe.start == "bundled"
            known = load_known_model(recipe).to(fabric.device) if has_known else None
            labeller, fooled = taught_by or known, known or taught_by
            return CropSampler(recipe, splits, network.area_kinds, labeller, fooled).batch

        def validation_scores(segmenter: Segmenter) -> Scores:
            if held_out is not None:
                return held_out.scores(segmenter)
            return score_samples(data.validation, ModelPredictor(segmenter), protocol).scores

        before_s, bundled_scores = time.monotonic(), None
        if recipe.start == "bundled" and data.validation:
            bundled_scores = validation_scores(
                bundled_model(for_roads=recipe.from_road_model).segmenter
            )
        scorings = _SCORINGS_TO_FINISH if held_out else 1
        finish_s = _EXPORT_S + scorings * (time.monotonic() - before_s)
        budget = _plan_time(minutes, started_s, finish_s, earlier)

        in_torch = Segmenter(network.predict_maps, tiling, card.decision)
        job = TrainingJob(
            network=network,
            recipe=recipe,
            prepare_batches=prepare_batches,
            teacher=taught_by if recipe.loss.teacher_share else None,
            validate=lambda: validation_scores(in_torch)[recipe.validation.score] or 0.0,
            steps=recipe.schedule.total_steps(len(data.training)),
            budget_s=budget["budget_s"] or math.inf,
            folder=out,
            metadata={
                "run_id": run_id,
                "network_sha256": hash_network(network.body),
                "devices": list(dict.fromkeys([*devices, describe_fabric(fabric)])),
                "recipe": recipe.model_dump(mode="json"),
                "tiling": tiling.model_dump(),
                "splits": [split.record for split in data.splits],
                **budget,
            },
        )
        out.mkdir(parents=True, exist_ok=True)
        history = fit(job, fabric, progress if fabric.is_global_zero else silent)
    if not fabric.is_global_zero:
        return None

    write_curves(history, recipe.validation, out)
    exported = to_onnx(load_run(out), tiling)
    exported = quantise(exported) if recipe.quantise else exported
    card = card.model_copy(update={"steps": read_metadata(out / WEIGHTS)["step"]})
    save_with_card(exported, card, out / MODEL)
    if data.validation:  # Scored through the exported file, as users will run it.
        segmenter = Model(out / MODEL).segmenter
        can_pick = card.decision.judge is None and data.with_cracks(data.validation)
        if recipe.picks_post_processing and can_pick:
            picked = pick_post_processing(data.validation, ModelPredictor(segmenter), protocol)
            segmenter = replace(segmenter, decision=picked)
        if held_out is None:
            decision, scores = segmenter.decision, validation_scores(segmenter)
        else:
            decision, scores = held_out.refit_decision(segmenter)
        card = card.model_copy(update={"decision": decision, "validation_scores": scores})
        save_with_card(exported, card, out / MODEL)
    whole = counted(len(data.validation), "validation photo")
    return TrainingResult(card, whole if held_out is None else held_out.description, bundled_scores)


def _plan_time(
    minutes: float | None, started_s: float | None, finish_s: float, earlier: dict[str, Any] | None
) -> dict[str, float | None]:
    """Return the minutes, and the seconds of them that go to steps. A run keeps its own."""
    if earlier is not None and earlier.get("minutes") and minutes in (None, earlier["minutes"]):
        return {key: earlier[key] for key in ("minutes", "budget_s")}
    if minutes is None:
        return {"minutes": None, "budget_s": None}
    other_s = 0 if started_s is None else time.monotonic() - started_s + finish_s
    return {"minutes": minutes, "budget_s": max(60 * minutes - other_s, 20 * minutes)}
