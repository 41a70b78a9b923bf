"""Paired statistics for methods that were trained elsewhere, from their predictions or models."""

import os
import re
from collections.abc import Callable, Sequence
from itertools import combinations
from pathlib import Path

from cracktrace.core.errors import UsageError
from cracktrace.core.progress import Progress
from cracktrace.research.evaluation.analysis import Analysis, Run, SetScores
from cracktrace.research.evaluation.api import ScoredSet, open_predictions, score_sets
from cracktrace.research.evaluation.common_form import MethodRun, ModelMasks, find_common_form
from cracktrace.research.evaluation.prediction_files import PredictionFolder
from cracktrace.research.evaluation.protocols import Protocol, find_protocol
from cracktrace.segment.model import Model
from cracktrace.sources.discovery import printable

_RUN_FOLDER = re.compile(r"(?:(?:seed|run)[-_ =]?)?(\d+)", re.IGNORECASE)
_MODEL = "model.onnx"


def check_methods(methods: Sequence[Path]) -> None:
    for method in methods:
        if not method.exists():
            raise UsageError(f"There is no folder or file {printable(method)}.")
    if len({method.resolve() for method in methods}) < max(2, len(methods)):
        raise UsageError("Name two or more different methods, the reference first.")


def compare_methods(
    methods: Sequence[Path],
    sets: Sequence[ScoredSet],
    protocol: Protocol,
    *,
    size_px: int | None,
    model_masks: ModelMasks | None,
    progress: Progress,
    warn: Callable[[str], None],
) -> Analysis:
    """Score every run in one form and at one size, and set the first method against the others.

    Args:
        methods: Each is one run, or a folder of them with names such as ``seed-0`` or ``run_2``.
    """
    runs = [
        MethodRun(name, seed, _open_run(path, sets, warn))
        for name, method in zip(_name_methods(methods), methods, strict=True)
        for seed, path in _find_seeds(method)
    ]
    _check_networks(runs)
    form = find_common_form(runs, protocol, size_px, model_masks)
    scored, image_names = [], {}
    for run in runs:
        predictors = form.make_predictors(run, len(sets))
        datasets = score_sets(sets, predictors, form.protocol, progress, warn)
        image_names = {one.dataset: list(one.image_scores) for one in datasets}
        scores = {
            one.dataset: SetScores(one.scores, [*one.image_scores.values()]) for one in datasets
        }
        conditions = {
            "scored from": form.describe(run),
            **_describe_training(run, form.protocol),
            "leaks": "not checked",
        }
        scored.append(Run(run.method, run.seed, scores, form.protocol, conditions))
    return Analysis(runs[0].method, scored, image_names)


def _open_run(
    path: Path, sets: Sequence[ScoredSet], warn: Callable[[str], None]
) -> Model | list[PredictionFolder]:
    model = path if path.is_file() else path / _MODEL
    return Model(model) if model.is_file() else open_predictions(path, sets, warn)


def _check_networks(runs: Sequence[MethodRun]) -> None:
    cards = [(run, run.source.card) for run in runs if isinstance(run.source, Model)]
    for (run, card), (other, other_card) in combinations(cards, 2):
        named = (card.network, card.network_settings)
        # Earlier releases stored no hash.
        hashes = {card.own_code_sha256, other_card.own_code_sha256} - {""}
        is_same = named == (other_card.network, other_card.network_settings) and len(hashes) < 2
        if run.method == other.method and not is_same:
            raise UsageError(
                f"The runs {run.seed} and {other.seed} of {run.method} are of different networks, "
                "so they are not seeds of one method. Name each as a method of its own."
            )


def _describe_training(run: MethodRun, protocol: Protocol) -> dict[str, str]:
    if not isinstance(run.source, Model):
        return {"training": "not known"}
    card = run.source.card
    known = {"training": f"{card.network}, weights of step {card.steps:,}"}
    if protocol.square_px is not None and card.square_px != protocol.square_px:
        known["trained at"] = find_protocol(protocol.name, card.square_px).scoring_size
    return known


def _name_methods(methods: Sequence[Path]) -> list[str]:
    """Keep the parts of the paths that differ, as in a/predictions and b/predictions."""
    paths = [Path(os.path.abspath(method)) for method in methods]
    names = [path.name for path in paths]
    if len(set(names)) < len(names):
        common = os.path.commonpath(paths)
        names = [path.relative_to(common).as_posix() for path in paths]
    return list(map(printable, names))


def _find_seeds(method: Path) -> list[tuple[str, Path]]:
    folders = [path for path in method.glob("[!.]*") if path.is_dir()]
    seeds = [(m[1], path) for path in folders if (m := _RUN_FOLDER.fullmatch(path.name))]
    if seeds and len(seeds) < len(folders):
        raise UsageError(
            f"{printable(method)} holds runs, such as {seeds[0][1].name}, beside other folders. "
            "Keep only the runs there."
        )
    return sorted(seeds, key=lambda pair: int(pair[0])) or [("1", method)]
