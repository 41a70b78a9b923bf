"""The whole making of the bundled gauge."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cracktrace.core.arrays import Floats, Grey
from cracktrace.core.errors import UsageError
from cracktrace.core.progress import Progress, silent
from cracktrace.geometry.strips import STATION_PX, STRIP_PX
from cracktrace.research.training.gauge.examples import LENGTH_PX, load_surfaces, render_example
from cracktrace.research.training.gauge.fitting import fit_gauge, save_gauge
from cracktrace.research.training.gauge.real_examples import (
    RealCrack,
    cut_example,
    find_real_cracks,
)

STEPS = 18_000
_STRIPS_PER_STEP, _ONE_REAL_IN = 8, 6


def rebuild_gauge(
    open_data: Path, out: Path, steps: int = STEPS, progress: Progress = silent
) -> None:
    cracks = list(find_real_cracks(open_data))
    if not cracks:
        raise UsageError(
            f"{open_data} holds none of the sets of cracks that the gauge learns from."
        )
    surfaces, count = load_surfaces(np.random.default_rng(0), open_data), _STRIPS_PER_STEP * steps
    strips = np.empty((count, STRIP_PX, LENGTH_PX), np.uint8)
    truths = np.empty((count, 2, LENGTH_PX // STATION_PX), np.float32)
    for number in range(count):
        strips[number], truths[number] = make_strip(number, surfaces, cracks)
        progress(number + 1, count, "making strips")
    save_gauge(fit_gauge(strips, truths, steps, progress), out)


def make_strip(
    number: int, surfaces: Sequence[Grey], cracks: Sequence[RealCrack]
) -> tuple[Grey, Floats]:
    rng = np.random.default_rng([1, number])
    return render_example(rng, surfaces) if number % _ONE_REAL_IN else cut_example(rng, cracks)
