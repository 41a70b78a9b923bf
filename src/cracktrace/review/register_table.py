"""What a person has changed in a copy of defects.csv."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from cracktrace.core.errors import UsageError
from cracktrace.files.spreadsheet import Columns, Row, plain_words, read_rows
from cracktrace.files.units import LENGTH_UNIT, split_unit
from cracktrace.survey.register import Defect

_AS_TEXT = "kind", "location", "grade", "reason", "severity", "action", "priority", "status", "note"
_COLUMNS: Columns = {
    "defect": "defect(number|no|id)?|no|number",
    "element": "element",
    **{name: f"{name}s?" for name in _AS_TEXT},
    "length": ("lengthmm", f"length{LENGTH_UNIT}?"),
    "area": ("areamm2", f"area(sq)?{LENGTH_UNIT}?2?"),
    "length2": f"length{LENGTH_UNIT}",
    "area2": f"area(sq)?{LENGTH_UNIT}2?",
}
_FREE_TEXT = "location", "reason", "action", "note"


def list_changes(
    path: Path, defects: Sequence[Defect]
) -> Iterator[tuple[str | None, dict[str, str]]]:
    """Yield each number with its cells that differ; for a row without one, None and all of it."""
    rows = read_rows(
        path,
        _COLUMNS,
        is_header=lambda found: (
            len(found) > 1 and ("defect" in found or found >= {"element", "kind"})
        ),
        expected="the column defect and those to change, or element and kind",
    )
    known, seen = {one.number.casefold(): one for one in defects}, set()
    for row in rows:
        # The tables put an apostrophe before what a spreadsheet would run.
        cells = {
            name: row.cells.get(name, "").removeprefix("'")
            for name in _AS_TEXT
            if name in row.headings
        }
        if not (number := row.text("defect")):
            typed = cells | {"element": row.text("element")} | dict(_read_sizes(row))
            yield None, {name: text for name, text in typed.items() if text}
            continue
        if (defect := known.get(number.casefold())) is None or defect.key in seen:
            raise UsageError(f"{row.where}: {number} is not in the register, or is listed twice.")
        seen.add(defect.key)
        if changed := {name: text for name, text in cells.items() if _differs(name, text, defect)}:
            yield (
                number,
                changed | ({"reason": cells.get("reason", "")} if "grade" in changed else {}),
            )


def _differs(name: str, text: str, defect: Defect) -> bool:
    now = getattr(defect, name) or ""
    return (
        text.split() != now.split() if name in _FREE_TEXT else plain_words(text) != plain_words(now)
    )


def _read_sizes(row: Row) -> Iterator[tuple[str, str]]:
    """A figure without a unit takes its heading's."""
    for column in filter(row.text, ("length", "area", "length2", "area2")):
        text, name = row.text(column), column.removesuffix("2")
        unit = "" if split_unit(text)[1] else plain_words(row.headings[column]).removeprefix(name)
        yield name, f"{text} {unit}"
