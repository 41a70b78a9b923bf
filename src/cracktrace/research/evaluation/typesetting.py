"""Tables as Markdown and LaTeX. Whatever a cell holds stays text."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import TypeAlias

Rows: TypeAlias = Sequence[Sequence[str]]
"""A header, then the body."""

# A float cannot break across pages. This many rows fit one that lies on its side.
_ROWS_PER_PAGE = 33
_GREEK = "alpha beta gamma delta epsilon eta theta kappa mu nu pi rho sigma tau phi psi omega"
_LATEX = str.maketrans(
    {
        **{mark: "\\" + mark for mark in "&%$#_{}"},
        **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
        **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " "},
        **{"[": "{[}", "*": "{*}", "±": r"$\pm$", "≤": r"$\leq$", "≥": r"$\geq$"},
        **{unicodedata.lookup(f"GREEK SMALL LETTER {n}"): f"$\\{n}$" for n in _GREEK.split()},
        "\N{GREEK SMALL LETTER LAMDA}": r"$\lambda$",
    }
)
# LaTeX sets \@nodocument to \relax once a document has begun.
_OPENING = r"""% Compile this file as it is, or \input it into a document that uses booktabs.
\expandafter\ifx\csname @nodocument\endcsname\relax
  \def\cracktracebegin{}\def\cracktraceend{}
\else
  \documentclass{article}
  \usepackage{booktabs}
  \usepackage[a4paper, landscape, margin=15mm]{geometry}
  \def\cracktracebegin{\begin{document}}\def\cracktraceend{\end{document}}
\fi
\cracktracebegin"""


def markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&!#]", r"\\\g<0>", text).replace("\n", " ")


def markdown_table(rows: Rows) -> str:
    header, *body = ("| " + " | ".join(map(markdown_text, row)) + " |" for row in rows)
    return "\n".join([header, "|---|" + "--:|" * (len(rows[0]) - 1), *body])


def latex_document(tables: Mapping[str, Rows]) -> str:
    """Return tables, given by their captions, as a file that stands alone or inside another."""
    floats = [
        _latex_table(
            [header, *body[start : start + _ROWS_PER_PAGE]],
            f"{caption} (continued)" if start else caption,
        )
        for caption, (header, *body) in tables.items()
        for start in range(0, len(body), _ROWS_PER_PAGE)
    ]
    return "\n\n".join([_OPENING, *floats, r"\cracktraceend"]) + "\n"


def _latex_table(rows: Rows, caption: str) -> str:
    header, *body = (" & ".join(cell.translate(_LATEX) for cell in row) + r" \\" for row in rows)
    return "\n".join(
        [
            r"\begin{table}[!htbp]\centering\footnotesize",
            rf"\caption{{{caption.translate(_LATEX)}}}",
            rf"\begin{{tabular}}{{l{'r' * (len(rows[0]) - 1)}}}",
            *(r"\toprule", header, r"\midrule", *body, r"\bottomrule"),
            r"\end{tabular}",
            r"\end{table}",
        ]
    )
