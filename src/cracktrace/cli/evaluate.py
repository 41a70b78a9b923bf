"""cracktrace evaluate."""

import json
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any

from cyclopts import Parameter

from cracktrace.cli.terminal import progress_shown
from cracktrace.core.errors import UsageError

SCORE_NAMES = {
    "f1": "F1",
    "iou": "IoU",
    "precision": "Precision",
    "recall": "Recall",
    "cliou": "clIoU",
    "false_alarm_rate": "False alarms",
}


def evaluate(
    *datasets: Annotated[Path, Parameter(name="DATASET")],
    model: Path | None = None,
    predictions: Path | None = None,
    crack_free: list[Path] | None = None,
    as_json: Annotated[bool, Parameter(name="--json")] = False,
) -> int:
    """Score a model, or a folder of predicted masks, against labels.

    Args:
        datasets: Folders that hold images/ and masks/, or crack-free photos in uncracked/.
        model: A model.onnx from `cracktrace train`, in place of the bundled model.
        predictions: Score the masks in this folder. Several data sets need a subfolder each,
            named like the set.
        crack_free: A folder of photos that are known to have no cracks. May be repeated.
        as_json: Print only JSON.
    """
    from cracktrace.datasets.folders import read_dataset
    from cracktrace.evaluation import scoring
    from cracktrace.segment.model import load_model
    from cracktrace.sources.discovery import printable

    if model is not None and predictions is not None:
        raise UsageError("Give --model or --predictions, not both.")
    folders = [*datasets, *(crack_free or [])]
    if not folders:
        raise UsageError("Name at least one data set: cracktrace evaluate DATASET")
    sets = [read_dataset(folder, crack_free=folder not in datasets) for folder in folders]
    result: dict[str, Any] = {"protocol": scoring.PROTOCOL}
    if predictions is None:
        loaded = load_model(model)
        predictors = [scoring.from_model(loaded)] * len(sets)
        result |= {"model": loaded.name, "model_sha256": loaded.sha256}
    else:
        sources = scoring.prediction_folders(predictions, folders)
        predictors = list(map(scoring.from_folder, sources, sets))
        result |= {"predictions": str(predictions)}

    rows: list[dict[str, Any]] = []
    for folder, samples, predict in zip(folders, sets, predictors, strict=True):
        with progress_shown(f"Scoring {folder.name}") as progress:
            tally = scoring.score(samples, predict, progress=progress)
        counts = {"images": tally.images, "crack_free_images": tally.crack_free_images}
        rows.append({"dataset": printable(folder), **counts, **tally.scores()})
    clious = [row["cliou"] for row in rows if row["cliou"] is not None]
    result |= {"datasets": rows, "mean_cliou": fmean(clious) if clious else None}
    print(json.dumps(result, indent=2) if as_json else _table(result))
    return 0


def _table(result: dict[str, Any]) -> str:
    rows = [["Data set", "Images", *SCORE_NAMES.values()]]
    for row in result["datasets"]:
        scores = ["-" if row[key] is None else f"{row[key]:.3f}" for key in SCORE_NAMES]
        rows.append([row["dataset"], str(row["images"]), *scores])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
        for name, *cells in rows
    ]
    if len(rows) > 2 and result["mean_cliou"] is not None:
        lines.append(f"Mean clIoU of the sets with cracks: {result['mean_cliou']:.3f}")
    lines.append(f"Protocol: {result['protocol']} (counts summed over each set, at full size)")
    return "\n".join(lines)
