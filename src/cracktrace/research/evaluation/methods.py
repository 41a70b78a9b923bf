"""Paired statistics for methods that were trained elsewhere, from their predictions."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from cracktrace.core.errors import UsageError
from cracktrace.research.evaluation.analysis import Analysis, Run, SetScores
from cracktrace.research.evaluation.api import Evaluation
from cracktrace.research.evaluation.protocols import Protocol
from cracktrace.sources.discovery import printable

_RUN_FOLDER = re.compile(r"(?:(?:seed|run)[-_ =]?)?(\d+)", re.IGNORECASE)
_MODEL = "model.onnx"


@dataclass(frozen=True, slots=True)
class MethodRun:
    """One run of a method: either a model file or a folder of predictions."""

    method: str
    seed: str
    model: Path | None = None
    predictions: Path | None = None


def find_method_runs(methods: Sequence[Path]) -> list[MethodRun]:
    """A method is one run, or a folder of them with names such as ``seed-0`` or ``run_2``."""
    for method in methods:
        if not method.exists():
            raise UsageError(f"There is no folder or file {printable(method)}.")
    if len({method.resolve() for method in methods}) < max(2, len(methods)):
        raise UsageError("Name two or more different methods, the reference first.")
    runs = []
    for name, method in zip(_name_methods(methods), methods, strict=True):
        for seed, path in _find_seeds(method):
            model = path if path.is_file() else path / _MODEL
            is_model = model.is_file()
            runs.append(
                MethodRun(name, seed, model) if is_model else MethodRun(name, seed, None, path)
            )
    return runs


def compare_methods(
    runs: Sequence[MethodRun], protocol: Protocol, score: Callable[[MethodRun], Evaluation]
) -> Analysis:
    """Score each run on the same sets, and set the first method against each other one."""
    scored, image_names = [], {}
    for run in runs:
        datasets = score(run).datasets
        image_names = {one.dataset: list(one.image_scores) for one in datasets}
        sets = {
            one.dataset: SetScores(one.scores, [*one.image_scores.values()]) for one in datasets
        }
        scored.append(Run(run.method, run.seed, sets))
    return Analysis(protocol, runs[0].method, scored, image_names)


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
