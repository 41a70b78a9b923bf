"""What a report is made of. The web page and the Word file each set these in their own way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from cracktrace.export.overlay import Figure

TruthTable: TypeAlias = Sequence[Sequence[str]]
"""A table that sets results beside what is known to be true, with its header."""


class Cell(NamedTuple):
    """``small`` goes on a line below. It has a swatch of ``colour``, and links to a photo."""

    text: str
    small: str = ""
    colour: str | None = None
    image_id: int | None = None


@dataclass(frozen=True, slots=True)
class Heading:
    """Level 0 is the title."""

    text: str
    level: int = 1
    starts_page: bool = False


@dataclass(frozen=True, slots=True)
class Paragraph:
    """``lead`` comes first, in bold."""

    text: str
    lead: str = ""
    style: Literal["written", "note", "warnings"] = "written"


@dataclass(frozen=True, slots=True)
class Facts:
    """Names with their values: side by side, or as a list."""

    pairs: Sequence[tuple[str, str]]
    style: Literal["details", "totals", "listed"]


class Column(NamedTuple):
    """``width`` is against the others'."""

    heading: str
    is_figure: bool = False
    width: float = 1


@dataclass(frozen=True, slots=True)
class Table:
    """Each of the ``remarks`` that is not empty runs across the table, below its row."""

    caption: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[str | Cell]]
    has_total: bool = False
    remarks: Sequence[str] = ()

    @property
    def cells(self) -> list[list[Cell]]:
        return [[Cell(one) if isinstance(one, str) else one for one in row] for row in self.rows]


class Plate(NamedTuple):
    figure: Figure
    caption: str
    image_id: int | None = None


@dataclass(frozen=True, slots=True)
class Gallery:
    plates: Sequence[Plate]
    per_row: int = 1


@dataclass(frozen=True, slots=True)
class Signatures:
    inspector: str


@dataclass(frozen=True, slots=True)
class WebOnly:
    """A template with its values, and what stands for it in the Word file."""

    template: str
    values: dict[str, object]
    otherwise: Sequence["Block"]


Block: TypeAlias = Heading | Paragraph | Facts | Table | Gallery | Signatures | WebOnly


def figure_columns(*headings: str) -> list[Column]:
    return [Column(heading, is_figure=True) for heading in headings]
