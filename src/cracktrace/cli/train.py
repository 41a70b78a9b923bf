"""cracktrace train."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from cracktrace.cli.terminal import progress_shown, say
from cracktrace.core.errors import needs_extra

Device = Literal["auto", "cpu", "cuda", "mps"]


def train(
    dataset: Path,
    /,
    *,
    out: Path,
    recipe: str = "tracenet",
    minutes: float | None = None,
    device: Device = "auto",
    devices: int = 1,
    machines: int = 1,
    mixed_precision: Annotated[bool | None, Parameter(negative="--full-precision")] = None,
) -> int:
    """Train a model, and write it as model.onnx. The same command resumes a stopped run.

    Args:
        dataset: A folder that holds images/ and masks/, or such folders named train and val.
        out: The run's folder.
        recipe: A TOML file, or one of tracenet (fine-tunes the bundled model), tracenet-open
            (rebuilds it), cghn-net, bgcrack, cghn-net-cpu and bgcrack-cpu.
        minutes: Fit the schedule into this time, if its steps would take longer.
        device: What to train on.
        devices: How many GPUs, or CPU processes, share each batch on this machine.
        machines: How many machines take part. Each needs MASTER_ADDR, MASTER_PORT and NODE_RANK.
        mixed_precision: Compute in 16 bits where that is safe. It is the default on CUDA.
    """
    from cracktrace.evaluation.scoring import score_name, score_text
    from cracktrace.training.recipe import load_recipe

    settings = load_recipe(recipe)
    with needs_extra("train", "Training"):
        from cracktrace.training import run
        from cracktrace.training.hardware import Hardware

    hardware = Hardware(device, devices, machines, mixed_precision)
    with progress_shown("Training") as progress:
        card = run.train(
            dataset, out, settings, minutes=minutes, hardware=hardware, progress=progress
        )
    if card is not None:
        scores = [
            f"{score_name(key)} {score_text(key, value)}"
            for key, value in card.validation_scores.items()
            if value is not None
        ]
        say(f"Kept the weights of step {card.steps:,}.")
        listed = "; ".join(scores) or "no photo was held out"
        say(f"Validation ({card.validation_protocol} protocol): {listed}.")
        say(f"Model: {(out / run.MODEL).absolute()}")
    return 0
