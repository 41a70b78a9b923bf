"""cracktrace evaluate and cracktrace paired."""

import json
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from cracktrace.cli.labels import LabelOptions
from cracktrace.cli.terminal import aligned, inert, progress_shown, say

if TYPE_CHECKING:
    from cracktrace.research.evaluation.api import Evaluation


def evaluate(
    *datasets: Annotated[Path, Parameter(name="DATASET")],
    model: Path | None = None,
    predictions: Path | None = None,
    protocol: str = "pooled",
    size_px: int | None = None,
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
        size_px: The square at which the cghn-net protocols score, or 0 for the photos' own
            size. The default is the size that the model was trained at, or else 256.
        sensitivity: As for `cracktrace inspect`. It moves only a model's pooled scores.
        split: What to score of a set that has several. The default is test, or else validation.
        crack_free: A folder of photos that are known to have no cracks. May be repeated.
        as_json: Print only JSON.
    """
    from cracktrace.research.evaluation.api import evaluate as evaluate_sets
    from cracktrace.segment.segmenter import checked_sensitivity

    with progress_shown("Scoring") as progress:
        result = evaluate_sets(
            *datasets,
            model=model,
            predictions=predictions,
            protocol=protocol,
            size_px=size_px,
            sensitivity=checked_sensitivity(sensitivity),
            split=split,
            crack_free=crack_free or (),
            labels=labels,
            progress=progress,
            warn=say,
        )
    print(json.dumps(result.to_dict(), indent=2) if as_json else _format_table(result))
    return 0


def paired(
    dataset: Path,
    /,
    *methods: Annotated[Path, Parameter(name="METHOD")],
    out: Path | None = None,
    protocol: str = "pooled",
    size_px: int | None = None,
    model_masks: Literal["inspect", "threshold"] | None = None,
    split: Literal["train", "validation", "test", "all"] | None = None,
    crack_free: list[Path] | None = None,
    labels: LabelOptions = None,
) -> int:
    """Test, image by image, whether the first method beats the others. Nothing is trained.

    Args:
        dataset: Photos with labels.
        methods: Each is a folder of predicted masks or probability maps, or a model, or a folder
            of several of either, named like seed-0 and seed-1.
        out: A folder for the tables, as Markdown, LaTeX and CSV.
        protocol: As for `cracktrace evaluate`.
        size_px: The one square at which the cghn-net protocols score all methods. The default
            is the size that the models were trained at and the predictions saved at, or else 256.
        model_masks: What a model sets against another method's masks: those that inspect
            reports, or its probabilities above 0.5. It is asked for where the two differ.
        split: As for `cracktrace evaluate`.
        crack_free: A folder of crack-free photos. May be repeated. Each folder of predictions
            then needs a subfolder for each set, named like the set.
    """
    from cracktrace.research.evaluation import api, tables
    from cracktrace.research.evaluation.methods import check_methods, compare_methods

    rules, say_once = api.choose_protocol(protocol, size_px), cache(say)
    check_methods(methods)
    if out is not None:
        tables.claim_folder(out / "paired.json", 1)
    sets = api.read_sets([dataset], crack_free or (), rules, split=split, labels=labels, warn=say)
    with progress_shown("Scoring") as progress:
        analysis = compare_methods(
            methods,
            sets,
            rules,
            size_px=size_px,
            model_masks=model_masks,
            progress=progress,
            warn=say_once,
        )
    for name in analysis.image_names:
        keys = [key for key in analysis.score_keys(name) if key in rules.compared]
        print(name, aligned(tables.tabulate_means(analysis, name, keys)), sep="\n")
        print(f"\nGain of {analysis.reference}, per image")
        print(aligned(tables.tabulate_gains(analysis, name)), end="\n\n")
    notes = [f"Protocol {rules.name}: {analysis.protocol.description}."]
    print(inert("\n".join([*notes, *analysis.describe_conditions()])))
    if out is not None:
        tables.write_tables(analysis, out, notes=notes)
        say(f"Results: {(out / tables.RESULTS_MD).absolute()}")
    return 0


def _format_table(result: "Evaluation") -> str:
    from cracktrace.research.evaluation.scoring import format_score, format_score_name

    sets = result.datasets
    rows = [
        ("Data set", *(one.dataset for one in sets)),
        ("Images", *(str(one.images) for one in sets)),
    ]
    rows += [
        (format_score_name(key), *(format_score(key, one.scores[key]) for one in sets))
        for key in sets[0].scores
        if any(one.scores[key] is not None for one in sets)
    ]
    # The longer side runs down the screen.
    lines = [aligned(list(zip(*rows, strict=True)) if len(sets) > 2 else rows)]
    if len(sets) > 1 and result.mean_cliou is not None:
        lines.append(f"Mean clIoU of the sets with cracks: {result.mean_cliou:.3f}")
    return "\n".join([*lines, f"Protocol {result.protocol}: {result.protocol_note}."])
