"""The card of a model that is being trained: what it started from, and what it learnt from."""

from pathlib import Path

from cracktrace.core.wording import counted
from cracktrace.nn.checkpoint import WEIGHTS, read_metadata
from cracktrace.nn.tracenet import ENCODER
from cracktrace.research.training.data.split import SplitSource, TrainingData
from cracktrace.research.training.fitting.identity import MODEL
from cracktrace.research.training.recipe import TRACENETS, Recipe
from cracktrace.segment.card import Credit, Decision, ModelCard, Tiling
from cracktrace.segment.model import Model, bundled_model
from cracktrace.sources.discovery import printable


def build_model_card(
    data: TrainingData, recipe: Recipe, tiling: Tiling, teacher: Path | None
) -> ModelCard:
    credits = tuple(_credit(data, split) for split in data.splits)
    started_from, decision = "random weights", Decision()
    if recipe.start == "bundled":
        model = bundled_model(for_roads=recipe.from_road_model)
        started_from, bundled = f"the bundled model, SHA-256 {model.sha256}", model.card
        decision, is_todays = bundled.decision, recipe.network.name == bundled.network
        if is_todays and recipe.network.settings.keys() == bundled.network_settings.keys():
            credits += bundled.trained_on
        else:  # A stopped run of an earlier version is being carried on.
            started_from = "the bundled model of an earlier version"
    elif recipe.start == "release" and recipe.release is not None:
        started_from = f"an earlier release's weights, SHA-256 {recipe.release.sha256}"
        decision = bundled_model().card.decision
    elif recipe.start == "teacher" and teacher is not None:
        before = Model(teacher / MODEL).card
        started_from = f"a teacher of {before.steps:,} steps from {before.started_from}"
        credits += tuple(c for c in before.trained_on if c.name not in {o.name for o in credits})
    elif recipe.start == "imagenet":
        is_ours = recipe.network.name in TRACENETS
        encoder = f"timm's {ENCODER} (Apache-2.0)" if is_ours else "an encoder"
        started_from = f"{encoder}, pretrained on ImageNet"
    if recipe.loss.teacher_share and teacher is not None:
        taught = read_metadata(teacher / WEIGHTS)
        network = taught["recipe"]["network"]["name"]
        started_from += f"; taught by a {network} of {taught['step']:,} steps"
    return ModelCard(
        network=recipe.network.name,
        network_settings=recipe.network.settings,
        tiling=tiling,
        decision=recipe.decision or decision,
        licence=recipe.licence,
        started_from=started_from,
        trained_on=credits,
        rebuild=recipe.rebuild,
        square_px=recipe.square_px,
        validation_protocol=recipe.validation.protocol,
    )


def _credit(data: TrainingData, split: SplitSource) -> Credit:
    source = split.source
    extent = (
        f"{counted(len(split.training), 'photo')}, {data.with_cracks(split.training):,} with "
        f"cracks; {len(split.validation):,} more held out; SHA-256 {split.fingerprint[:16]}."
    )
    name = printable((data.root / source.folder).resolve().name)
    if source.labels == "model":
        name, extent = source.folder, f"{counted(len(split.training), 'photo')}, model-labelled."
    elif not source.is_scored:
        name = name if source.folder == "." else source.folder
        marks = "boxes" if source.boxes else "class maps"
        extent = f"{counted(len(split.training), 'photo')} with {marks}."
    return Credit(
        name=name,
        authors=source.authors,
        licence=source.licence,
        note=f"{source.note} {extent}".strip(),
    )
