"""A run's loss and validation curves, as a table and a picture."""

import csv
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.ndimage import uniform_filter1d

from cracktrace.research.training.fitting.loop import History
from cracktrace.research.training.recipe import Validation

CURVES_CSV, CURVES_PNG = "curves.csv", "curves.png"


def write_curves(history: History, validation: Validation, folder: Path) -> None:
    checks = dict(history.checks)
    with (folder / CURVES_CSV).open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["step", "loss", f"validation_{validation.score}"])
        for step, loss in enumerate(history.losses, start=1):
            writer.writerow([step, f"{loss:.6g}", checks.get(step)])

    figure = Figure(figsize=(5 + 5 * bool(checks), 3.6), layout="constrained")
    axes = figure.subplots(1, 1 + bool(checks), squeeze=False)[0]
    steps = np.arange(1, history.steps + 1)
    axes[0].plot(steps, history.losses, color="0.8", linewidth=0.6)
    axes[0].plot(steps, uniform_filter1d(history.losses, history.steps // 40 + 1))
    axes[0].set(xlabel="Step", title="Training loss")
    if checks:
        axes[1].plot(list(checks), list(checks.values()), marker="o")
        axes[1].set(xlabel="Step", title=f"Validation {validation.score} ({validation.protocol})")
    figure.savefig(folder / CURVES_PNG, dpi=120)
