"""Tables as Markdown and LaTeX. Whatever a cell holds stays text."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple


class Bold(str):
    """A cell's text that is set in bold."""

    __slots__ = ()


class ResultTable(NamedTuple):
    """``rows`` holds a header, then the body."""

    caption: str
    rows: Sequence[Sequence[str]]


# A float cannot break across pages. This many lines fit one that lies on its side.
_LINES_PER_PAGE, _MIN_ROWS, _LETTERS_PER_LINE = 40, 8, 120
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa mu nu xi pi rho sigma tau upsilon "
    "phi chi psi omega"
)
_LATEX = {
    **{mark: "\\" + mark for mark in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"},
    **{"[": "{[}", "*": "{*}", "±": r"$\pm$", "≤": r"$\leq$", "≥": r"$\geq$", "→": r"$\to$"},
    **{unicodedata.lookup(f"GREEK SMALL LETTER {n}"): f"$\\{n}$" for n in _GREEK.split()},
    "\N{GREEK SMALL LETTER LAMDA}": r"$\lambda$",
    "\N{GREEK CAPITAL LETTER DELTA}": r"$\Delta$",
    "\N{MULTIPLICATION SIGN}": r"$\times$",
}
# What pdfLaTeX's default fonts have: ASCII, these letters, and these accents on a Latin letter.
_IN_DEFAULT_FONT = re.compile(
    r"[ -~ßæÆøØœŒłŁ\u2013\u2014]|[A-Za-z][\u0300-\u0304\u0306-\u0308\u030a-\u030c\u0327]"
)
_LAST_LATIN = "\u017f"
# LaTeX sets \@nodocument to \relax once a document has begun.
_OPENING = r"""% Compile this file as it is, or \input it into a document that uses booktabs.
% With graphicx, a table that is too wide is scaled to fit.
\expandafter\ifx\csname @nodocument\endcsname\relax
  \def\cracktracebegin{}\def\cracktraceend{}
\else
  \documentclass{article}
  \usepackage{booktabs, graphicx}
  \usepackage[a4paper, landscape, margin=15mm]{geometry}
  \def\cracktracebegin{\begin{document}}\def\cracktraceend{\end{document}}
\fi
\long\def\cracktracefit#1{\sbox0{#1}\ifdefined\resizebox\ifdim\wd0>\linewidth
  \sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi\usebox0}
% XeLaTeX and LuaLaTeX take any letter. pdfLaTeX shows its code instead.
\ifdefined\Umathcode\def\cracktraceletter#1#2{#1}\else\def\cracktraceletter#1#2{(U+#2)}\fi
\cracktracebegin"""


def markdown_text(text: str) -> str:
    escaped = re.sub(r"[\\`*_\[\]<>|&!#$~]", r"\\\g<0>", text).replace("\n", " ")
    return f"**{escaped}**" if isinstance(text, Bold) else escaped


def markdown_table(rows: Sequence[Sequence[str]]) -> str:
    header, *body = ("| " + " | ".join(map(markdown_text, row)) + " |" for row in rows)
    return "\n".join([header, "|---|" + "--:|" * (len(rows[0]) - 1), *body])


def latex_document(tables: Sequence[ResultTable], notes: Sequence[str] = ()) -> str:
    """Return a file that stands alone or inside another. The notes go under every table."""
    note_lines = sum(1 + len(note) // _LETTERS_PER_LINE for note in notes)
    per_page = max(_MIN_ROWS, _LINES_PER_PAGE - note_lines)
    floats = [
        _latex_table(
            [header, *body[start : start + per_page]],
            f"{caption} (continued)" if start else caption,
            notes,
        )
        for caption, (header, *body) in tables
        for start in range(0, len(body), per_page)
    ]
    return "\n\n".join([_OPENING, *floats, r"\cracktraceend"]) + "\n"


def _latex_table(rows: Sequence[Sequence[str]], caption: str, notes: Sequence[str]) -> str:
    header, *body = (" & ".join(map(_latex_text, row)) + r" \\" for row in rows)
    return "\n".join(
        [
            r"\begin{table}[!htbp]\centering\footnotesize",
            rf"\caption{{{_latex_text(caption)}}}",
            rf"\cracktracefit{{\begin{{tabular}}{{l{'r' * (len(rows[0]) - 1)}}}",
            *(r"\toprule", header, r"\midrule", *body, r"\bottomrule"),
            r"\end{tabular}}\par\smallskip\raggedright\scriptsize",
            *(rf"{_latex_text(note)}\par" for note in notes),
            r"\end{table}",
        ]
    )


def _latex_text(text: str) -> str:
    escaped = "".join(map(_latex_letter, unicodedata.normalize("NFC", text)))
    # Hyphens in a row would join to a dash.
    escaped = re.sub("-(?=-)", "-{}", escaped)
    return rf"\textbf{{{escaped}}}" if isinstance(text, Bold) else escaped


def _latex_letter(letter: str) -> str:
    if letter in _LATEX:
        return _LATEX[letter]
    if not letter.isprintable():
        return " "
    parts = unicodedata.normalize("NFD", letter) if letter <= _LAST_LATIN else letter
    if _IN_DEFAULT_FONT.fullmatch(parts):
        return letter
    return rf"\cracktraceletter{{{letter}}}{{{ord(letter):04X}}}"
