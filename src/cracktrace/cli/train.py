"""cracktrace train."""

from pathlib import Path

from cracktrace.cli.evaluate import SCORE_NAMES
from cracktrace.cli.terminal import progress_shown, say
from cracktrace.core.errors import needs_extra


def train(
    dataset: Path, /, *, out: Path, recipe: str = "tracenet", minutes: float | None = None
) -> int:
    """Train a model, and write it as model.onnx. The same command resumes a stopped run.

    Args:
        dataset: A folder that holds images/ and masks/, or the folders that the recipe names.
        out: The run's folder.
        recipe: A TOML file, `tracenet` (fine-tunes the bundled model) or `tracenet-open`
            (rebuilds it).
        minutes: Fit the schedule into this time, if its steps would take longer.
    """
    from cracktrace.training.recipe import load_recipe

    settings = load_recipe(recipe)
    with needs_extra("train", "Training"):
        from cracktrace.training import run

    with progress_shown("Training") as progress:
        card = run.train(dataset, out, settings, minutes=minutes, progress=progress)
    scores = [
        f"{SCORE_NAMES[key]} {value:.3f}"
        for key, value in card.validation_scores.items()
        if value is not None
    ]
    say(f"Trained for {card.steps:,} steps.")
    say(f"Validation: {', '.join(scores) or 'no photo was held out'}.")
    say(f"Model: {(out / run.MODEL).absolute()}")
    return 0
