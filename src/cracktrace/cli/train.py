"""cracktrace train."""

import math
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from cracktrace.cli.labels import LabelOptions
from cracktrace.cli.terminal import aligned, progress_shown, say
from cracktrace.core.errors import UsageError, needs_extra
from cracktrace.core.wording import counted

if TYPE_CHECKING:
    from cracktrace.research.training.run import TrainingResult

Device = Literal["auto", "cpu", "cuda", "mps"]

# More than any computer takes in the time given, so that the minutes alone end the run.
_STEPS_TO_FILL_ANY_TIME = 10_000_000


def train(
    dataset: Path,
    /,
    *,
    out: Path,
    recipe: str | None = None,
    minutes: float | None = None,
    group: str | None = None,
    official_split: bool = False,
    labels: LabelOptions = None,
    device: Device = "auto",
    devices: int = 1,
    machines: int = 1,
    mixed_precision: Annotated[bool | None, Parameter(negative="--full-precision")] = None,
) -> int:
    """Fine-tune the bundled model on your labels. The same command resumes a stopped run.

    Args:
        dataset: Photos with masks, with a labelling tool's export, or with boxes.csv.
        out: The run's folder, for model.onnx.
        recipe: Train otherwise: a TOML file, or one of tracenet (the default), tracenet-open
            (rebuilds the bundled model), cghn-net, bgcrack, cghn-net-cpu and bgcrack-cpu.
        minutes: How long to take. With a recipe, an upper limit.
        group: A regular expression for the part of a name that crops of one photo share.
        official_split: Train on duplicates of validation and test photos too, and report them.
        device: What to train on.
        devices: How many GPUs, or CPU processes, share each batch on this machine.
        machines: How many machines take part. Each needs MASTER_ADDR, MASTER_PORT and NODE_RANK.
        mixed_precision: Compute in 16 bits where that is safe. It is the default on CUDA.
    """
    started_s = time.monotonic()
    from cracktrace.research.datasets.groups import compile_group_pattern
    from cracktrace.research.training.recipe import add_found_boxes, load_recipe

    if minutes is not None and not 0 < minutes < math.inf:
        raise UsageError(f"The minutes to train must be more than 0, not {minutes}.")
    settings, pattern = load_recipe(recipe or "tracenet"), compile_group_pattern(group)
    with needs_extra("train", "Training"):
        from cracktrace.research.training import run
        from cracktrace.research.training.data.split import load_training_data
        from cracktrace.research.training.fitting.hardware import Hardware
        from cracktrace.research.training.fitting.identity import (
            MODEL,
            read_run_metadata,
            read_run_recipe,
        )
        from cracktrace.research.training.teacher import prepare_teacher

    if recipe is None:
        if minutes is not None:
            schedule = settings.schedule.model_copy(update={"steps": _STEPS_TO_FILL_ANY_TIME})
            settings = settings.model_copy(update={"schedule": schedule})
        settings = read_run_recipe(out) or add_found_boxes(settings, dataset)
    settings = settings.reading_with(labels, pattern)
    if official_split:
        settings = settings.model_copy(update={"official_split": True})
    hardware = Hardware(device, devices, machines, mixed_precision)
    with progress_shown("Training the teacher") as progress:
        teacher = prepare_teacher(dataset, out, settings, hardware, progress, say)
    with progress_shown("Auditing") as progress:
        data = load_training_data(
            dataset, settings, earlier=read_run_metadata(out), progress=progress, warn=say
        )
    say(
        f"Training on {counted(len(data.training), 'photo')}, "
        f"{data.with_cracks(data.training):,} with cracks; held out for validation: "
        f"{len(data.validation):,}."
    )
    with progress_shown("Training") as progress:
        outcome = run.train(
            data,
            out,
            settings,
            minutes=minutes,
            started_s=started_s,
            teacher=teacher,
            hardware=hardware,
            progress=progress,
        )
    if outcome is not None:
        _tell(outcome)
        say(f"Model: {(out / MODEL).absolute()}")
    return 0


def _tell(outcome: "TrainingResult") -> None:
    from cracktrace.research.evaluation.scoring import (
        describe_decision,
        format_score,
        format_score_name,
    )
    from cracktrace.research.training.fitting.refitting import MIN_BETTER, selection_score

    card, bundled = outcome.card, outcome.bundled_scores
    say(f"Kept the weights of step {card.steps:,}, with {describe_decision(card.decision)}.")
    if not card.validation_scores:
        say("No photo was held out, so nothing is known of how good this model is.")
        return
    columns = {**({"Bundled": bundled} if bundled else {}), "New": card.validation_scores}
    rows = [
        (format_score_name(key), *(format_score(key, scores[key]) for scores in columns.values()))
        for key, value in card.validation_scores.items()
        if value is not None
    ]
    say(f"On {outcome.scored_on}, {card.validation_protocol} protocol:")
    say(aligned([("", *columns), *rows]))
    if bundled and bundled.get("cliou", 0) is None:
        say("No validation photo has a crack, so nothing is known of how many this model finds.")
    elif (
        bundled
        and "cliou" in bundled
        and selection_score(card.validation_scores) < selection_score(bundled) + MIN_BETTER
    ):
        say(
            "The new model is no better than the bundled one on these photos. Keep to the bundled "
            "one, or train for longer or on more photos."
        )
