"""A comparison of methods as CSV, Markdown and LaTeX."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, fields
from pathlib import Path

from cracktrace.core.errors import UsageError
from cracktrace.core.wording import counted
from cracktrace.export.text_tables import write_csv
from cracktrace.research.evaluation.analysis import DECIMALS, Analysis
from cracktrace.research.evaluation.protocols import CRACK_FREE_SCORES, split_stage
from cracktrace.research.evaluation.scoring import format_score, format_score_name
from cracktrace.research.evaluation.typesetting import (
    Bold,
    ResultTable,
    latex_document,
    markdown_table,
    markdown_text,
)
from cracktrace.research.metrics.paired import PairedTest

RESULTS_MD = "results.md"

_STAGE_CAPTIONS = {
    "": "",
    "raw": ", before post-processing",
    "picked": ", with the post-processing that each run picked on validation",
}
_PAIRED_NOTE = (
    "Paired tests compare images, after averaging each image's score over the seeds. They say "
    "whether these trained models differ, not whether other seeds would: read them beside the "
    "standard deviations. Holm's correction covers the scores of one comparison. The best "
    "mean is bold, whether or not its lead is significant."
)


def read_folder_version(marker: Path) -> int | None:
    """Return the format of the folder that this file marks, or None for a new or empty folder."""
    out = marker.parent
    if marker.exists():
        try:
            return int(json.loads(marker.read_bytes())["format_version"])
        except (ValueError, KeyError, TypeError) as error:
            raise UsageError(f"{marker} is not from cracktrace. Choose another `out`.") from error
    if out.is_file() or (out.exists() and any(out.iterdir())):
        raise UsageError(f"{out} is not empty and holds no {marker.name}. Choose another `out`.")
    return None


def claim_folder(marker: Path, version: int) -> None:
    """Mark a folder as ours, so that tables with common names never replace someone's files."""
    found = read_folder_version(marker)
    if found is None:
        marker.parent.mkdir(parents=True, exist_ok=True)
        marker.write_text(json.dumps({"format_version": version}), encoding="utf-8")
    elif found > version:
        raise UsageError(f"{marker.parent} was written by a newer cracktrace. Upgrade to use it.")


def write_tables(
    analysis: Analysis,
    out: Path,
    *,
    notes: Sequence[str] = (),
    costs: Mapping[str, Mapping[str, str]] | None = None,
    further: Sequence[ResultTable] = (),
    figures: Mapping[str, str] | None = None,
) -> None:
    """
    Args:
        notes: Paragraphs of plain text to open with.
        costs: Cells to put beside the mean scores, by column and variant.
        further: Tables to follow the scores.
        figures: Pictures to link to, by title.
    """
    _write_csv_files(analysis, out)
    tables = [
        *(
            one
            for name in analysis.image_names
            for one in _tabulate_set(analysis, name, costs or {})
        ),
        *further,
    ]
    # A table that is copied into a paper takes its conditions along.
    conditions, notes = analysis.describe_conditions(), [*notes, _PAIRED_NOTE]
    markdown = ["# Results", *map(markdown_text, notes)]
    for table in tables:
        listed = "\n".join(f"- {markdown_text(line)}" for line in conditions)
        markdown += [f"## {markdown_text(table.caption)}", markdown_table(table.rows), listed]
    for title, name in (figures or {}).items():
        markdown += [f"## {title}", f"![{title}]({name})"]
    (out / RESULTS_MD).write_text("\n\n".join(markdown) + "\n", encoding="utf-8")
    (out / "results.tex").write_text(latex_document(tables, conditions), encoding="utf-8")


def tabulate_means(analysis: Analysis, set_name: str, keys: Sequence[str]) -> list[list[str]]:
    def cell(variant: str, key: str) -> str:
        mean, sd = analysis.mean_and_sd(variant, set_name, key)
        text = _format(key, mean) + ("" if sd is None else f" ± {_format(key, sd)}")
        return Bold(text) if variant in analysis.find_best(set_name, key) else text

    body = [[variant, *(cell(variant, key) for key in keys)] for variant in analysis.variants]
    return [["Variant", *map(format_score_name, keys)], *body]


def tabulate_gains(analysis: Analysis, set_name: str) -> list[list[str]]:
    header = ["Against", "Score", "Gain", "95% interval", "p (Holm)", "Win rate", "Significant"]
    return [header] + [
        [
            other,
            format_score_name(key),
            _format(key, c.gain, "+"),
            f"{_format(key, c.low, '+')} to {_format(key, c.high, '+')}",
            f"{c.p_holm:.4f}" if c.p_holm >= 1e-4 else "< 0.0001",
            f"{c.win_rate:.1%}",
            ("better" if c.gain > 0 else "worse") if c.is_significant else "no",
        ]
        for other, by_score in analysis.comparisons[set_name].items()
        for key, c in by_score.items()
    ]


def _tabulate_set(
    analysis: Analysis, set_name: str, costs: Mapping[str, Mapping[str, str]]
) -> Iterator[ResultTable]:
    images = counted(len(analysis.image_names[set_name]), "image")
    where = f"{set_name} ({images}), {analysis.protocol.name} protocol"
    parts: dict[str, list[str]] = {}
    for key in analysis.score_keys(set_name):
        stage, plain = split_stage(key)
        if plain in CRACK_FREE_SCORES:
            parts.setdefault(f"{where}, false alarms on crack-free images", []).append(key)
        else:
            parts.setdefault(where + _STAGE_CAPTIONS[stage], []).append(key)
    for name, own in parts.items():
        header, *body = tabulate_means(analysis, set_name, own)
        if name == where:
            header += costs
            body = [row + [cells[row[0]] for cells in costs.values()] for row in body]
        yield ResultTable(f"Mean ± sd over seeds: {name}", [header, *body])
    for name, own in parts.items():
        yield ResultTable(f"Each seed: {name}", _tabulate_seeds(analysis, set_name, own))
    if any(analysis.comparisons[set_name].values()):
        caption = f"Paired gain of {analysis.reference}, per image: {where}"
        yield ResultTable(caption, tabulate_gains(analysis, set_name))


def _tabulate_seeds(analysis: Analysis, set_name: str, keys: Sequence[str]) -> list[list[str]]:
    return [["Variant", "Seed", *map(format_score_name, keys)]] + [
        [variant, run.seed, *(_format(key, run.sets[set_name].summary[key]) for key in keys)]
        for variant in analysis.variants
        for run in analysis.runs_of(variant)
    ]


def _format(key: str, value: float | None, sign: str = "") -> str:
    return format_score(key, value, decimals=DECIMALS, sign=sign)


def write_score_csv(
    analysis: Analysis, path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]
) -> None:
    """Follow each row with the conditions of the variants that it names."""
    roles = {"variant": "", "reference": "reference ", "against": "against "}
    roles = {role: prefix for role, prefix in roles.items() if role in columns}
    further = {
        (prefix + topic).replace(" ", "_"): (role, topic)
        for role, prefix in roles.items()
        for topic in analysis.conditions[analysis.reference]
    }

    def complete(row: Mapping[str, object]) -> dict[str, object]:
        stated = {
            column: analysis.conditions[str(row[role])][topic]
            for column, (role, topic) in further.items()
        }
        return {"protocol": analysis.protocol.name, **row, **stated}

    write_csv(path, list(dict.fromkeys([*columns, "protocol", *further])), map(complete, rows))


def _write_csv_files(analysis: Analysis, out: Path) -> None:
    def write(name: str, columns: list[str], rows: Iterable[list[object]]) -> None:
        named = (dict(zip(columns, row, strict=True)) for row in rows)
        write_score_csv(analysis, out / name, columns, named)

    scored = [(name, run, scores) for run in analysis.runs for name, scores in run.sets.items()]
    keys = sorted({key for _, _, scores in scored for image in scores.images for key in image})
    write(
        "per-image.csv",
        ["set", "variant", "seed", "image", *keys],
        (
            [name, run.variant, run.seed, image, *map(own.get, keys)]
            for name, run, scores in scored
            for image, own in zip(analysis.image_names[name], scores.images, strict=True)
        ),
    )
    keys = list(
        dict.fromkeys(k for name in analysis.image_names for k in analysis.score_keys(name))
    )
    write(
        "per-seed.csv",
        ["set", "variant", "seed", *keys],
        ([name, run.variant, run.seed, *map(s.summary.get, keys)] for name, run, s in scored),
    )
    write(
        "summary.csv",
        ["set", "variant", "score", "mean", "sd", "seeds"],
        (
            [name, one, key, *analysis.mean_and_sd(one, name, key), len(analysis.runs_of(one))]
            for name in analysis.image_names
            for one in analysis.variants
            for key in analysis.score_keys(name)
        ),
    )
    statistics = [field.name for field in fields(PairedTest)]
    write(
        "comparisons.csv",
        ["set", "reference", "against", "score", *statistics, "significant"],
        (
            [name, analysis.reference, other, key, *asdict(c).values(), c.is_significant]
            for name, by_variant in analysis.comparisons.items()
            for other, by_score in by_variant.items()
            for key, c in by_score.items()
        ),
    )
