"""A study's plots: scores by seed, and sheets of example images."""

from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from cracktrace.research.datasets.sample import DatasetSample
from cracktrace.research.evaluation.analysis import Analysis
from cracktrace.research.evaluation.scoring import format_score_name
from cracktrace.research.training.data.split import TrainingData
from cracktrace.research.training.study.examples import Columns, Examples, preview_augmentation
from cracktrace.research.training.study.plan import Study
from cracktrace.research.training.study.runner import TEST, VALIDATION
from cracktrace.segment.segmenter import shrink_by

_LARGEST_PX = 600
_LEGEND = (
    "The first seed's masks, as they were scored. White: right. Orange: spurious. Blue: missed."
)


def write_figures(
    study: Study,
    analysis: Analysis,
    data: TrainingData,
    sets: dict[str, list[DatasetSample]],
    out: Path,
) -> dict[str, str]:
    """Return the names of the files that were written, by title."""
    examples, recipe = Examples(study, analysis, sets, out), study.shared_recipe
    scored = TEST if TEST in sets else VALIDATION
    written = {}

    def save(title: str, name: str, figure: Figure | None) -> None:
        (out / name).unlink(missing_ok=True)
        if figure is not None:
            figure.savefig(out / name, dpi=110)
            written[title] = name

    with matplotlib.rc_context({"text.parse_math": False}):  # Names are text, dollar signs too.
        save("Scores by seed", "scores.png", _plot_scores(analysis, recipe.validation.score))
        caption = f"{scored.capitalize()} images, hardest first.\n{_LEGEND}"
        save("Predictions", "predictions.png", _lay_out(examples.predictions(scored), caption))
        caption = f"The {scored} images' densest false alarms, over all variants.\n{_LEGEND}"
        save("False alarms", "false-alarms.png", _lay_out(examples.false_alarms(scored), caption))
        caption = f"The crack-free images with the most false alarms, over all variants.\n{_LEGEND}"
        save("Crack-free images", "crack-free.png", _lay_out(examples.crack_free(), caption))
        views = (
            preview_augmentation(recipe, data) if recipe.input.augmentation == "cghn-net" else []
        )
        caption = "One training photo and its label, under random turns, brightness and noise."
        save("Augmentation", "augmentation.png", _lay_out(views, caption))
    return written


def _plot_scores(analysis: Analysis, score: str) -> Figure:
    wanted = (score, "false_alarm_rate")
    panels = [
        (name, key)
        for name in analysis.image_names
        for key in wanted
        if key in analysis.score_keys(name)
    ]
    figure = Figure(
        figsize=(2 + 3 * len(panels), 1.3 + 0.4 * len(analysis.variants)), layout="constrained"
    )
    all_axes = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, (name, key) in zip(all_axes, panels, strict=True):
        for row, variant in enumerate(analysis.variants):
            values = np.array(analysis.by_seed(variant, name, key), float)
            axes.plot(values, np.full(len(values), row), "o", color="C0", alpha=0.5)
            axes.plot(values.mean(), row, "|", color="black", markersize=18)
        axes.set(title=name, xlabel=format_score_name(key))
        axes.locator_params(axis="x", nbins=4)
    all_axes[0].set_yticks(range(len(analysis.variants)), analysis.variants)
    all_axes[0].set_ylim(len(analysis.variants) - 0.5, -0.5)
    figure.supxlabel(
        f"One dot per seed; bars are means. Protocol: {analysis.protocol.name}.", size="small"
    )
    return figure


def _lay_out(columns: Columns, caption: str) -> Figure | None:
    if not columns or not columns[0][1]:
        return None
    # A protocol may have squeezed the masks into a square. They are drawn in their photo's shape.
    shapes = [picture.shape[0] / picture.shape[1] for picture in columns[0][1]]
    heights = np.clip(shapes, 0.3, 1.5)
    figure = Figure(figsize=(2.4 * len(columns), 0.9 + 2.4 * heights.sum()), layout="constrained")
    grid = figure.subplots(len(shapes), len(columns), squeeze=False, height_ratios=heights)
    for column, (title, pictures) in zip(grid.T, columns, strict=True):
        column[0].set_title(title, size="medium")
        for axes, picture, shape in zip(column, pictures, shapes, strict=True):
            small = shrink_by(picture, max(1, max(picture.shape) / _LARGEST_PX))
            axes.imshow(small, extent=(0, 1, shape, 0))
            axes.set_axis_off()
    figure.supxlabel(caption, size="small")
    return figure
