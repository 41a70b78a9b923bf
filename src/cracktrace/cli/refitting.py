"""cracktrace fit-decision and train-gauge: the small models beside the network."""

from pathlib import Path

from cracktrace.cli.terminal import progress_shown, say
from cracktrace.core.errors import UsageError, needs_extra


def fit_decision(
    data: Path, /, *, out: Path, model: Path | None = None, plan: str | None = None
) -> int:
    """Refit, on labelled photos, what turns a model's output into cracks and reliable widths.

    Args:
        data: A data set; or with a plan, the folder that holds its sets.
        out: The new model file. Its network is the same.
        model: The model file, in place of the bundled one.
        plan: A TOML file that lists sets, or development. The fit then starts from nothing.
    """
    with needs_extra("train", "Fitting"):
        from cracktrace.research.training.judge.refit import refit_model
        from cracktrace.segment.model import BUNDLED_MODEL

    if out.suffix.lower() != ".onnx" or not out.absolute().parent.is_dir():
        raise UsageError(f"`out` takes an .onnx file in a folder that exists, not {out}.")
    with progress_shown("Fitting") as progress:
        refit_model(data, model or BUNDLED_MODEL, out, plan, progress, say)
    say(f"Model: {out.absolute()}")
    return 0


def train_gauge(data: Path, /, *, out: Path = Path("gauge.onnx")) -> int:
    """Rebuild the bundled gauge, the network that reads widths.

    Args:
        data: The folder of openly licensed sets.
        out: The ONNX file.
    """
    with needs_extra("train", "Training"):
        from cracktrace.research.training.gauge.rebuild import rebuild_gauge

    with progress_shown("Gauge") as progress:
        rebuild_gauge(data, out, progress=progress)
    say(f"Wrote {out.absolute()}")
    return 0
