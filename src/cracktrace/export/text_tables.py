"""Tables as CSV, Markdown and LaTeX. Whatever a cell holds stays text."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

_LATEX = {
    **{mark: "\\" + mark for mark in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "\n": " "},
    **{"±": r"$\pm$", "τ": r"$\tau$", "ρ": r"$\rho$", "λ": r"$\lambda$"},  # noqa: RUF001
}


@contextmanager
def csv_writer(
    path: Path, columns: Sequence[str]
) -> Iterator[Callable[[Mapping[str, object]], None]]:
    """Give a function that writes a row. Cells that are not among the columns are left out."""
    # Without the byte-order mark, Excel garbles every name that is not ASCII.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)

        def write(cells: Iterable[object]) -> None:
            writer.writerow("'" + c if isinstance(c, str) and is_formula(c) else c for c in cells)

        write(columns)
        yield lambda row: write(map(row.get, columns))


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    with csv_writer(path, columns) as write:
        for row in rows:
            write(row)


def is_formula(text: str) -> bool:
    """Say whether a spreadsheet might run this text."""
    return text.startswith(("=", "+", "-", "@")) or text[:1].isspace()


def markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&!#]", r"\\\g<0>", text).replace("\n", " ")


def markdown_table(rows: Sequence[Sequence[str]]) -> str:
    header, *body = ("| " + " | ".join(map(markdown_text, row)) + " |" for row in rows)
    return "\n".join([header, "|---|" + "--:|" * (len(rows[0]) - 1), *body])


def latex_table(rows: Sequence[Sequence[str]], caption: str) -> str:
    """Return a table for the booktabs package."""
    escapes = str.maketrans(_LATEX)
    header, *body = (" & ".join(cell.translate(escapes) for cell in row) + r" \\" for row in rows)
    return "\n".join(
        [
            r"\begin{table}\centering",
            rf"\caption{{{caption.translate(escapes)}}}",
            rf"\begin{{tabular}}{{l{'r' * (len(rows[0]) - 1)}}}",
            *(r"\toprule", header, r"\midrule", *body, r"\bottomrule"),
            r"\end{tabular}",
            r"\end{table}",
        ]
    )
