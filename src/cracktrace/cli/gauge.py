"""cracktrace train-gauge, for maintainers."""

from pathlib import Path

from cracktrace.cli.terminal import progress_shown, say
from cracktrace.core.errors import needs_extra


def train_gauge(data: Path, /, *, out: Path = Path("gauge.onnx")) -> int:
    """Rebuild the bundled gauge, the network that reads widths.

    Args:
        data: The folder of openly licensed sets.
        out: The ONNX file.
    """
    with needs_extra("train", "Training"):
        from cracktrace.training.gauge.rebuild import rebuild_gauge

    with progress_shown("Gauge") as progress:
        rebuild_gauge(data, out, progress=progress)
    say(f"Wrote {out.absolute()}")
    return 0
