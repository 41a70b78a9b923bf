"""Everything that a finished study leaves in its folder, beside its runs."""

from collections.abc import Callable, Iterator
from pathlib import Path

from cracktrace.core.wording import counted
from cracktrace.export.text_tables import write_csv
from cracktrace.nn.profile import Profile
from cracktrace.research.datasets.sample import DatasetSample
from cracktrace.research.evaluation.analysis import Analysis, Run
from cracktrace.research.evaluation.scoring import format_score_name
from cracktrace.research.evaluation.tables import write_tables
from cracktrace.research.training.data.split import TrainingData
from cracktrace.research.training.study.costs import format_costs
from cracktrace.research.training.study.figures import write_figures
from cracktrace.research.training.study.plan import Study, Variant
from cracktrace.research.training.study.runner import VALIDATION

_LEAKS_CSV = "leaks.csv"


def write_report(
    study: Study,
    data: TrainingData,
    sets: dict[str, list[DatasetSample]],
    runs: list[Run],
    costs: dict[str, Profile],
    out: Path,
) -> str:
    """Return the name of the variant that does best on validation. No other set has a say."""
    names = {name: [sample.photo.name for sample in samples] for name, samples in sets.items()}
    analysis = Analysis(study.variants[0].protocol, study.reference, runs, names)
    score = study.shared_recipe.validation.score
    best = analysis.best(VALIDATION, score)
    notes = [
        *_describe_runs(study, costs),
        _describe_split(study, data),
        f"Best on validation, by {format_score_name(score)}: {best}.",
    ]
    write_csv(
        out / _LEAKS_CSV,
        ["kind", "finding"],
        ({"kind": leak.kind, "finding": leak.message} for leak in data.leaks),
    )
    write_tables(
        analysis,
        out,
        notes=notes,
        costs=format_costs(costs, analysis.protocol.name),
        figures=write_figures(study, analysis, data, sets, out),
    )
    return best


def _describe_runs(study: Study, costs: dict[str, Profile]) -> Iterator[str]:
    protocol = _say_by_variant(study, lambda variant: variant.protocol.description)
    yield f"Protocol {study.shared_recipe.validation.protocol}: {protocol}."
    yield f"Seeds: {', '.join(map(str, study.seeds))}."
    if study.assignments:
        yield f"Changed on the command line: {', '.join(study.assignments)}."
    size = _say_by_variant(study, lambda variant: f"{costs[variant.name].size_px} px")
    device = costs[study.reference].device
    yield f"Costs are of one forward pass in FP32 in PyTorch ({device}), on an image of {size}."


def _say_by_variant(study: Study, describe: Callable[[Variant], str]) -> str:
    names: dict[str, list[str]] = {}
    for variant in study.variants:
        names.setdefault(describe(variant), []).append(variant.name)
    if len(names) == 1:
        return next(iter(names))
    return "; ".join(f"{text} ({', '.join(own)})" for text, own in names.items())


def _describe_split(study: Study, data: TrainingData) -> str:
    size = f"Trained on {counted(len(data.training), 'photo')}."
    if not data.leaks:
        return f"{size} The audit found no leak between the splits."
    handling = (
        "They are kept as they are"
        if study.shared_recipe.official_split
        else "Training photos with a duplicate in a scored split were left out"
    )
    return (
        f"{size} The set's splits have {counted(len(data.leaks), 'leak')}, listed in "
        f"{_LEAKS_CSV}. The first: {data.leaks[0].message} {handling}."
    )
