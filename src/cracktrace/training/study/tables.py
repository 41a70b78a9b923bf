"""A study's results as CSV, Markdown and LaTeX."""

from dataclasses import asdict, fields
from pathlib import Path

from cracktrace.datasets.sample import Sample
from cracktrace.evaluation.scoring import format_score, format_score_name
from cracktrace.export.text_tables import latex_table, markdown_table, markdown_text, write_csv
from cracktrace.metrics.paired import Comparison
from cracktrace.training.study.analysis import Analysis
from cracktrace.training.study.figures import PREDICTIONS_PNG, SCORES_PNG

RESULTS_MD = "results.md"

_Paired = dict[tuple[str, str], dict[str, Comparison]]


def write_tables(analysis: Analysis, sets: dict[str, list[Sample]], out: Path) -> None:
    reference, protocol = analysis.study.reference, analysis.protocol
    paired = {
        (set_name, other): analysis.comparisons(other, set_name)
        for set_name in analysis.set_names
        for other in analysis.variants
        if other != reference
    }
    _write_csv_files(analysis, sets, paired, out)

    seeds = ", ".join(map(str, analysis.study.seeds))
    score = format_score_name(analysis.study.shared_recipe.validation.score)
    markdown = [
        "# Study results",
        f"Protocol `{protocol.name}`: {protocol.description}. Seeds: {seeds}.",
        f"Best on validation, by {score}: **{markdown_text(analysis.selected())}**.",
        "Paired tests compare images, after averaging each image's score over the seeds. They say "
        "whether these trained models differ, not whether other seeds would: read them beside the "
        "standard deviations. Holm's correction covers the scores of one comparison.",
        f"![Scores by seed]({SCORES_PNG})",
    ]
    latex = []
    for set_name in analysis.set_names:
        name = f"{set_name} ({len(sets[set_name])} images), {protocol.name} protocol"
        tables = {f"Mean ± sd over seeds: {name}": _summary_rows(analysis, set_name)}
        if len(analysis.variants) > 1:
            tables[f"Paired gain of {reference}: {name}"] = _paired_rows(paired, set_name)
        for caption, rows in tables.items():
            markdown += [f"## {markdown_text(caption)}", markdown_table(rows)]
            latex.append(latex_table(rows, caption))
    markdown += ["## Predictions", f"![Predictions side by side]({PREDICTIONS_PNG})"]
    (out / RESULTS_MD).write_text("\n\n".join(markdown) + "\n", encoding="utf-8")
    (out / "results.tex").write_text("\n\n".join(latex) + "\n", encoding="utf-8")


def _summary_rows(analysis: Analysis, set_name: str) -> list[list[str]]:
    def cell(variant: str, key: str) -> str:
        mean, sd = analysis.mean_and_sd(variant, set_name, key)
        return format_score(key, mean) + ("" if sd is None else f" ± {format_score(key, sd)}")

    keys = analysis.score_keys(set_name)
    body = [[variant, *(cell(variant, key) for key in keys)] for variant in analysis.variants]
    return [["Variant", *map(format_score_name, keys)], *body]


def _paired_rows(paired: _Paired, set_name: str) -> list[list[str]]:
    rows = [
        [
            "Against",
            "Score per image",
            "Gain",
            "95% interval",
            "p (Holm)",
            "Win rate",
            "Significant",
        ]
    ]
    for (name, other), comparisons in paired.items():
        for key, c in comparisons.items() if name == set_name else ():
            gain, low, high = (
                format_score(key, value, sign="+") for value in (c.gain, c.low, c.high)
            )
            verdict = ("better" if c.gain > 0 else "worse") if c.is_significant else "no"
            rows.append(
                [
                    other,
                    format_score_name(key),
                    gain,
                    f"{low} to {high}",
                    f"{c.p_holm:.2g}",
                    f"{c.win_rate:.0%}",
                    verdict,
                ]
            )
    return rows


def _write_csv_files(
    analysis: Analysis, sets: dict[str, list[Sample]], paired: _Paired, out: Path
) -> None:
    def write(name: str, columns: list[str], rows: list[list[object]]) -> None:
        columns = [*columns, "protocol"]
        named = (dict(zip(columns, [*row, analysis.protocol.name], strict=True)) for row in rows)
        write_csv(out / name, columns, named)

    keys = sorted(
        {k for run in analysis.runs for s in run.sets.values() for image in s.images for k in image}
    )
    write(
        "per-image.csv",
        ["set", "variant", "seed", "image", *keys],
        [
            [name, run.variant, run.seed, sample.photo.name, *map(scores.get, keys)]
            for run in analysis.runs
            for name, scored in run.sets.items()
            for sample, scores in zip(sets[name], scored.images, strict=True)
        ],
    )
    write(
        "summary.csv",
        ["set", "variant", "score", "mean", "sd", "seeds"],
        [
            [
                name,
                variant,
                key,
                *analysis.mean_and_sd(variant, name, key),
                len(analysis.study.seeds),
            ]
            for name in analysis.set_names
            for variant in analysis.variants
            for key in analysis.score_keys(name)
        ],
    )
    write(
        "comparisons.csv",
        [
            "set",
            "reference",
            "against",
            "score",
            *(field.name for field in fields(Comparison)),
            "significant",
        ],
        [
            [name, analysis.study.reference, other, key, *asdict(c).values(), c.is_significant]
            for (name, other), comparisons in paired.items()
            for key, c in comparisons.items()
        ],
    )
