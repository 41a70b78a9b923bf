"""Everything that a finished study leaves in its folder, beside its runs."""

from collections.abc import Iterator
from dataclasses import asdict, fields
from itertools import combinations
from pathlib import Path

from cracktrace.core.wording import counted
from cracktrace.export.text_tables import write_csv
from cracktrace.nn.profile import Profile
from cracktrace.research.datasets.sample import DatasetSample
from cracktrace.research.evaluation.analysis import Analysis, Run
from cracktrace.research.evaluation.scoring import describe_decision, format_score_name
from cracktrace.research.evaluation.tables import write_score_csv, write_tables
from cracktrace.research.evaluation.typesetting import ResultTable
from cracktrace.research.training.data.split import TrainingData
from cracktrace.research.training.fitting.identity import MODEL
from cracktrace.research.training.study.costs import format_costs, tabulate_costs
from cracktrace.research.training.study.examples import FigureChoice
from cracktrace.research.training.study.figures import write_figures
from cracktrace.research.training.study.plan import Study
from cracktrace.research.training.study.runner import VALIDATION
from cracktrace.segment.model import Model

_LEAKS_CSV = "leaks.csv"


def write_report(
    study: Study,
    data: TrainingData,
    sets: dict[str, list[DatasetSample]],
    runs: list[Run],
    costs: dict[str, Profile],
    choice: FigureChoice,
    out: Path,
) -> list[str]:
    """Return the verdict, and what a reader must know beside it."""
    names = {name: [sample.photo.name for sample in samples] for name, samples in sets.items()}
    analysis = Analysis(study.reference, runs, names)
    verdict = [*_find_unequal_terms(study, analysis), *_name_best(study, analysis)]
    protocol = analysis.protocol
    notes = [
        f"Protocol {protocol.name}, as for {study.reference}: {protocol.description}."
        if analysis.off_size
        else f"Protocol {protocol.name}: {protocol.description}.",
        f"Seeds: {', '.join(map(str, study.seeds))}.",
        _describe_split(study, data),
        *verdict,
    ]
    write_csv(
        out / _LEAKS_CSV,
        ["kind", "finding"],
        ({"kind": leak.kind, "finding": leak.message} for leak in data.leaks),
    )
    write_score_csv(
        analysis,
        out / "costs.csv",
        ["variant", *(field.name for field in fields(Profile))],
        ({"variant": name, **asdict(cost)} for name, cost in costs.items()),
    )
    write_tables(
        analysis,
        out,
        notes=notes,
        costs=format_costs(costs, protocol.name),
        further=[tabulate_costs(costs, protocol.name), *_tabulate_picks(study, out)],
        figures=write_figures(study, analysis, data, sets, choice, out),
    )
    return verdict


def _name_best(study: Study, analysis: Analysis) -> Iterator[str]:
    """Only the validation photos have a say."""
    key = study.shared_recipe.validation.score
    best, score = analysis.find_best(VALIDATION, key), format_score_name(key)
    if analysis.off_size:
        yield "No variant is named best, as they are scored at different sizes."
    elif len(best) == 1:
        means = (analysis.mean_and_sd(one, VALIDATION, key)[0] or 0 for one in analysis.variants)
        second, first = sorted(means)[-2:]
        yield f"Best on validation: {best[0]}, ahead by {first - second:.4f} in {score}."
    elif len(analysis.variants) > 1:
        tied = f"{'; '.join(best)} tie for the lead" if best else "all tie"
        yield f"No variant is best on validation: {tied} in {score}."


def _find_unequal_terms(study: Study, analysis: Analysis) -> Iterator[str]:
    for topic, noun in {"steps": "steps", "trained on": "devices"}.items():
        if len({run.conditions[topic] for run in analysis.runs}) > 1:
            yield f"The runs differ in their {noun}. Every table gives each one's."
    for one, other in combinations(study.variants, 2):
        if one.recipe == other.recipe:
            yield f"{one.name} and {other.name} have the same settings."


def _tabulate_picks(study: Study, out: Path) -> Iterator[ResultTable]:
    rows = [
        [
            one.name,
            str(seed),
            describe_decision(Model(one.run_folder(out, seed) / MODEL).card.decision),
        ]
        for one in study.variants
        if one.recipe.picks_post_processing
        for seed in study.seeds
    ]
    if rows:
        header = ["Variant", "Seed", "Picked"]
        yield ResultTable("Post-processing picked on validation, by IoU", [header, *rows])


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
