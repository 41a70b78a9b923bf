"""cracktrace evaluate."""

import json
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from cracktrace.cli.labels import LabelOptions
from cracktrace.cli.terminal import aligned, progress_shown, say
from cracktrace.core.errors import UsageError, did_you_mean


def evaluate(
    *datasets: Annotated[Path, Parameter(name="DATASET")],
    model: Path | None = None,
    predictions: Path | None = None,
    protocol: str = "pooled",
    sensitivity: str = "0.5",
    split: Literal["train", "validation", "test", "all"] | None = None,
    crack_free: list[Path] | None = None,
    labels: LabelOptions = None,
    as_json: Annotated[bool, Parameter(name="--json")] = False,
) -> int:
    """Score a model, or a folder of predicted masks, against labels.

    Args:
        datasets: Photos with masks, or with a labelling tool's export; or crack-free
            photos in uncracked/.
        model: A model.onnx from `cracktrace train`, in place of the bundled model.
        predictions: Score the masks or probability maps in this folder. Several data sets need
            a subfolder each, named like the set.
        protocol: pooled, cghn-net, cghn-net-no-opening, bgcrack or best-threshold.
        sensitivity: As for `cracktrace inspect`.
        split: What to score of a set that has several. The default is test, or else validation.
        crack_free: A folder of photos that are known to have no cracks. May be repeated.
        as_json: Print only JSON.
    """
    from cracktrace.datasets.empty_labels import describe_empty_labels
    from cracktrace.datasets.reader import read_dataset
    from cracktrace.evaluation.predictors import (
        FolderPredictor,
        ModelPredictor,
        Predictor,
        prediction_folders,
    )
    from cracktrace.evaluation.protocols import PROTOCOLS
    from cracktrace.evaluation.scoring import score
    from cracktrace.segment.model import load_model
    from cracktrace.segment.segmenter import checked_sensitivity
    from cracktrace.sources.discovery import printable

    if model is not None and predictions is not None:
        raise UsageError("Give --model or --predictions, not both.")
    if (rules := PROTOCOLS.get(protocol.lower())) is None:
        raise UsageError(
            f"There is no protocol {protocol}.{did_you_mean(protocol, PROTOCOLS)} "
            f"Choose from {', '.join(PROTOCOLS)}."
        )
    if not (folders := [*datasets, *(crack_free or [])]):
        raise UsageError("Name at least one data set: cracktrace evaluate DATASET")
    sets = [
        read_dataset(folder, labels, red_strokes=rules.red_strokes).to_score(split, say)
        for folder in datasets
    ] + [read_dataset(folder, crack_free=True).samples for folder in crack_free or []]
    result: dict[str, Any] = {"protocol": rules.name, "protocol_note": rules.description}
    predictors: list[Predictor]
    if predictions is None:
        loaded = load_model(model)
        segmenter = loaded.segmenter.at_sensitivity(checked_sensitivity(sensitivity))
        predictors = [ModelPredictor(segmenter)] * len(sets)
        result |= {"model": loaded.name, "model_sha256": loaded.sha256}
    else:
        own = zip(prediction_folders(predictions, folders), sets, strict=True)
        predictors = [FolderPredictor(folder, samples, say) for folder, samples in own]
        result |= {"predictions": str(predictions)}

    rows: list[dict[str, Any]] = []
    for folder, samples, predictor in zip(folders, sets, predictors, strict=True):
        with progress_shown(f"Scoring {folder.name}") as progress:
            scored = score(samples, predictor, rules, progress=progress)
        clean = sum(not image.has_crack for image in scored.images)
        results = zip(samples, scored.images, strict=True)
        empty = [sample for sample, image in results if sample.label and not image.has_crack]
        if empty:
            say(describe_empty_labels(empty, len(samples)))
        splits = {sample.split for sample in samples}
        counts = {"images": len(samples), "crack_free_images": clean, "empty_labels": len(empty)}
        rows.append(
            {
                "dataset": printable(folder),
                "split": splits.pop() if len(splits) == 1 else None,
                **counts,
                **scored.scores,
            }
        )
    result["datasets"] = rows
    if "cliou" in scored.scores:
        clious = [row["cliou"] for row in rows if row["cliou"] is not None]
        result["mean_cliou"] = fmean(clious) if clious else None
    print(json.dumps(result, indent=2) if as_json else _table(result, list(scored.scores)))
    return 0


def _table(result: dict[str, Any], keys: list[str]) -> str:
    from cracktrace.evaluation.scoring import score_name, score_text

    sets = result["datasets"]
    rows = [
        ("Data set", *(row["dataset"] for row in sets)),
        ("Images", *(str(row["images"]) for row in sets)),
    ]
    rows += [
        (score_name(key), *(score_text(key, row[key]) for row in sets))
        for key in keys
        if any(row[key] is not None for row in sets)
    ]
    # The longer side runs down the screen.
    lines = [aligned(list(zip(*rows, strict=True)) if len(sets) > 2 else rows)]
    if len(sets) > 1 and result.get("mean_cliou") is not None:
        lines.append(f"Mean clIoU of the sets with cracks: {result['mean_cliou']:.3f}")
    return "\n".join([*lines, f"Protocol {result['protocol']}: {result['protocol_note']}."])
