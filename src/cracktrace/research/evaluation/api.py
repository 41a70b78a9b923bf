"""Scoring data sets from Python. The evaluate command only calls this."""

import os
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Literal, NamedTuple

from cracktrace.core.errors import UsageError
from cracktrace.core.progress import Progress, silent
from cracktrace.research.datasets.empty_labels import describe_empty_labels
from cracktrace.research.datasets.layout import Split
from cracktrace.research.datasets.reader import read_dataset
from cracktrace.research.datasets.rules import LabelRules
from cracktrace.research.datasets.sample import DatasetSample
from cracktrace.research.evaluation.prediction_files import (
    PredictionFolder,
    find_prediction_folders,
)
from cracktrace.research.evaluation.predictors import ModelPredictor, Predictor, SavedPredictor
from cracktrace.research.evaluation.protocols import CGHN_SQUARE_PX, Protocol, Scores, find_protocol
from cracktrace.research.evaluation.scoring import SetResult, describe_decision, score_samples
from cracktrace.segment.card import DEFAULT_SENSITIVITY
from cracktrace.segment.model import ModelLike, load_model
from cracktrace.segment.segmenter import checked_sensitivity
from cracktrace.sources.discovery import printable

_MAX_SIZE_PX = 4096


class ScoredSet(NamedTuple):
    folder: Path
    samples: list[DatasetSample]


@dataclass(frozen=True, slots=True)
class DatasetScores:
    """One data set's scores.

    Attributes:
        split: The split that was scored, or None for a set without splits or for several.
        empty_labels: How many of the crack-free images are so only by an empty label.
        scores: By the protocol's keys. An undefined score is None.
        image_scores: Each image's own scores, by the image's name.
    """

    dataset: str
    split: Split | None
    images: int
    crack_free_images: int
    empty_labels: int
    scores: Scores
    image_scores: dict[str, dict[str, float]]


@dataclass(frozen=True, slots=True)
class Evaluation:
    """Scores of a model, which has a name and a hash, or of a folder of predictions."""

    protocol: str
    protocol_note: str
    datasets: tuple[DatasetScores, ...]
    model: str | None = None
    model_sha256: str | None = None
    predictions: str | None = None

    @property
    def mean_cliou(self) -> float | None:
        """The mean over the sets with cracks, under a protocol that has this score."""
        values = [value for one in self.datasets if (value := one.scores.get("cliou")) is not None]
        return fmean(values) if values else None

    def to_dict(self) -> dict[str, object]:
        """Return what the command prints as JSON. Its ``datasets`` go straight into pandas."""
        named = ("protocol", "protocol_note", "model", "model_sha256", "predictions")
        result = {key: value for key in named if (value := getattr(self, key)) is not None}
        columns = ("dataset", "split", "images", "crack_free_images", "empty_labels")
        result["datasets"] = [
            {key: getattr(one, key) for key in columns} | one.scores for one in self.datasets
        ]
        if "cliou" in self.datasets[0].scores:
            result["mean_cliou"] = self.mean_cliou
        return result


def evaluate(
    *datasets: str | os.PathLike[str],
    model: ModelLike | None = None,
    predictions: str | os.PathLike[str] | None = None,
    protocol: str = "pooled",
    size_px: int | None = None,
    sensitivity: float = DEFAULT_SENSITIVITY,
    split: Split | Literal["all"] | None = None,
    crack_free: Sequence[str | os.PathLike[str]] | str | os.PathLike[str] = (),
    labels: LabelRules | None = None,
    progress: Progress = silent,
    warn: Callable[[str], None] = warnings.warn,
) -> Evaluation:
    """Score a model, or a folder of predicted masks, against labels.

    Args:
        datasets: Folders of photos with masks, or with a labelling tool's export.
        model: A model or its file, in place of the bundled model.
        predictions: Score the masks or probability maps in this folder. Several data sets need
            a subfolder each, named like the set.
        protocol: pooled, cghn-net, cghn-net-no-opening, bgcrack or best-threshold.
        size_px: The square at which the cghn-net protocols score, or 0 for the photos' own
            size. The default is the size that the model was trained at, or else 256.
        sensitivity: From 0 to 1, as for an inspection. It moves only a model's pooled scores.
        split: What to score of a set that has several. The default is test, or else validation.
        crack_free: Folders of photos that are known to have no cracks.
        labels: How to read labels whose meaning is open.
        progress: Called after each image, with counts over all sets.
        warn: Called with each warning.
    """
    if model is not None and predictions is not None:
        raise UsageError("Give `model` or `predictions`, not both.")
    rules = choose_protocol(protocol, size_px)
    sets = read_sets(datasets, crack_free, rules, split=split, labels=labels, warn=warn)
    notes = []
    if checked_sensitivity(sensitivity) != DEFAULT_SENSITIVITY:
        if predictions is None and rules.uses_decision:
            notes.append(f"at a sensitivity of {sensitivity:g}")
        else:
            subject = "saved predictions" if rules.uses_decision else f"the {rules.name} protocol"
            warn(
                f"`sensitivity` has no effect on {subject}. It moves only a model's own decision, "
                "which the pooled protocol scores."
            )
            sensitivity = DEFAULT_SENSITIVITY

    predictors: list[Predictor]
    if predictions is None:
        loaded = load_model(model)
        if size_px is None:
            rules = find_protocol(protocol, loaded.card.square_px)
        predictors = [ModelPredictor(loaded.segmenter.at_sensitivity(sensitivity))] * len(sets)
        origin = {"model": loaded.name, "model_sha256": loaded.sha256}
        if rules.post_processing and loaded.card.decision.post_processing:
            notes.append(f"picked scores follow {describe_decision(loaded.card.decision)}")
    else:
        folders = open_predictions(Path(predictions), sets, warn)
        as_masks = not any(folder.map_bits for folder in folders)
        predictors = [SavedPredictor(folder.read, as_masks) for folder in folders]
        origin = {"predictions": os.fspath(predictions)}
        if as_masks and rules.on_masks:
            notes.append(rules.on_masks)
    rows = score_sets(sets, predictors, rules, progress, warn)
    return Evaluation(rules.name, "; ".join([rules.description, *notes]), rows, **origin)


def read_sets(
    datasets: Sequence[str | os.PathLike[str]],
    crack_free: Sequence[str | os.PathLike[str]] | str | os.PathLike[str],
    protocol: Protocol,
    *,
    split: Split | Literal["all"] | None,
    labels: LabelRules | None,
    warn: Callable[[str], None],
) -> list[ScoredSet]:
    if isinstance(crack_free, str | os.PathLike):
        crack_free = [crack_free]
    if not (datasets or crack_free):
        raise UsageError("Name at least one data set.")
    read = partial(read_dataset, rules=labels, red_strokes=protocol.red_strokes)
    return [ScoredSet(one, read(one).to_score(split, warn)) for one in map(Path, datasets)] + [
        ScoredSet(one, read_dataset(one, crack_free=True).samples) for one in map(Path, crack_free)
    ]


def open_predictions(
    root: Path, sets: Sequence[ScoredSet], warn: Callable[[str], None]
) -> list[PredictionFolder]:
    folders = find_prediction_folders(root, [one.folder for one in sets])
    own = zip(folders, sets, strict=True)
    opened = [PredictionFolder(folder, one.samples, warn) for folder, one in own]
    # All the maps of a crack-free set may be faint.
    map_bits = max(folder.map_bits or 0 for folder in opened) or None
    for folder in opened:
        folder.map_bits = map_bits
    return opened


def score_sets(
    sets: Sequence[ScoredSet],
    predictors: Sequence[Predictor],
    protocol: Protocol,
    progress: Progress,
    warn: Callable[[str], None],
) -> tuple[DatasetScores, ...]:
    rows: list[DatasetScores] = []

    def report(done: int, _: int, name: str) -> None:
        progress(sum(row.images for row in rows) + done, sum(len(s.samples) for s in sets), name)

    for (folder, samples), predictor in zip(sets, predictors, strict=True):
        scored = score_samples(samples, predictor, protocol, progress=report)
        rows.append(_summarise(folder, samples, scored, warn))
    return tuple(rows)


def choose_protocol(name: str, size_px: int | None) -> Protocol:
    """Return the protocol that a user names, at the size that they give."""
    protocol = find_protocol(name, CGHN_SQUARE_PX if size_px is None else size_px)
    if size_px is not None and protocol.square_px is None:
        raise UsageError(f"Only the cghn-net protocols take `size_px`; {name} resizes nothing.")
    if size_px and not 0 < size_px <= _MAX_SIZE_PX:
        raise UsageError(f"`size_px` must be from 0 to {_MAX_SIZE_PX:,}, not {size_px}.")
    return protocol


def _summarise(
    folder: Path, samples: Sequence[DatasetSample], scored: SetResult, warn: Callable[[str], None]
) -> DatasetScores:
    results = list(zip(samples, scored.images, strict=True))
    empty = [sample for sample, image in results if sample.label and not image.has_crack]
    if empty:
        warn(describe_empty_labels(empty, len(samples)))
    splits = {sample.split for sample in samples}
    return DatasetScores(
        dataset=printable(folder),
        split=splits.pop() if len(splits) == 1 else None,
        images=len(samples),
        crack_free_images=sum(not image.has_crack for image in scored.images),
        empty_labels=len(empty),
        scores=scored.scores,
        image_scores={sample.photo.name: image.scores for sample, image in results},
    )
