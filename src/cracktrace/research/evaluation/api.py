"""Scoring data sets from Python. The evaluate command only calls this."""

import os
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Literal

from cracktrace.core.errors import UsageError
from cracktrace.core.progress import Progress, silent
from cracktrace.research.datasets.empty_labels import describe_empty_labels
from cracktrace.research.datasets.layout import Split
from cracktrace.research.datasets.reader import read_dataset
from cracktrace.research.datasets.rules import LabelRules
from cracktrace.research.datasets.sample import DatasetSample
from cracktrace.research.evaluation.predictors import (
    FolderPredictor,
    ModelPredictor,
    Predictor,
    find_prediction_folders,
)
from cracktrace.research.evaluation.protocols import CGHN_SQUARE_PX, Protocol, Scores, find_protocol
from cracktrace.research.evaluation.scoring import SetResult, score_samples
from cracktrace.segment.card import DEFAULT_SENSITIVITY
from cracktrace.segment.model import ModelLike, load_model
from cracktrace.segment.segmenter import checked_sensitivity
from cracktrace.sources.discovery import printable

_MAX_SIZE_PX = 4096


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
        sensitivity: From 0 to 1, as for an inspection.
        split: What to score of a set that has several. The default is test, or else validation.
        crack_free: Folders of photos that are known to have no cracks.
        labels: How to read labels whose meaning is open.
        progress: Called after each image, with counts over all sets.
        warn: Called with each warning.
    """
    if model is not None and predictions is not None:
        raise UsageError("Give `model` or `predictions`, not both.")
    rules = choose_protocol(protocol, size_px)
    if isinstance(crack_free, str | os.PathLike):
        crack_free = [crack_free]
    if not (folders := [Path(folder) for folder in (*datasets, *crack_free)]):
        raise UsageError("Name at least one data set.")
    sets = [
        read_dataset(folder, labels, red_strokes=rules.red_strokes).to_score(split, warn)
        for folder in folders[: len(datasets)]
    ] + [read_dataset(folder, crack_free=True).samples for folder in folders[len(datasets) :]]

    predictors: list[Predictor]
    if predictions is None:
        loaded = load_model(model)
        if size_px is None:
            rules = find_protocol(protocol, loaded.card.square_px)
        segmenter = loaded.segmenter.at_sensitivity(checked_sensitivity(sensitivity))
        predictors = [ModelPredictor(segmenter)] * len(sets)
        origin = {"model": loaded.name, "model_sha256": loaded.sha256}
    else:
        own = zip(find_prediction_folders(Path(predictions), folders), sets, strict=True)
        predictors = [FolderPredictor(folder, samples, warn) for folder, samples in own]
        origin = {"predictions": os.fspath(predictions)}

    rows: list[DatasetScores] = []

    def report(done: int, _: int, name: str) -> None:
        progress(sum(row.images for row in rows) + done, sum(map(len, sets)), name)

    for folder, samples, predictor in zip(folders, sets, predictors, strict=True):
        scored = score_samples(samples, predictor, rules, progress=report)
        rows.append(_summarise(folder, samples, scored, warn))
    return Evaluation(rules.name, rules.description, tuple(rows), **origin)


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
